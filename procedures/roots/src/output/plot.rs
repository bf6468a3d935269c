//! Pictures of roots: the graph of one function, the zero curves of two, or a sweep's branches.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io::{self, Read};

use svg::Document;
use svg::node::element::{Circle, Group, Path, Rectangle, Text};

use crate::decimal;
use crate::graph::{Decoration, Evaluator, Interval};
use crate::paving::{Class, Roots};
use crate::problem::Problem;

/// The side of the square in which the data is drawn, and the margin around it, in pixels.
const SIZE: u32 = 512;
const MARGIN: u32 = 72;
const CURVE_COLOURS: [&str; 2] = ["#0072b2", "#e69f00"];
/// By [`Class`].
const CLASS_COLOURS: [&str; 4] = ["#009e73", "#cc79a7", "#d55e00", "#999999"];

/// A problem with too many variables to be drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a plot has two axes, but the variables and any swept parameter need {axes}; leave the plot out")]
pub struct PlotError {
    /// How many axes it would take.
    pub axes: usize,
}

/// Draws a problem of one or two variables, or a sweep of one, as an SVG document. `steps` has the
/// roots of each step of the sweep, or of step 0 alone; with none, this checks that a plot is possible.
pub fn plot<'a>(
    problem: &Problem,
    steps: impl IntoIterator<Item = (u32, &'a Roots)>,
) -> Result<String, PlotError> {
    let mut registers = Vec::new();
    let mut system = problem.evaluator(0, &mut registers);
    let axis = |index: usize| Axis::new(&problem.variables()[index].name, problem.region()[index]);
    let (axes, curves) = match (problem.sweep(), problem.variables().len()) {
        (None, 1) => {
            let (vertical, curve) = graph(&mut system, &axis(0));
            ([axis(0), vertical], vec![curve])
        }
        (None, 2) => {
            let axes = [axis(0), axis(1)];
            let curves = (0..2).map(|equation| zero_curve(&mut system, equation, &axes)).collect();
            (axes, curves)
        }
        (Some(sweep), 1) => ([Axis::new(&sweep.name, sweep.range()), axis(0)], Vec::new()),
        (sweep, variables) => return Err(PlotError { axes: variables + usize::from(sweep.is_some()) }),
    };

    // Boxes that fall on the same pixels are drawn once, which bounds the size of a sweep's picture.
    let (mut marks, mut counts) = (BTreeSet::new(), [0_u64; 4]);
    for (step, roots) in steps {
        for (class, region) in roots.iter() {
            let (x, y) = match problem.sweep() {
                Some(_) => (problem.parameter(step), region[0]),
                None => (region[0], region.get(1).copied().unwrap_or(Interval::ZERO)),
            };
            marks.insert((class as usize, axes[0].pixels(x), axes[1].pixels(y)));
            counts[class as usize] += 1;
        }
    }

    // Within this group y runs upwards.
    let mut data = Group::new().set("transform", format!("translate(0 {SIZE}) scale(1 -1)"));
    for (curve, colour) in curves.into_iter().zip(CURVE_COLOURS) {
        data = data.add(Path::new().set("d", curve).set("stroke", colour).set("stroke-linecap", "square"));
    }
    let radius = if problem.sweep().is_some() { 1 } else { 4 };
    for (class, [left, right], [bottom, top]) in marks.into_iter().rev() {
        let colour = CLASS_COLOURS[class];
        data = if (right - left).max(top - bottom) <= radius {
            data.add(Circle::new().set("cx", left).set("cy", bottom).set("r", radius).set("fill", colour))
        } else {
            let outline = rectangle(left, bottom, (right - left).max(1), (top - bottom).max(1));
            data.add(outline.set("fill", colour).set("fill-opacity", 0.3).set("stroke", colour))
        };
    }
    Ok(frame(&axes, counts).add(data).to_string())
}

struct Axis {
    name: String,
    range: Interval,
}

impl Axis {
    fn new(name: &str, range: Interval) -> Self {
        let range =
            if range.radius() > 0.0 { range } else { (range + Interval::new(-1.0, 1.0)).inflate(0.0) };
        Self { name: name.into(), range }
    }

    fn value(&self, pixel: u32) -> f64 {
        let share = f64::from(pixel) / f64::from(SIZE);
        self.range.low() * (1.0 - share) + self.range.high() * share
    }

    fn span(&self, first: u32, count: u32) -> Interval {
        Interval::point(self.value(first)).hull(Interval::point(self.value(first + count)))
    }

    /// A few round values, each with its pixel.
    fn ticks(&self) -> Vec<(u32, String)> {
        let least = self.range.radius() / 3.0;
        let decade = 10_f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|factor| factor * decade).into_iter().find(|&step| step >= least);
        let step = step.unwrap_or(10.0 * decade);
        let first = (self.range.low() / step).ceil();
        let values = (0..7).map(|index| (first + f64::from(index)) * step);
        let tick = |value| {
            let point = Interval::point(value);
            let near = point + Interval::new(-step, step) * Interval::point(1e-3);
            (
                self.pixels(point)[0],
                decimal::shortest(near.intersect(Interval::new(f64::MIN, f64::MAX)).unwrap_or(point)),
            )
        };
        values.filter(|&value| self.range.contains(value)).map(tick).collect()
    }

    fn pixels(&self, side: Interval) -> [u32; 2] {
        let share = |value: f64| (0.5 * value - 0.5 * self.range.low()) / self.range.radius();
        [side.low(), side.high()].map(|end| (share(end).clamp(0.0, 1.0) * f64::from(SIZE)).round() as u32)
    }
}

/// The vertical axis and the path of a function's graph, with a stroke for each column of pixels.
fn graph(system: &mut impl Evaluator, axis: &Axis) -> (Axis, String) {
    const SAMPLES: u32 = 8;
    let mut column = |pixel| {
        let span = axis.span(pixel, 1);
        system.set_side(0, span);
        if system.range(0).decoration < Decoration::Continuous {
            return None;
        }
        let values = (0..=SAMPLES).map(|sample| {
            let x = span.low() + span.width() * f64::from(sample) / f64::from(SAMPLES);
            system.set_side(0, Interval::point(x.min(span.high())));
            system.range(0).range
        });
        values.reduce(Interval::hull).filter(|range| range.is_bounded())
    };
    let columns: Vec<_> = (0..SIZE).filter_map(|pixel| Some((pixel, column(pixel)?))).collect();

    // A pole must not flatten the rest, so the scale leaves out the tallest columns.
    let mut heights: Vec<_> = columns.iter().map(|column| column.1.magnitude()).collect();
    heights.sort_by(f64::total_cmp);
    let limit = heights.get(heights.len() * 4 / 5).map_or(1.0, |height| (3.0 * height).min(f64::MAX));
    let all = columns.iter().fold(Interval::ZERO, |all, column| all.hull(column.1));
    let vertical =
        Axis::new(&format!("f({})", axis.name), all.intersect(Interval::new(-limit, limit)).unwrap_or(all));

    let mut path = format!("M0 {}h{SIZE}", vertical.pixels(Interval::ZERO)[0]);
    for (pixel, range) in columns {
        if let Some([bottom, top]) = range.intersect(vertical.range).map(|range| vertical.pixels(range)) {
            let _ = write!(path, "M{pixel}.5 {bottom}V{top}");
        }
    }
    (vertical, path)
}

/// The path through the pixels at which an equation may hold, found by quartering the picture.
fn zero_curve(system: &mut impl Evaluator, equation: usize, axes: &[Axis; 2]) -> String {
    let (mut path, mut squares) = (String::new(), vec![(0, 0, SIZE)]);
    while let Some((x, y, side)) = squares.pop() {
        system.set_side(0, axes[0].span(x, side));
        system.set_side(1, axes[1].span(y, side));
        if !system.revise(equation) {
            continue;
        }
        let half = side / 2;
        if half == 0 {
            let _ = write!(path, "M{x}.5 {y}.5h0");
        } else {
            squares.extend([
                (x, y, half),
                (x + half, y, half),
                (x, y + half, half),
                (x + half, y + half, half),
            ]);
        }
    }
    path
}

fn rectangle(x: u32, y: u32, width: u32, height: u32) -> Rectangle {
    Rectangle::new().set("x", x).set("y", y).set("width", width).set("height", height)
}

/// Whether `file` begins as every [`plot`] does, so that another plot may replace it.
///
/// # Errors
/// If it cannot be read.
pub fn is_plot(file: impl Read) -> io::Result<bool> {
    let (blank, mut start) = (background().to_string(), Vec::new());
    let opening = blank.trim_end_matches("</svg>");
    file.take(opening.len() as u64).read_to_end(&mut start)?;
    Ok(start == opening.as_bytes())
}

fn background() -> Document {
    let (margin, whole) = (i64::from(MARGIN), SIZE + 2 * MARGIN);
    Document::new()
        .set("viewBox", format!("-{MARGIN} -{MARGIN} {whole} {whole}"))
        .set("width", whole)
        .set("font-family", "sans-serif")
        .set("font-size", 12)
        .add(rectangle(0, 0, whole, whole).set("x", -margin).set("y", -margin).set("fill", "white"))
}

/// The background, the axes with their labels, and the legend.
fn frame(axes: &[Axis; 2], counts: [u64; 4]) -> Document {
    let size = i64::from(SIZE);
    let text = |content: String, x: i64, y: i64, anchor| {
        Text::new(content).set("x", x).set("y", y).set("text-anchor", anchor)
    };
    let mut document = background()
        .add(rectangle(0, 0, SIZE, SIZE).set("fill", "none").set("stroke", "black"))
        .add(text(axes[0].name.clone(), size / 2, size + 40, "middle"))
        .add(text(axes[1].name.clone(), -6, -14, "end"));
    for (pixel, label) in axes[0].ticks() {
        document = document.add(text(label, pixel.into(), size + 18, "middle"));
    }
    for (pixel, label) in axes[1].ticks() {
        document = document.add(text(label, -6, size - i64::from(pixel) + 4, "end"));
    }
    for class in Class::ALL {
        let entry =
            text(format!("● {} {class}", counts[class as usize]), 16 + class as i64 * size / 4, -14, "start");
        document = document.add(entry.set("fill", CLASS_COLOURS[class as usize]));
    }
    document
}
