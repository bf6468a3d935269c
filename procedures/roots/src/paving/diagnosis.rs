//! Guessing why a box is undecided. Nothing here is a proof, and no box's class depends on it.

use std::fmt;

use crate::domain::Variable;
use crate::graph::{Evaluator, Interval};

/// A box is a spot if its sides are narrower than this, relative to the larger of 1 and their size.
const SPOT: f64 = 2e-2;
/// Rounding errors of this share of an equation's size and change are a loss of most digits.
const NOISY: f64 = 1e-8;

/// What kind of place an undecided box seems to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Diagnosis {
    /// A multiple root, several that are too close to tell apart, or a near miss.
    Multiple,
    /// A point where an equation, or a part of one, is infinite.
    Pole,
    /// The edge of an equation's domain, or a jump.
    Edge,
    /// A stretch where an equation is zero, or within rounding errors of it.
    Flat,
    /// Terms cancel, and leave mostly rounding errors.
    Cancellation,
    /// Terms are beyond the range of `f64`.
    Overflow,
    /// An infinite part of the box, which was not searched.
    Unbounded,
    /// A curve or a surface of roots.
    Curve,
    /// A root of as many equations as there are variables, at which the others are zero to within rounding errors.
    Overdetermined,
    /// None of those.
    Unknown,
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Multiple => "multiple",
            Self::Pole => "pole",
            Self::Edge => "edge",
            Self::Flat => "flat",
            Self::Cancellation => "cancellation",
            Self::Overflow => "overflow",
            Self::Unbounded => "unbounded",
            Self::Curve => "curve",
            Self::Overdetermined => "overdetermined",
            Self::Unknown => "unknown",
        })
    }
}

/// Looks at the first `equations` of a system over a bounded box.
pub(super) fn diagnose(
    system: &mut impl Evaluator,
    equations: usize,
    variables: &[Variable],
    region: &[Interval],
) -> Diagnosis {
    let is_spot = region.iter().all(|side| side.width() <= SPOT * side.mignitude().max(1.0));
    let centre: Vec<_> = region.iter().map(|side| side.midpoint()).collect();
    let scales: Vec<_> = variables
        .iter()
        .zip(&centre)
        .map(|(variable, x)| x.abs().max(1.0).min(variable.range().width()))
        .collect();
    region.iter().enumerate().for_each(|(variable, side)| system.set_side(variable, *side));
    let rough = (0..equations).map(|equation| system.range(equation)).find(|value| !value.is_smooth());
    let rows = linearise(system, equations, &centre);
    if let Some(value) = rough.filter(|_| is_spot) {
        return if value.range.is_bounded() { Diagnosis::Edge } else { Diagnosis::Pole };
    } else if rows.iter().any(|row| !row.value.is_bounded()) {
        return if rough.is_some() { Diagnosis::Unknown } else { Diagnosis::Overflow };
    }
    let lost = rows.iter().find_map(|row| row.loss(&scales));
    if let Some(loss) = lost.filter(|_| !is_spot) {
        loss
    } else if let Some(elsewhere) = root_nearby(system, equations, &centre, &scales) {
        let lost = linearise(system, equations, &elsewhere).iter().find_map(|row| row.loss(&scales));
        lost.unwrap_or(if region.len() == 1 { Diagnosis::Flat } else { Diagnosis::Curve })
    } else if !is_spot {
        Diagnosis::Unknown
    } else if region.len() == 1 && is_steady(system, region[0]) {
        Diagnosis::Cancellation
    } else {
        Diagnosis::Multiple
    }
}

/// An equation at a point.
struct Row {
    /// It is unbounded unless the equation is smooth there.
    value: Interval,
    /// The derivatives that are not zero, each after its variable.
    slopes: Vec<(usize, Interval)>,
}

impl Row {
    /// How it drowns in rounding errors, if it does.
    fn loss(&self, scales: &[f64]) -> Option<Diagnosis> {
        let change: f64 =
            self.slopes.iter().map(|&(variable, slope)| slope.mignitude() * scales[variable]).sum();
        let is_lost = self.value.width() >= NOISY * (self.value.mignitude() + change);
        is_lost.then_some(if self.value.magnitude() <= NOISY {
            Diagnosis::Flat
        } else {
            Diagnosis::Cancellation
        })
    }
}

fn linearise(system: &mut impl Evaluator, equations: usize, point: &[f64]) -> Vec<Row> {
    point.iter().enumerate().for_each(|(variable, &x)| system.set_side(variable, Interval::point(x)));
    let row = |equation| {
        let mut slopes = Vec::new();
        let value = system.gradient(equation, |variable, slope| {
            slopes.extend((slope != Interval::ZERO).then_some((variable, slope)));
        });
        Row { value: if value.is_smooth() { value.range } else { Interval::entire() }, slopes }
    };
    (0..equations).map(row).collect()
}

/// Whether a function of one variable has about the same slope at both ends and in the middle of `side`.
fn is_steady(system: &mut impl Evaluator, side: Interval) -> bool {
    let slopes = [side.low(), side.midpoint(), side.high()].map(|x| {
        system.set_side(0, Interval::point(x));
        system.derivative().slope
    });
    let slope = slopes[0].hull(slopes[1]).hull(slopes[2]);
    slope.magnitude() < 2.0 * slope.mignitude()
}

/// Steps aside from `centre`, and then by Gauss–Newton steps to the nearest root. They lead back to an isolated root,
/// but on a curve they end at another point of it, which this gives.
fn root_nearby(
    system: &mut impl Evaluator,
    equations: usize,
    centre: &[f64],
    scales: &[f64],
) -> Option<Vec<f64>> {
    const STEPS: usize = 60;
    let offset = |variable: usize| 0.5 + (variable as f64 * std::f64::consts::SQRT_2).fract();
    let mut point: Vec<_> = (0..centre.len()).map(|at| centre[at] + SPOT * offset(at) * scales[at]).collect();
    let mut is_found = false;
    for _ in 0..STEPS {
        let rows = linearise(system, equations, &point);
        let step = shortest_step(&rows, scales);
        if rows.iter().any(|row| !row.value.is_bounded()) || step.iter().any(|step| !step.is_finite()) {
            return None;
        }
        let is_near = |row: &Row| {
            let rounding = row.slopes.iter().map(|&(at, slope)| slope.magnitude() * scales[at] * 1e-14);
            row.value.mignitude() <= rounding.sum()
        };
        is_found = rows.iter().all(is_near);
        if is_found {
            break;
        }
        point.iter_mut().zip(step).zip(scales).for_each(|((x, step), scale)| *x += step * scale);
    }
    let is_apart = (0..centre.len()).any(|at| (point[at] - centre[at]).abs() > 0.05 * SPOT * scales[at]);
    (is_found && is_apart).then_some(point)
}

/// The shortest step, in units of the `scales`, that best solves the linearised equations. It is found by conjugate
/// gradients on the normal equations, which need no factorisation and accept a singular matrix.
fn shortest_step(rows: &[Row], scales: &[f64]) -> Vec<f64> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (mut matrix, mut residual) = (Vec::new(), Vec::new());
    for row in rows {
        let entries = row.slopes.iter().map(|&(at, slope)| (at, slope.midpoint() * scales[at]));
        let size = entries.clone().map(|(_, entry)| entry.abs()).sum::<f64>();
        if size > 0.0 {
            matrix.push(entries.map(|(at, entry)| (at, entry / size)).collect::<Vec<_>>());
            residual.push(-row.value.midpoint() / size);
        }
    }
    let (mut step, mut direction) = (vec![0.0; scales.len()], vec![0.0; scales.len()]);
    let (mut first, mut last) = (None, f64::INFINITY);
    for _ in 0..2 * scales.len() {
        let mut gradient = vec![0.0; scales.len()];
        for (row, residual) in matrix.iter().zip(&residual) {
            row.iter().for_each(|&(at, entry)| gradient[at] += entry * residual);
        }
        let norm = dot(&gradient, &gradient);
        if norm <= 1e-12 * *first.get_or_insert(norm) {
            break;
        }
        direction
            .iter_mut()
            .zip(gradient)
            .for_each(|(along, gradient)| *along = gradient + norm / last * *along);
        let change: Vec<f64> =
            matrix.iter().map(|row| row.iter().map(|&(at, entry)| entry * direction[at]).sum()).collect();
        let length = norm / dot(&change, &change);
        step.iter_mut().zip(&direction).for_each(|(step, along)| *step += length * along);
        residual.iter_mut().zip(change).for_each(|(residual, change)| *residual -= length * change);
        last = norm;
    }
    step
}
