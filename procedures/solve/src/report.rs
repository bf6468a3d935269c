//! Prints solutions, the closing marker and statistics, as the FlatZinc specification has them.

use std::io::{self, Write};
use std::ops::ControlFlow;

use serde_json::Value;
use swingletree::{Checkpoint, Runtime};

use crate::compile::{Plan, confines_better};
use crate::model::{Model, Output, Violation};
use crate::search::{Ending, Listener, SOLUTIONS_NOTE, SearchOptions, Start, Statistics, search_with};
use crate::solutions::Solutions;

/// The line that tells MiniZinc that the solver failed.
pub const ERROR_MARKER: &str = "=====ERROR=====";

/// The line that says that the search stopped with nothing to show.
pub const UNKNOWN_MARKER: &str = "=====UNKNOWN=====";

/// A checkpoint's note of the [`Sums`](crate::compile::Sums).
const SUMS_NOTE: &str = "solve.sums";

/// Which solutions to print. The default is one solution, or the best.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// `-a`: every solution, or every improvement when optimising.
    pub all: bool,
    /// `-i`: every improvement when optimising.
    pub intermediate: bool,
    /// `-n`: so many solutions of a satisfaction problem; 0 for all.
    pub limit: Option<u64>,
}

/// What is known at the end.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Status {
    /// There is a solution; there may be others, or better ones.
    Satisfied,
    /// No solution is better than the last.
    Optimal,
    /// Every solution was listed.
    All,
    /// There is no solution.
    Unsatisfiable,
    /// No solution was found, and none was ruled out.
    Unknown,
}

impl Status {
    /// The status as one lower-case word.
    pub fn name(self) -> &'static str {
        match self {
            Self::Satisfied => "satisfied",
            Self::Optimal => "optimal",
            Self::All => "all",
            Self::Unsatisfiable => "unsatisfiable",
            Self::Unknown => "unknown",
        }
    }
}

/// Why a solution was not printed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// The checker caught a fault of the solver.
    #[error("the search gave a wrong solution: {0}; this is a fault in swingletree, so please report it")]
    WrongSolution(#[from] Violation),
    /// The output is closed or full.
    #[error("cannot write the solution: {0}")]
    Write(#[from] io::Error),
    /// The search failed.
    #[error(transparent)]
    Runtime(#[from] swingletree::Error),
}

/// Checks the solutions of a search, which may come in any order, and prints those that are wanted.
#[derive(Debug)]
pub struct Reporter<'a, W> {
    model: &'a Model,
    out: W,
    wanted: u64,
    prints_at_once: bool,
    solutions: Solutions,
}

impl<'a, W: Write> Reporter<'a, W> {
    /// A reporter for a model and the plan that was compiled from it.
    pub fn new(model: &'a Model, plan: &Plan, options: ReportOptions, out: W) -> Self {
        Self::with(model, Solutions::new(model, plan.solution_map().clone()), options, out)
    }

    /// The reporter of the search of `model` that a checkpoint holds. If it prints each improvement, it
    /// prints the best so far again.
    ///
    /// # Errors
    /// If the checkpoint holds no search, or `out` fails.
    pub fn resume(
        model: &'a Model,
        checkpoint: &Checkpoint,
        options: ReportOptions,
        out: W,
    ) -> Result<Self, ReportError> {
        let solutions = checkpoint.required_note::<Option<Solutions>>(SOLUTIONS_NOTE)?;
        let sums = checkpoint.note(SUMS_NOTE)?.unwrap_or_default();
        let solutions = solutions
            .map(|solutions| solutions.with_sums(sums))
            .filter(|solutions| solutions.map().fits(model));
        let solutions = solutions.ok_or_else(|| checkpoint.refuse("it is of another model"))?;
        let mut this = Self::with(model, solutions, options, out);
        if this.prints_at_once && model.is_optimisation() {
            this.print_last()?;
        }
        Ok(this)
    }

    fn with(model: &'a Model, solutions: Solutions, options: ReportOptions, out: W) -> Self {
        let optimising = model.is_optimisation();
        let wanted = match options.limit {
            _ if optimising => u64::MAX,
            Some(limit @ 1..) => limit,
            None if !options.all => 1,
            _ => u64::MAX,
        };
        let prints_at_once = !optimising || options.all || options.intermediate;
        Self { model, out, wanted, prints_at_once, solutions }
    }

    /// Searches until it has as many solutions as it wants, and passes each to [`offer`](Self::offer). The
    /// runtime's checkpoints hold the search and this reporter.
    ///
    /// # Errors
    /// If the runtime or `offer` fails.
    pub fn search(
        &mut self,
        runtime: &mut Runtime,
        start: Start<'_>,
        options: SearchOptions,
    ) -> Result<(Ending, Statistics), ReportError> {
        runtime.note(SUMS_NOTE, self.solutions.map().sums());
        search_with(self, runtime, start, options)
    }

    /// Takes the value of each of the plan's variables at a solution, and says whether to search on.
    /// A repeat, or a solution that is no better than the last, is dropped.
    pub fn offer(&mut self, solution: &[i32]) -> Result<ControlFlow<()>, ReportError> {
        if !self.has_enough() && self.solutions.accept(self.model, solution)? && self.prints_at_once {
            self.print_last()?;
        }
        Ok(if self.has_enough() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    /// How many solutions were accepted.
    pub fn solutions(&self) -> u64 {
        self.solutions.count()
    }

    /// Whether as many solutions were accepted as were asked for.
    pub fn has_enough(&self) -> bool {
        self.solutions.count() >= self.wanted
    }

    /// The last solution that was accepted: each output by its name, and an array as one flat list.
    pub fn solution_json(&self) -> Option<Value> {
        let values = self.solutions.last()?;
        let entry = |output: &Output| {
            let plain = |value: i64| if output.is_bool { Value::from(value == 1) } else { value.into() };
            let mut items = output.items.iter().map(|item| plain(item.value(values)));
            (
                output.name.clone(),
                if output.ranges.is_empty() { items.next().into() } else { items.collect() },
            )
        };
        Some(Value::Object(self.model.outputs.iter().map(entry).collect()))
    }

    /// The best objective value so far.
    pub fn objective(&self) -> Option<i64> {
        self.model.objective(self.solutions.last()?)
    }

    /// Prints the best solution if it was held back, the closing marker, and the statistics if given.
    /// Call it once.
    pub fn finish(&mut self, ending: Ending, statistics: Option<&Statistics>) -> io::Result<Status> {
        if !self.prints_at_once {
            self.print_last()?;
        }
        let found = self.solutions.count() > 0;
        let exhausted = ending == Ending::Exhausted && !self.has_enough();
        let is_proof = exhausted
            && (self.solutions.map().can_prove(found)
                || self.objective().is_some_and(|objective| confines_better(self.model, objective)));
        let status = match (found, is_proof) {
            (true, true) if self.model.is_optimisation() => Status::Optimal,
            (true, true) => Status::All,
            (true, false) => Status::Satisfied,
            (false, true) => Status::Unsatisfiable,
            (false, false) => Status::Unknown,
        };
        if exhausted && !is_proof {
            writeln!(self.out, "% The search was complete only within the bounds that were assumed.")?;
        }
        match status {
            Status::Optimal | Status::All => writeln!(self.out, "==========")?,
            Status::Unsatisfiable => writeln!(self.out, "=====UNSATISFIABLE=====")?,
            Status::Unknown => writeln!(self.out, "{UNKNOWN_MARKER}")?,
            Status::Satisfied => {}
        }
        if let Some(statistics) = statistics {
            self.print_statistics(statistics, status)?;
        }
        self.out.flush().map(|()| status)
    }

    fn print_last(&mut self) -> io::Result<()> {
        let Some(values) = self.solutions.last() else { return Ok(()) };
        // One write for the whole solution, since standard output would flush at every line.
        let mut text = Vec::new();
        for output in &self.model.outputs {
            print_output(&mut text, output, values)?;
        }
        writeln!(text, "----------")?;
        self.out.write_all(&text)?;
        self.out.flush()
    }

    fn print_statistics(&mut self, statistics: &Statistics, status: Status) -> io::Result<()> {
        let (variables, propagators) = self.solutions.map().plan_size();
        let counts = [
            ("variables", variables),
            ("propagators", propagators),
            ("nodes", statistics.nodes),
            ("failures", statistics.failures),
            ("restarts", statistics.restarts),
            ("propagations", statistics.propagations),
            ("peakDepth", statistics.peak_depth),
            ("nSolutions", self.solutions.count()),
        ];
        for (name, count) in counts {
            writeln!(self.out, "%%%mzn-stat: {name}={count}")?;
        }
        if let Some(objective) = self.objective() {
            writeln!(self.out, "%%%mzn-stat: objective={objective}")?;
            if status == Status::Optimal {
                writeln!(self.out, "%%%mzn-stat: objectiveBound={objective}")?;
            }
        }
        let times = [
            ("initTime", statistics.init_time),
            ("solveTime", statistics.solve_time),
            ("propagationTime", statistics.propagation_time),
            ("searchTime", statistics.search_time),
        ];
        for (name, time) in times {
            writeln!(self.out, "%%%mzn-stat: {name}={:.6}", time.as_secs_f64())?;
        }
        writeln!(self.out, "%%%mzn-stat: busyWorkers={:.1}", statistics.busy_workers)?;
        writeln!(self.out, "%%%mzn-stat-end")
    }
}

impl<W: Write> Listener for Reporter<'_, W> {
    type Error = ReportError;

    fn found(&mut self, solution: &[i32]) -> Result<ControlFlow<()>, ReportError> {
        self.offer(solution)
    }

    fn wants_one(&self) -> bool {
        self.wanted == 1
    }

    fn to_save(&self) -> Option<Solutions> {
        Some(self.solutions.clone())
    }
}

fn print_output(out: &mut impl Write, output: &Output, values: &[i64]) -> io::Result<()> {
    let is_array = !output.ranges.is_empty();
    write!(out, "{} = ", output.name)?;
    if is_array {
        write!(out, "array{}d(", output.ranges.len())?;
        output.ranges.iter().try_for_each(|(min, max)| write!(out, "{min}..{max}, "))?;
        write!(out, "[")?;
    }
    for (position, item) in output.items.iter().enumerate() {
        let (separator, value) = (if position == 0 { "" } else { ", " }, item.value(values));
        if output.is_bool {
            write!(out, "{separator}{}", value == 1)?;
        } else {
            write!(out, "{separator}{value}")?;
        }
    }
    writeln!(out, "{};", if is_array { "])" } else { "" })
}
