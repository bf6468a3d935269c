//! `swingletree count`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use bytesize::ByteSize;
use clap::Args;
use serde_json::json;
use swingletree::{Backend, Runtime};
use swingletree_count::{Cnf, Estimate, InputError, Options, Plan, TreeDecomposition};
use tracing::{info, info_span};

use crate::exit::{Status, bad_input, note};
use crate::options::Common;
use crate::session::{Answer, Session};

/// About how long a GPU takes to start. Tables that take the CPU less do not wait for one.
const GPU_START_SECONDS: f64 = 0.25;
/// A run that is expected to take longer is announced.
const LONG_SECONDS: f64 = 1.0;
/// The memory of a GPU that has not started yet.
const ASSUMED_GPU_MEMORY: u64 = 32 << 30;

/// Count the models of a CNF formula exactly: plain, weighted, projected, or both
#[derive(Args)]
pub struct Count {
    /// A DIMACS CNF file, which may be .gz, .bz2 or .xz; or - for standard input
    file: PathBuf,

    /// Follow this tree decomposition of the formula, in PACE's format
    #[arg(long, value_name = "FILE")]
    td: Option<PathBuf>,

    #[command(flatten)]
    common: Common,
}

/// What the files hold.
struct Problem {
    cnf: Cnf,
    decomposition: Option<TreeDecomposition>,
}

/// A plan, and what it was made for.
struct Planned {
    plan: Plan,
    options: Options,
}

impl Count {
    pub fn run(self, began: Instant) -> anyhow::Result<Status> {
        let Self { file, td, common } = self;
        if is_stdin(&file) && td.as_deref().is_some_and(is_stdin) {
            return Err(bad_input("the formula and `--td` cannot both be standard input"));
        }
        rayon::ThreadPoolBuilder::new().num_threads(common.threads.unwrap_or(0) as usize).build_global()?;
        let (expected, problem) = (expected_device(&common, began)?, Arc::new(OnceLock::new()));
        let shared = Arc::clone(&problem);
        let prepare = move || {
            let read = Problem::read(&file, td.as_deref())?;
            shared.get_or_init(|| read).plan(expected)
        };
        let is_small = |planned: &Planned| {
            let cpu = cpu_options(&common, began);
            cpu.is_ok_and(|cpu| planned.fits(&cpu) && planned.seconds(&cpu) < GPU_START_SECONDS)
        };
        let (mut session, mut planned) =
            Session::start_when_needed("count", &common, began, prepare, is_small)?;

        let actual = Options::on(session.runtime.backend(), session.runtime.memory_limit());
        if planned.as_ref().is_some_and(|planned| !planned.suits(&actual)) {
            let (problem, actual) = (Arc::clone(&problem), actual.clone());
            planned = session.prepare(move || problem.wait().plan(actual))?;
        }
        let mut answer = None;
        if let Some(planned) = &planned {
            planned.announce(&actual);
            answer = planned.plan.count(&mut session.runtime)?;
        }
        if let Some(answer) = &answer {
            info!(answer.skipped, "counted");
            answer.cancellation.inspect(|warning| note(format_args!("warning: {warning}")));
        }

        let kind = problem.get().map(|problem| problem.cnf.kind());
        let result = json!({
            "kind": kind.map(|kind| kind.to_string()),
            "count": answer.as_ref().map(|answer| answer.count.to_string()),
            "width": planned.map(|planned| planned.plan.estimate().width),
        });
        let text = match (&answer, kind) {
            (Some(answer), _) => answer.to_string(),
            (None, Some(kind)) => format!("s UNKNOWN\nc s type {kind}\n"),
            (None, None) => "s UNKNOWN\n".to_owned(),
        };
        session.finish(Answer { complete: answer.is_some(), text, result })
    }
}

/// The plan is made while the device starts, so it goes by what the command line says of it.
fn expected_device(common: &Common, began: Instant) -> anyhow::Result<Options> {
    let options = common.runtime_options(began)?;
    match options.backend.unwrap_or(if cfg!(feature = "cuda") { Backend::Cuda } else { Backend::Cpu }) {
        Backend::Cuda => Ok(Options::on(Backend::Cuda, options.memory.unwrap_or(ASSUMED_GPU_MEMORY))),
        backend => Ok(Options::on(backend, host_memory_limit(options)?)),
    }
}

fn cpu_options(common: &Common, began: Instant) -> anyhow::Result<Options> {
    Ok(Options::on(Backend::Cpu, host_memory_limit(common.runtime_options(began)?)?))
}

fn host_memory_limit(mut options: swingletree::Options) -> swingletree::Result<u64> {
    options.backend = Some(Backend::Cpu);
    Ok(Runtime::with(options)?.memory_limit())
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { path.display().to_string() }
}

impl Problem {
    fn read(file: &Path, td: Option<&Path>) -> anyhow::Result<Self> {
        let _span = info_span!("read").entered();
        let blame = |path: &Path, error: InputError| bad_input(format_args!("{}: {error}", name(path)));
        let cnf = if is_stdin(file) { Cnf::read(io::stdin()) } else { Cnf::open(file) };
        let cnf = cnf.map_err(|error| blame(file, error))?;
        cnf.warnings().iter().for_each(|warning| note(format_args!("warning: {}: {warning}", name(file))));
        let decomposition = td.map(|path| {
            let read = match is_stdin(path) {
                true => TreeDecomposition::read(io::stdin(), &cnf),
                false => TreeDecomposition::open(path, &cnf),
            };
            read.map_err(|error| blame(path, error))
        });
        Ok(Self { decomposition: decomposition.transpose()?, cnf })
    }

    fn plan(&self, options: Options) -> anyhow::Result<Planned> {
        let _span = info_span!("plan").entered();
        let plan = match &self.decomposition {
            Some(given) => Plan::with_decomposition(&self.cnf, given, &options)?,
            None => Plan::new(&self.cnf, &options)?,
        };
        Ok(Planned { plan, options })
    }
}

impl Planned {
    fn seconds(&self, device: &Options) -> f64 {
        self.plan.estimate().seconds * self.options.rows_per_second / device.rows_per_second
    }

    fn fits(&self, device: &Options) -> bool {
        self.plan.estimate().peak_bytes <= device.memory
    }

    /// A device that is slower than was expected makes a longer search pay.
    fn suits(&self, device: &Options) -> bool {
        let as_expected = device.rows_per_second >= self.options.rows_per_second;
        self.fits(device) && (as_expected || self.seconds(device) < LONG_SECONDS)
    }

    fn announce(&self, device: &Options) {
        let (Estimate { width, rows, bags, splits, peak_bytes, .. }, seconds) =
            (self.plan.estimate(), self.seconds(device));
        info!(width, rows, bags, splits, peak_bytes, seconds, "planned");
        if seconds >= LONG_SECONDS {
            note(format_args!(
                "width {width}: {rows:.1e} rows in {bags} bags after {splits} splits, {} of tables, roughly {seconds:.0} s",
                ByteSize(peak_bytes)
            ));
        }
    }
}
