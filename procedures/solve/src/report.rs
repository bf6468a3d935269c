//! Prints solutions, the closing marker and statistics, as the FlatZinc specification has them.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use swingletree::{Checkpoint, Runtime};

use crate::legend::Legend;
use crate::model::{Goal, Output};
use crate::search::{Listener, RECORD, search_for};
use crate::{Model, Plan, SearchOptions, Start, Violation};

/// The line that tells MiniZinc that the solver failed.
pub const ERROR_MARKER: &str = "=====ERROR=====";

/// The line that says that the search stopped with nothing to show.
pub const UNKNOWN_MARKER: &str = "=====UNKNOWN=====";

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

/// Why a search ended.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Ending {
    /// Nothing was left to search.
    Exhausted,
    /// A limit, a signal or the reporter stopped it.
    Stopped,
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

/// The figures of a search.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Statistics {
    /// Nodes propagated.
    pub nodes: u64,
    /// Nodes that failed.
    pub failures: u64,
    /// Runs of a propagator.
    pub propagations: u64,
    /// The most decisions on a path.
    pub peak_depth: u64,
    /// From the start of the process to that of the search.
    pub init_time: Duration,
    /// From the start of the search to its end.
    pub solve_time: Duration,
    /// The part of `solve_time` that went to propagating, by its share of the workers' time.
    pub propagation_time: Duration,
    /// The rest of `solve_time`: branching, backtracking and handing work over.
    pub search_time: Duration,
    /// How many warps, teams or threads had a task, on average.
    pub busy_workers: f64,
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
    record: Record,
}

/// What a checkpoint keeps of a reporter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    legend: Legend,
    /// The printed values of each solution, kept only if two solutions can look the same.
    seen: Option<HashSet<Box<[i32]>>>,
    last: Option<Vec<i64>>,
    solutions: u64,
}

impl<'a, W: Write> Reporter<'a, W> {
    /// A reporter for a model and the plan that was compiled from it.
    pub fn new(model: &'a Model, plan: &Plan, options: ReportOptions, out: W) -> Self {
        let legend = plan.legend();
        let seen = (!model.is_optimisation() && legend.has_unprinted_variables()).then(HashSet::new);
        Self::with(model, Record { legend, seen, last: None, solutions: 0 }, options, out)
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
        let record = checkpoint.required_note::<Option<Record>>(RECORD)?;
        let record = record.filter(|record| record.legend.views.len() == model.variables.len());
        let mut this = Self::with(
            model,
            record.ok_or_else(|| checkpoint.refuse("it is of another model"))?,
            options,
            out,
        );
        if this.prints_at_once && model.is_optimisation() {
            this.print_last()?;
        }
        Ok(this)
    }

    fn with(model: &'a Model, record: Record, options: ReportOptions, out: W) -> Self {
        let optimising = model.is_optimisation();
        let wanted = match options.limit {
            _ if optimising => u64::MAX,
            Some(limit @ 1..) => limit,
            None if !options.all => 1,
            _ => u64::MAX,
        };
        let prints_at_once = !optimising || options.all || options.intermediate;
        Self { model, out, wanted, prints_at_once, record }
    }

    /// Searches until it has as many solutions as it wants, and [`offer`](Self::offer)s itself each. The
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
        let searching = Searching(RefCell::new((self, None)));
        let result = search_for(&searching, runtime, start, options);
        searching.0.into_inner().1.map_or_else(|| Ok(result?), Err)
    }

    /// Takes the value of each of the plan's variables at a solution, and says whether to search on.
    /// A repeat, or a solution that is no better than the last, is dropped.
    pub fn offer(&mut self, solution: &[i32]) -> Result<ControlFlow<()>, ReportError> {
        if !self.has_enough() {
            let values = self.record.legend.model_values(solution)?;
            self.model.check(&values)?;
            if self.is_news(solution, &values) {
                self.record.solutions += 1;
                self.record.last = Some(values);
                if self.prints_at_once {
                    self.print_last()?;
                }
            }
        }
        Ok(if self.has_enough() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    fn is_news(&mut self, solution: &[i32], values: &[i64]) -> bool {
        match (self.model.goal, &self.record.last) {
            (Goal::Minimize(atom), Some(last)) => atom.value(values) < atom.value(last),
            (Goal::Maximize(atom), Some(last)) => atom.value(values) > atom.value(last),
            _ => {
                let Record { legend, seen, .. } = &mut self.record;
                seen.as_mut().is_none_or(|seen| seen.insert(legend.printed_part(solution)))
            }
        }
    }

    /// How many solutions were accepted.
    pub fn solutions(&self) -> u64 {
        self.record.solutions
    }

    /// Whether as many solutions were accepted as were asked for.
    pub fn has_enough(&self) -> bool {
        self.record.solutions >= self.wanted
    }

    /// The last solution that was accepted: each output by its name, and an array as one flat list.
    pub fn solution_json(&self) -> Option<Value> {
        let values = self.record.last.as_ref()?;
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
        self.model.objective(self.record.last.as_ref()?)
    }

    /// Prints the best solution if it was held back, the closing marker, and the statistics if given.
    /// Call it once.
    pub fn finish(&mut self, ending: Ending, statistics: Option<&Statistics>) -> io::Result<Status> {
        if !self.prints_at_once {
            self.print_last()?;
        }
        let found = self.record.solutions > 0;
        let exhausted = ending == Ending::Exhausted && !self.has_enough();
        let status = match (found, exhausted && self.record.legend.can_prove(found)) {
            (true, true) if self.model.is_optimisation() => Status::Optimal,
            (true, true) => Status::All,
            (true, false) => Status::Satisfied,
            (false, true) => Status::Unsatisfiable,
            (false, false) => Status::Unknown,
        };
        if exhausted && !self.record.legend.can_prove(found) {
            writeln!(self.out, "% The search was complete only within the bounds assumed for `var int`.")?;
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
        let Some(values) = &self.record.last else { return Ok(()) };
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
        let counts = [
            ("variables", u64::from(self.record.legend.variables) - 1),
            ("propagators", self.record.legend.propagators),
            ("nodes", statistics.nodes),
            ("failures", statistics.failures),
            ("propagations", statistics.propagations),
            ("peakDepth", statistics.peak_depth),
            ("nSolutions", self.record.solutions),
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

/// A reporter, and why it broke off.
struct Searching<'r, 'a, W>(RefCell<(&'r mut Reporter<'a, W>, Option<ReportError>)>);

impl<W: Write> Listener for Searching<'_, '_, W> {
    fn found(&self, solution: &[i32]) -> ControlFlow<()> {
        let (reporter, failure) = &mut *self.0.borrow_mut();
        reporter.offer(solution).map_err(|error| *failure = Some(error)).unwrap_or(ControlFlow::Break(()))
    }

    fn record(&self) -> Option<Record> {
        Some(self.0.borrow().0.record.clone())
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
