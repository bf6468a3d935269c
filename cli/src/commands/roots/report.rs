//! Takes the roots of each step, and makes them into text, CSV or JSON, a plot and some notes.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use swingletree::{Checkpoint, Runtime};
use swingletree_roots::output::{self, CsvWriter, PlotError};
use swingletree_roots::{Class, Diagnosis, Ending, Listener, Problem, Roots, Settings, Solve};
use tracing::warn;

use super::json::Lists;
use crate::output::{Output, unwritten_in};
use crate::session::Answer;

/// How long a sweep goes on writing what it has found, once it should stop.
const GRACE: Duration = Duration::from_millis(25);
/// A plot shows at most this many steps, which is several for each pixel.
const PLOTTED_STEPS: u32 = 4096;
/// How many undecided boxes are looked at for a curve.
const DIAGNOSED: usize = 64;

/// The note that keeps a [`Record`].
const RECORD: &str = "roots.report";

enum Format<'a> {
    Text,
    Csv(CsvWriter<'a, &'a Output<'a>>),
    Json,
}

pub struct Report<'a> {
    problem: &'a Problem,
    settings: &'a Settings,
    output: &'a Output<'a>,
    format: Format<'a>,
    plots: bool,
    record: Record,
    /// Whether a step that was not finished seems to have a curve of roots.
    has_curve: bool,
    stopping_since: Option<Instant>,
    written: io::Result<()>,
}

/// What a checkpoint keeps of the steps so far.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    /// The last steps, unless they were written at once.
    unwritten: Vec<(u32, Roots)>,
    plotted: Vec<(u32, Roots)>,
    steps: u32,
    /// The proved boxes that are wider than the tolerance.
    wide: usize,
}

impl Listener for Report<'_> {
    fn found(&mut self, runtime: &Runtime, step: u32, roots: Roots) -> ControlFlow<()> {
        let proved = roots.of(Class::Unique).iter().chain(roots.of(Class::Boundary));
        self.record.wide +=
            proved.filter(|region| !region.iter().all(|side| self.settings.tolerance.admits(*side))).count();
        self.record.steps += 1;
        if !roots.of(Class::Pending).is_empty() {
            let mut samples = roots.of(Class::Undecided).iter().take(DIAGNOSED);
            self.has_curve |= samples.any(|region| self.problem.diagnose(step, region) == Diagnosis::Curve);
        }
        if self.plots && step.is_multiple_of(self.problem.steps().div_ceil(PLOTTED_STEPS)) {
            self.record.plotted.push((step, roots.clone()));
        }
        self.record.unwritten.push((step, roots));
        self.write_rows();
        let is_late =
            runtime.should_stop() && self.stopping_since.get_or_insert_with(Instant::now).elapsed() >= GRACE;
        if is_late || self.written.is_err() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn commit(&mut self, runtime: &mut Runtime) {
        if let (Format::Csv(rows), Ok(())) = (&mut self.format, &self.written) {
            self.written = rows.flush();
        }
        runtime.note(RECORD, &self.record);
        self.output.note_in(runtime);
    }

    /// Rows add up over the runs. Text and JSON give the whole answer so far each time.
    fn accepts_repeats(&self) -> bool {
        !matches!(self.format, Format::Csv(_))
    }
}

impl<'a> Report<'a> {
    pub fn new(
        problem: &'a Problem,
        settings: &'a Settings,
        output: &'a Output<'a>,
        json: bool,
        plots: bool,
    ) -> io::Result<Self> {
        let format = match problem.sweep() {
            _ if json => Format::Json,
            Some(_) => Format::Csv(CsvWriter::new(output, problem)?),
            None => Format::Text,
        };
        Ok(Self {
            problem,
            settings,
            output,
            format,
            plots,
            record: Record::default(),
            has_curve: false,
            stopping_since: None,
            written: Ok(()),
        })
    }

    pub fn resume(&mut self, checkpoint: &Checkpoint) -> swingletree::Result<()> {
        self.record = checkpoint.note(RECORD)?.unwrap_or_default();
        let rows = unwritten_in(checkpoint)?;
        if matches!(self.format, Format::Csv(_)) {
            // This run has written a header of its own.
            let lines = rows.split_inclusive(|&byte| byte == b'\n');
            let mut rows = lines.skip_while(|line| line.starts_with(b"step,"));
            self.written = rows.try_for_each(|row| self.output.write_all(row));
        } else if !rows.is_empty() {
            return Err(
                checkpoint.refuse("it holds CSV rows that were never read; resume it without `--json`")
            );
        }
        let solved = self.record.steps as usize - self.record.unwritten.len();
        if solved != 0 {
            self.output
                .invocation()
                .note(format_args!("note: steps 0 to {} were solved before the checkpoint", solved - 1));
        }
        self.write_rows();
        Ok(())
    }

    fn write_rows(&mut self) {
        if let (Format::Csv(rows), Ok(())) = (&mut self.format, &self.written) {
            self.written =
                self.record.unwritten.drain(..).try_for_each(|(step, roots)| rows.write(step, &roots));
        }
    }

    pub fn plot(&self) -> Result<String, PlotError> {
        output::plot(self.problem, self.record.plotted.iter().map(|(step, roots)| (*step, roots)))
    }

    pub fn finish(mut self, ending: Ending) -> anyhow::Result<Answer> {
        std::mem::replace(&mut self.written, Ok(()))?;
        let (mut text, mut result) = (Vec::new(), Value::Null);
        let (mut steps, mut complete) = (self.record.unwritten.iter(), ending == Ending::Complete);
        match self.format {
            Format::Text => {
                steps.try_for_each(|(_, roots)| output::write_text(&mut text, self.problem, roots))?
            }
            Format::Csv(_) => complete &= self.output.finish()?,
            Format::Json => {
                let mut lists = Lists::default();
                steps.for_each(|(step, roots)| lists.add(self.problem, *step, roots));
                result = lists.into_result(self.problem, self.record.steps);
            }
        }
        self.explain(ending);
        Ok(Answer { complete, text: String::from_utf8(text)?, result })
    }

    /// Says what the answer lacks.
    fn explain(&self, ending: Ending) {
        let (Record { wide, steps, .. }, limits) = (&self.record, self.settings.limits);
        if *wide > 0 {
            warn!("rounding errors keep {wide} proved box(es) wider than the tolerance");
        }
        if ending == Ending::Limit {
            let cause = if self.has_curve { "; the solutions seem to form a curve" } else { "" };
            warn!(
                "stopped at the limit of {} undecided boxes or {} roots{cause}. \
                 Search a smaller box, or raise `--max-undecided` or `--max-roots`",
                limits.undecided, limits.roots
            );
        }
        if *steps < self.problem.steps() {
            self.output
                .invocation()
                .note(format_args!("note: steps {steps} to {} are left out", self.problem.steps() - 1));
        }
    }
}
