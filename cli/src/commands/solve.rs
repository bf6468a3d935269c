//! `swingletree solve`.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};
use serde_json::{Value, json};
use swingletree::{Backend, Checkpoint, Runtime};
use swingletree_solve::{
    CompileOptions, ERROR_MARKER, Ending, Model, Placement, Plan, ReportError, ReportOptions, Reporter,
    SearchOptions, Start, Statistics, Status as Found, UNKNOWN_MARKER,
};
use tracing::warn;

use crate::exit::{Status, bad_input, note};
use crate::invocation::{Invocation, Source};
use crate::options::Common;
use crate::output::{Output, unwritten_in};
use crate::session::{Answer, Session};

/// The end of each solution in FlatZinc's output.
const SEPARATOR: &str = "----------\n";
/// The checkpoint's note that keeps the JSON result of a search that ended before its output was read.
const RESULT: &str = "solve.result";

/// Solve a FlatZinc model, as a solver for MiniZinc
#[derive(Args)]
pub struct Solve {
    /// The model, or - for standard input
    #[arg(value_name = "FILE.fzn", required_unless_present = "register")]
    file: Option<PathBuf>,

    /// Make the solver known to MiniZinc, in DIR [default: ~/.minizinc/solvers]
    #[arg(long, value_name = "DIR", conflicts_with = "file")]
    register: Option<Option<PathBuf>>,

    /// Print every solution, or every improvement when optimising
    #[arg(short, long = "all-solutions")]
    all: bool,

    /// Print every improvement when optimising
    #[arg(short, long)]
    intermediate: bool,

    /// Stop a satisfaction problem at K solutions; 0 lists them all
    #[arg(short, long, value_name = "K")]
    num_solutions: Option<u64>,

    /// Let the complete search choose its variables freely, whatever the model says
    #[arg(short, long)]
    free_search: bool,

    /// Print statistics
    #[arg(short, long)]
    statistics: bool,

    /// The same as --threads; 0 for one on each core
    #[arg(short, long, value_name = "N", conflicts_with = "threads", value_parser = value_parser!(u32).range(..=4096))]
    parallel: Option<u32>,

    /// The seed of random choices
    #[arg(short, long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    random_seed: i128,

    /// A time limit in milliseconds; 0 for none
    #[arg(short = 't', value_name = "MS", default_value_t = 0, hide_default_value = true)]
    milliseconds: u64,

    /// Stop after N nodes; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    node_limit: u64,

    /// Who works on a node, and where it is kept [default: by its size]
    #[arg(long, value_enum, ignore_case = true)]
    placement: Option<PlacementChoice>,

    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, ValueEnum)]
enum PlacementChoice {
    /// A warp, in shared memory
    Warp,
    /// A team of warps, in shared memory
    Team,
    /// A team of warps, in global memory
    Global,
}

impl Solve {
    /// Folds MiniZinc's flags into the options of every workload.
    pub fn common(&self) -> Common {
        let (mut common, limit) = (self.common.clone(), Duration::from_millis(self.milliseconds));
        common.time_limit = common.time_limit.into_iter().chain((!limit.is_zero()).then_some(limit)).min();
        common.threads = common.threads.or(self.parallel.filter(|&threads| threads != 0));
        common
    }

    /// Drops the limits and resources that a search was begun with.
    pub fn replace_common(&mut self, common: Common) {
        (self.common, self.milliseconds, self.parallel, self.node_limit) = (common, 0, None, 0);
    }

    pub fn run(mut self, mut invocation: Invocation) -> anyhow::Result<Status> {
        let Some(file) = self.file.take() else {
            return register(self.register.flatten(), &invocation.line.program()?);
        };
        if let Err(error) = self.solve(&file, &mut invocation) {
            if !self.common.json {
                let mut output = &Output::new(&invocation, &self.common, "\n");
                _ = writeln!(output, "{ERROR_MARKER}").and_then(|()| output.flush());
            }
            return Err(error);
        }
        // MiniZinc takes any other code for a failure, and learns of a limit from the missing marker.
        Ok(Status::Complete)
    }

    fn solve(&self, file: &Path, invocation: &mut Invocation) -> anyhow::Result<Status> {
        let (common, mut options) = (self.common(), CompileOptions::default());
        options.free_search = self.free_search;
        let (source, is_saved) =
            (invocation.source("model", file, u64::MAX, &common)?, invocation.saved_job().is_some());
        let prepare = move || prepare(&source, (!is_saved).then_some(options));
        let (mut session, prepared) = Session::start_unless_stopped("solve", &common, invocation, prepare)?;
        let Some((model, plan)) = prepared else {
            let result = json!({ "status": Found::Unknown.name(), "solutions": "0", "objective": null, "nodes": "0", "solution": null });
            return session.finish(Answer { complete: false, text: format!("{UNKNOWN_MARKER}\n"), result });
        };
        let output = Output::new(invocation, &common, SEPARATOR);
        let mut out: Box<dyn Write> = match &invocation.caller {
            Some(caller) => Box::new(caller),
            None if common.json => Box::new(io::sink()),
            None => Box::new(&output),
        };
        if let Some(checkpoint) = &invocation.checkpoint {
            out.write_all(&unwritten_in(checkpoint)?).and_then(|()| out.flush())?;
            if let Some(result) = checkpoint.note::<String>(RESULT)? {
                return finish_answered(session, &output, serde_json::from_str(&result)?);
            }
        }
        let (mut reporter, start) = match (&plan, invocation.saved_job()) {
            (Some(plan), _) => (Reporter::new(&model, plan, self.report_options(), out), Start::Plan(plan)),
            (None, checkpoint) => {
                let checkpoint = checkpoint.expect("only a saved search has no plan");
                let reporter =
                    Reporter::resume(&model, checkpoint, self.report_options(), out).map_err(plain)?;
                (reporter, Start::Checkpoint(checkpoint))
            }
        };
        let (ending, mut statistics) =
            self.search(&mut reporter, &mut session.runtime, start, &output).map_err(plain)?;
        statistics.init_time = invocation.line.began().elapsed().saturating_sub(session.runtime.stats().run);
        let status = reporter.finish(ending, self.statistics.then_some(&statistics))?;
        let result = json!({
            "status": status.name(),
            "solutions": reporter.solutions().to_string(),
            "objective": reporter.objective(),
            "nodes": statistics.nodes.to_string(),
            "solution": reporter.solution_json(),
        });
        if reporter.has_enough() || !matches!(status, Found::Satisfied | Found::Unknown) {
            return finish_answered(session, &output, result);
        }
        output.finish()?;
        session.finish(Answer { complete: false, text: String::new(), result })
    }

    /// Searches. If that is stopped, its checkpoint also holds the solutions that `output` could not write.
    fn search(
        &self,
        reporter: &mut Reporter<impl Write>,
        runtime: &mut Runtime,
        start: Start,
        output: &Output,
    ) -> Result<(Ending, Statistics), ReportError> {
        let mut search = |runtime: &mut Runtime, start: Start| {
            let noted = output.unwritten_len();
            output.note_in(runtime);
            let options = self.search_options(runtime);
            let (ending, statistics) = reporter.search(runtime, start, options)?;
            let is_saved = ending == Ending::Stopped && !reporter.has_enough();
            Ok::<_, ReportError>((ending, statistics, is_saved && output.unwritten_len() != noted))
        };
        let (mut ending, mut statistics, mut is_stale) = search(runtime, start)?;
        // A job saves the notes that it began with. Resumed on a runtime that has stopped, it saves again.
        while let Some(path) = self.common.checkpoint.as_ref().filter(|_| is_stale) {
            (ending, statistics, is_stale) = search(runtime, Start::Checkpoint(&Checkpoint::read(path)?))?;
        }
        Ok((ending, statistics))
    }

    fn report_options(&self) -> ReportOptions {
        let mut options = ReportOptions::default();
        (options.all, options.intermediate, options.limit) =
            (self.all, self.intermediate, self.num_solutions);
        options
    }

    /// Whether one thread of the CPU was asked for, and does all the work.
    fn is_sequential(&self, runtime: &Runtime) -> bool {
        let is_on_cpu = runtime.backend() == Backend::Cpu && !runtime.is_gpu_starting();
        self.common().threads == Some(1) && runtime.devices().len() == 1 && is_on_cpu
    }

    fn search_options(&self, runtime: &Runtime) -> SearchOptions {
        let mut options = SearchOptions::default();
        options.node_limit = (self.node_limit != 0).then_some(self.node_limit);
        options.follows_annotations = !self.free_search && self.is_sequential(runtime);
        options.seed = self.random_seed as u64;
        options.timed = self.statistics;
        options.placement = self.placement.map(|choice| match choice {
            PlacementChoice::Warp => Placement::Warp,
            PlacementChoice::Team => Placement::Team,
            PlacementChoice::Global => Placement::Global,
        });
        options
    }
}

/// Ends a run whose search is over. If a stop came before its output was read, it saves the rest of that.
fn finish_answered(mut session: Session, output: &Output, result: Value) -> anyhow::Result<Status> {
    let complete = output.finish()?;
    if !complete {
        output.note_in(&mut session.runtime);
        session.runtime.note(RESULT, &result.to_string());
        session.runtime.save_notes()?;
    }
    session.finish(Answer { complete, text: String::new(), result })
}

/// The error inside, so that a closed pipe or a bad checkpoint is known for one.
fn plain(error: ReportError) -> anyhow::Error {
    match error {
        ReportError::Write(error) => error.into(),
        ReportError::Runtime(error) => error.into(),
        error => error.into(),
    }
}

/// Without `options`, the model is only read.
fn prepare(source: &Source, options: Option<CompileOptions>) -> anyhow::Result<(Model, Option<Plan>)> {
    let mut bytes = Vec::new();
    source.open()?.read_to_end(&mut bytes).map_err(|error| source.unreadable(&error))?;
    let refuse = |error| bad_input(format_args!("{source}: {error}"));
    let model = swingletree_solve::read(&bytes).map_err(refuse)?;
    let plan =
        options.map(|options| swingletree_solve::compile(&model, options)).transpose().map_err(refuse)?;
    for warning in model.warnings().iter().chain(plan.as_ref().and_then(Plan::warning)) {
        warn!("{source}: {warning}");
    }
    Ok((model, plan))
}

fn register(folder: Option<PathBuf>, program: &Path) -> anyhow::Result<Status> {
    let folder = folder.map_or_else(swingletree_solve::user_solver_folder, Ok)?;
    let path = swingletree_solve::register(&folder, program)?;
    writeln!(io::stdout(), "{}", path.display())?;
    note("registered; run a model with `minizinc --solver swingletree model.mzn data.dzn`");
    Ok(Status::Complete)
}
