//! Takes the roots of each step, and makes them into text, CSV or JSON, a plot and some notes.

use std::io::{self, Stdout};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use serde_json::Value;
use swingletree_roots::output::{self, CsvWriter, PlotError};
use swingletree_roots::{Class, Ending, Problem, Roots, Settings, Solve};

use super::json::Lists;
use crate::exit::note;
use crate::session::Answer;

/// How long a sweep goes on writing what it has found, once it should stop.
const GRACE: Duration = Duration::from_millis(25);
/// A plot shows at most this many steps, which is several for each pixel.
const PLOTTED_STEPS: u32 = 4096;

enum Format<'a> {
    Text(Vec<u8>),
    Csv(Box<CsvWriter<'a, Stdout>>),
    Json(Lists),
}

pub struct Report<'a> {
    problem: &'a Problem,
    settings: &'a Settings,
    format: Format<'a>,
    plotted: Option<Vec<(u32, Roots)>>,
    steps: u32,
    /// The proved boxes that are wider than the tolerance.
    wide: usize,
    stopping_since: Option<Instant>,
    written: io::Result<()>,
}

impl<'a> Report<'a> {
    pub fn new(problem: &'a Problem, settings: &'a Settings, json: bool, plot: bool) -> io::Result<Self> {
        let format = match problem.sweep() {
            _ if json => Format::Json(Lists::default()),
            Some(_) => Format::Csv(Box::new(CsvWriter::new(io::stdout(), problem)?)),
            None => Format::Text(Vec::new()),
        };
        let plotted = plot.then(Vec::new);
        Ok(Self {
            problem,
            settings,
            format,
            plotted,
            steps: 0,
            wide: 0,
            stopping_since: None,
            written: Ok(()),
        })
    }

    pub fn add(&mut self, step: u32, roots: Roots, should_stop: bool) -> ControlFlow<()> {
        self.written = match &mut self.format {
            Format::Text(text) => output::write_text(text, self.problem.variables(), &roots),
            Format::Csv(rows) => rows.write(step, &roots),
            Format::Json(lists) => {
                lists.add(step, &roots);
                Ok(())
            }
        };
        let proved = roots.of(Class::Unique).iter().chain(roots.of(Class::Boundary));
        self.wide +=
            proved.filter(|region| !region.iter().all(|side| self.settings.tolerance.admits(*side))).count();
        self.steps += 1;
        if let Some(plotted) = &mut self.plotted
            && step.is_multiple_of(self.problem.steps().div_ceil(PLOTTED_STEPS))
        {
            plotted.push((step, roots));
        }
        let is_late = should_stop && self.stopping_since.get_or_insert_with(Instant::now).elapsed() >= GRACE;
        if is_late || self.written.is_err() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn plot(&self) -> Result<String, PlotError> {
        output::plot(self.problem, self.plotted.iter().flatten().map(|(step, roots)| (*step, roots)))
    }

    pub fn finish(self, ending: Ending) -> anyhow::Result<Answer> {
        let remarks = self.remarks(ending);
        self.written?;
        let (text, result) = match self.format {
            Format::Text(text) => (String::from_utf8(text)?, Value::Null),
            Format::Csv(rows) => rows.finish().map(|()| (String::new(), Value::Null))?,
            Format::Json(lists) => (String::new(), lists.into_result(self.problem, self.steps)),
        };
        remarks.iter().for_each(|remark| note(format_args!("note: {remark}")));
        Ok(Answer { complete: ending == Ending::Complete, text, result })
    }

    fn remarks(&self, ending: Ending) -> Vec<String> {
        let (mut remarks, limits) = (Vec::new(), self.settings.limits);
        if self.wide > 0 {
            remarks
                .push(format!("rounding errors keep {} proved box(es) wider than the tolerance", self.wide));
        }
        if ending == Ending::Limit {
            remarks.push(format!(
                "stopped at the limit of {} undecided boxes or {} roots; the solutions may form a curve. \
                 Search a smaller box, or raise `--max-undecided` or `--max-roots`",
                limits.undecided, limits.roots
            ));
        }
        if self.steps < self.problem.steps() {
            remarks.push(format!("steps {} to {} are left out", self.steps, self.problem.steps() - 1));
        }
        remarks
    }
}
