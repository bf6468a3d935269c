//! `swingletree solve`.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use clap::{Args, ValueEnum, value_parser};
use serde_json::json;
use swingletree_solve::{
    CompileOptions, ERROR_MARKER, Model, Placement, Plan, ReportError, ReportOptions, Reporter,
    SearchOptions, Status as Found, UNKNOWN_MARKER,
};

use crate::exit::{Status, bad_input, note};
use crate::options::Common;
use crate::session::{Answer, Session};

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

    /// Choose the order of the variables freely, whatever the model says
    #[arg(short, long)]
    free_search: bool,

    /// Print statistics
    #[arg(short, long)]
    statistics: bool,

    /// The same as --threads
    #[arg(short, long, value_name = "N", conflicts_with = "threads", value_parser = value_parser!(u32).range(1..=4096))]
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
    pub fn run(mut self, began: Instant) -> anyhow::Result<Status> {
        let Some(file) = self.file.take() else { return register(self.register.flatten()) };
        let limit = (self.milliseconds != 0).then(|| Duration::from_millis(self.milliseconds));
        self.common.time_limit = self.common.time_limit.into_iter().chain(limit).min();
        self.common.threads = self.common.threads.or(self.parallel);
        if let Err(error) = self.solve(file, began) {
            if !self.common.json {
                _ = writeln!(io::stdout(), "{ERROR_MARKER}");
            }
            return Err(error);
        }
        // MiniZinc takes any other code for a failure, and learns of a limit from the missing marker.
        Ok(Status::Complete)
    }

    fn solve(&self, file: PathBuf, began: Instant) -> anyhow::Result<Status> {
        let prepare = || self.prepare_in_time(file, began);
        let (mut session, prepared) = Session::start("solve", &self.common, began, prepare)?;
        let Some((model, plan)) = prepared else {
            let result = json!({ "status": Found::Unknown.name(), "solutions": "0", "objective": null, "nodes": "0", "solution": null });
            return session.finish(Answer { complete: false, text: format!("{UNKNOWN_MARKER}\n"), result });
        };
        let out: Box<dyn Write> =
            if self.common.json { Box::new(io::sink()) } else { Box::new(io::stdout()) };
        let mut reporter = Reporter::new(&model, &plan, self.report_options(), out);
        let found = |solution: &[i32]| match reporter.offer(solution) {
            // As itself, so that a closed pipe is known for one.
            Err(ReportError::Write(error)) => Err(anyhow::Error::from(error)),
            result => Ok(result?),
        };
        let (ending, mut statistics) =
            swingletree_solve::search(&mut session.runtime, &plan, self.search_options(), found)?;
        statistics.init_time = began.elapsed().saturating_sub(statistics.solve_time);
        let status = reporter.finish(ending, self.statistics.then_some(&statistics))?;
        let result = json!({
            "status": status.name(),
            "solutions": reporter.solutions().to_string(),
            "objective": reporter.objective(),
            "nodes": statistics.nodes.to_string(),
            "solution": reporter.solution_json(),
        });
        let complete = reporter.has_enough() || !matches!(status, Found::Satisfied | Found::Unknown);
        session.finish(Answer { complete, text: String::new(), result })
    }

    /// `None` if the time limit passes first. A large model takes seconds, so another thread does the work.
    fn prepare_in_time(&self, file: PathBuf, began: Instant) -> anyhow::Result<Option<(Model, Plan)>> {
        let mut options = CompileOptions::default();
        options.free_search = self.free_search;
        let (sender, receiver) = mpsc::channel();
        let worker = thread::spawn(move || _ = sender.send(prepare(&file, options)));
        let left =
            self.common.time_limit.map_or(Duration::MAX, |limit| limit.saturating_sub(began.elapsed()));
        match receiver.recv_timeout(left) {
            Ok(prepared) => prepared.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(worker.join().expect_err("it sends unless it panics"))
            }
        }
    }

    fn report_options(&self) -> ReportOptions {
        let mut options = ReportOptions::default();
        (options.all, options.intermediate, options.limit) =
            (self.all, self.intermediate, self.num_solutions);
        options
    }

    fn search_options(&self) -> SearchOptions {
        let mut options = SearchOptions::default();
        options.node_limit = (self.node_limit != 0).then_some(self.node_limit);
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

fn prepare(file: &Path, options: CompileOptions) -> anyhow::Result<(Model, Plan)> {
    let (name, bytes) = if file == Path::new("-") {
        let mut bytes = Vec::new();
        ("standard input".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
    } else {
        (file.display().to_string(), fs::read(file))
    };
    let bytes = bytes.map_err(|error| bad_input(format_args!("cannot read {name}: {error}")))?;
    let refuse = |error| bad_input(format_args!("{name}: {error}"));
    let model = swingletree_solve::read(&bytes).map_err(refuse)?;
    let plan = swingletree_solve::compile(&model, options).map_err(refuse)?;
    for warning in model.warnings().iter().chain(plan.warning()) {
        note(format_args!("warning: {name}: {warning}"));
    }
    Ok((model, plan))
}

fn register(folder: Option<PathBuf>) -> anyhow::Result<Status> {
    let folder = folder.map_or_else(swingletree_solve::user_solver_folder, Ok)?;
    let path = swingletree_solve::register(&folder, &env::current_exe()?)?;
    writeln!(io::stdout(), "{}", path.display())?;
    note("registered; run a model with `minizinc --solver swingletree model.mzn data.dzn`");
    Ok(Status::Complete)
}
