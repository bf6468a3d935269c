//! `swingletree count`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use serde_json::json;
use swingletree::{Backend, Cluster, Runtime};
use swingletree_count::{
    Cnf, Estimate, InputError, MAX_BYTES, Options, Plan, TreeDecomposition, decompressed,
};
use tracing::{info, info_span};

use crate::exit::{Status, bad_input, note};
use crate::invocation::{Invocation, Source};
use crate::options::Common;
use crate::session::{Answer, Session};

/// About how long a GPU takes to start. Tables that take the CPU less do not wait for one.
const GPU_START_SECONDS: f64 = 0.25;
/// A run that is expected to take longer is announced.
const LONG_SECONDS: f64 = 1.0;
/// The memory of a GPU that has not started yet.
const ASSUMED_GPU_MEMORY: u64 = 32 << 30;

/// A checkpoint keeps finished cases, so none should take longer than this many of its intervals.
const INTERVALS_PER_CASE: u32 = 2;
const LEAST_CASE_LIMIT: Duration = Duration::from_secs(1);

/// Count the models of a CNF formula exactly: plain, weighted, projected, or both
#[derive(Args)]
pub struct Count {
    /// A DIMACS CNF file, which may be .gz, .bz2 or .xz; or - for standard input
    file: PathBuf,

    /// Follow this tree decomposition of the formula, in PACE's format
    #[arg(long, value_name = "FILE")]
    td: Option<PathBuf>,

    #[command(flatten)]
    pub common: Common,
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
    pub fn run(self, mut invocation: Invocation) -> anyhow::Result<Status> {
        let Self { file, td, common } = self;
        if file == Path::new("-") && td.as_ref() == Some(&file) {
            return Err(bad_input("the formula and `--td` cannot both be standard input"));
        }
        rayon::ThreadPoolBuilder::new().num_threads(common.threads.unwrap_or(0) as usize).build_global()?;
        let formula = invocation.source("formula", &file, MAX_BYTES, &common)?;
        let td = td.map(|td| invocation.source("decomposition", &td, MAX_BYTES, &common)).transpose()?;
        let saved = invocation.checkpoint.as_ref().map(Plan::resume).transpose()?.flatten();
        let (is_saved, problem) = (saved.is_some(), Arc::new(OnceLock::new()));

        let options = common.runtime_options(invocation.began)?;
        let ranks = invocation.cluster.as_ref().map(Cluster::size);
        let devices = ranks.unwrap_or(options.devices.len().max(1) as u32);
        let planning = |backend, memory| planning_options(&options, backend, memory, devices);
        let on_cpu = planning(Backend::Cpu, host_memory_limit(&options)?);
        // The plan is made while the device starts, so it goes by what the command line says of it.
        let expected = match options.backend.unwrap_or(if cfg!(feature = "cuda") {
            Backend::Cuda
        } else {
            Backend::Cpu
        }) {
            Backend::Cuda => planning(Backend::Cuda, options.memory.unwrap_or(ASSUMED_GPU_MEMORY)),
            backend => planning(backend, host_memory_limit(&options)?),
        };
        let shared = Arc::clone(&problem);
        let prepare = move || match saved {
            Some(plan) => Ok(Planned { plan, options: expected }),
            None => {
                let read = Problem::read(&formula, td.as_ref())?;
                shared.get_or_init(|| read).plan(expected)
            }
        };
        let is_small =
            |planned: &Planned| planned.fits(&on_cpu) && planned.seconds(&on_cpu) < GPU_START_SECONDS;
        let (mut session, mut planned) =
            Session::start_when_needed("count", &common, &mut invocation, prepare, is_small)?;

        let actual = planning(session.runtime.backend(), session.runtime.memory_limit());
        if !is_saved && planned.as_ref().is_some_and(|planned| !planned.suits(&actual)) {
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

        let kind = planned
            .as_ref()
            .map(|planned| planned.plan.kind())
            .or(problem.get().map(|problem| problem.cnf.kind()));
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

fn planning_options(options: &swingletree::Options, backend: Backend, memory: u64, devices: u32) -> Options {
    let mut planning = Options::on(backend, memory);
    planning.devices = devices;
    if let Some(every) = options.checkpoint.as_ref().and(options.checkpoint_every) {
        planning.case_limit = every.saturating_mul(INTERVALS_PER_CASE).max(LEAST_CASE_LIMIT);
    }
    planning
}

fn host_memory_limit(options: &swingletree::Options) -> swingletree::Result<u64> {
    let mut on_cpu = swingletree::Options::on(Backend::Cpu);
    on_cpu.memory = options.memory;
    Ok(Runtime::with(on_cpu)?.memory_limit())
}

impl Problem {
    fn read(file: &Source, td: Option<&Source>) -> anyhow::Result<Self> {
        let _span = info_span!("read").entered();
        let blame = |source: &Source, error: InputError| bad_input(format_args!("{source}: {error}"));
        let cnf = Cnf::read(decompressed(&file.path, file.open()?)).map_err(|error| blame(file, error))?;
        cnf.warnings().iter().for_each(|warning| note(format_args!("warning: {file}: {warning}")));
        let decomposition = td.map(|td| {
            TreeDecomposition::read(decompressed(&td.path, td.open()?), &cnf)
                .map_err(|error| blame(td, error))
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
