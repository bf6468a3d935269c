//! `swingletree count`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytesize::ByteSize;
use clap::Args;
use serde_json::json;
use swingletree::{Backend, Checkpoint, Cluster, Runtime};
use swingletree_count::{
    Cnf, Estimate, Fault, InputError, Kind, MAX_BYTES, Options, Plan, Strictness, TreeDecomposition,
    decompressed,
};
use tracing::{info, info_span, warn};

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

/// A checkpoint with this note was begun under today's rules for CNF files. The first release wrote none, and
/// read some files otherwise: see [`Strictness::FirstRelease`].
const STRICT_NOTE: &str = "count.strict";

/// Count the models of a CNF formula exactly: plain, weighted, projected, or both
#[derive(Args)]
pub struct Count {
    /// A DIMACS CNF file, which may be .gz, .bz2 or .xz; or - for standard input
    file: PathBuf,

    /// Follow this tree decomposition of the formula, in PACE's format
    #[arg(long, value_name = "FILE")]
    td: Option<PathBuf>,

    /// Count a file that has fewer clauses than its header declares, although it may be cut short
    #[arg(long)]
    allow_missing_clauses: bool,

    #[command(flatten)]
    pub common: Common,
}

/// What the files hold.
struct Problem {
    cnf: Cnf,
    decomposition: Option<TreeDecomposition>,
}

struct Planned {
    plan: Plan,
    /// The device that it was made for.
    options: Options,
    /// To plan again for another device. A checkpoint's plan has none, and is followed as it is.
    problem: Option<Arc<Problem>>,
    /// It follows the first release's reading of a file that today's rules refuse or read otherwise.
    is_outdated: bool,
}

/// Reads and plans, on a thread that a time limit may abandon.
struct Preparation {
    formula: Source,
    decomposition: Option<Source>,
    options: Options,
    /// Set once the formula is read, for the report of a run that stops before it has a plan.
    kind: Arc<OnceLock<Kind>>,
}

impl Count {
    pub fn run(self, mut invocation: Invocation) -> anyhow::Result<Status> {
        let Self { file, td, allow_missing_clauses, common } = self;
        if file == Path::new("-") && td.as_ref() == Some(&file) {
            return Err(bad_input("the formula and `--td` cannot both be standard input"));
        }
        rayon::ThreadPoolBuilder::new().num_threads(common.threads.unwrap_or(0) as usize).build_global()?;
        let formula = invocation.source("formula", &file, MAX_BYTES, &common)?;
        let decomposition =
            td.map(|td| invocation.source("decomposition", &td, MAX_BYTES, &common)).transpose()?;
        let strictness =
            if allow_missing_clauses { Strictness::AllowMissingClauses } else { Strictness::Strict };
        let saved = invocation.checkpoint.as_ref().map(Plan::resume).transpose()?.flatten();
        let is_first_release = invocation.checkpoint.as_ref().map_or(Ok(false), is_of_first_release)?;
        let is_resumed = invocation.checkpoint.is_some();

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
        let kind = Arc::new(OnceLock::new());
        let preparation = Preparation { formula, decomposition, options: expected, kind: Arc::clone(&kind) };
        let prepare = move || match saved {
            _ if is_first_release => preparation.resume_first_release(saved),
            Some(plan) => Ok(preparation.follow(plan)),
            None => preparation.plan(preparation.read(strictness)?),
        };
        let is_small =
            |planned: &Planned| planned.fits(&on_cpu) && planned.seconds(&on_cpu) < GPU_START_SECONDS;
        let (mut session, mut planned) =
            Session::start_when_needed("count", &common, &mut invocation, prepare, is_small)?;

        if !planned.as_ref().is_some_and(|planned| planned.is_outdated) {
            session.runtime.note(STRICT_NOTE, &true);
        }
        if planned.is_none() && !is_resumed {
            // The checkpoint that the session has just written lacks that note.
            session.runtime.save_notes()?;
        }

        let actual = planning(session.runtime.backend(), session.runtime.memory_limit());
        if let Some(unsuited) = planned.as_ref().filter(|planned| !planned.suits(&actual))
            && let Some(problem) = unsuited.problem.clone()
        {
            let actual = actual.clone();
            planned = session.prepare(move || problem.plan(actual))?;
        }
        let mut answer = None;
        if let Some(planned) = &planned {
            planned.announce(&actual);
            answer = planned.plan.count(&mut session.runtime)?;
        }
        if let Some(answer) = &answer {
            info!(answer.skipped, "counted");
            answer.cancellation.inspect(|warning| warn!("{warning}"));
        }

        let kind = planned.as_ref().map(|planned| planned.plan.kind()).or(kind.get().copied());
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

fn is_of_first_release(checkpoint: &Checkpoint) -> swingletree::Result<bool> {
    Ok(checkpoint.note::<bool>(STRICT_NOTE)?.is_none())
}

fn malformed(source: &Source, error: &InputError) -> anyhow::Error {
    let advice = match error.fault {
        Fault::MissingClauses { .. } => "; `--allow-missing-clauses` counts it anyway",
        _ => "",
    };
    bad_input(format_args!("{source}: {error}{advice}"))
}

impl Preparation {
    fn read(&self, strictness: Strictness) -> anyhow::Result<Cnf> {
        self.try_read(strictness)?.map_err(|error| malformed(&self.formula, &error))
    }

    /// The outer error is for a file that cannot be opened.
    fn try_read(&self, strictness: Strictness) -> anyhow::Result<Result<Cnf, InputError>> {
        let _span = info_span!("read").entered();
        Ok(Cnf::read_with(decompressed(&self.formula.path, self.formula.open()?), strictness))
    }

    fn plan(&self, cnf: Cnf) -> anyhow::Result<Planned> {
        cnf.warnings().iter().for_each(|warning| warn!("{}: {warning}", self.formula));
        let decomposition = self.decomposition.as_ref().map(|file| {
            TreeDecomposition::read(decompressed(&file.path, file.open()?), &cnf)
                .map_err(|error| malformed(file, &error))
        });
        let problem = Problem { decomposition: decomposition.transpose()?, cnf };
        self.kind.get_or_init(|| problem.cnf.kind());
        Arc::new(problem).plan(self.options.clone())
    }

    fn follow(&self, saved: Plan) -> Planned {
        Planned { plan: saved, options: self.options.clone(), problem: None, is_outdated: false }
    }

    /// Counts wholly by today's reading of the file if it can, and else wholly by the first release's.
    fn resume_first_release(&self, saved: Option<Plan>) -> anyhow::Result<Planned> {
        let (file, earlier) = (&self.formula, self.read(Strictness::FirstRelease)?);
        let is_saved = saved.is_some();
        let go_on = |cnf| saved.map_or_else(|| self.plan(cnf), |plan| Ok(self.follow(plan)));
        let obstacle = match self.try_read(Strictness::Strict)? {
            Ok(cnf) if cnf.is_same_problem(&earlier) => return go_on(cnf),
            Ok(cnf) => match self.plan(cnf) {
                Ok(planned) => {
                    if is_saved {
                        warn!(
                            "{file}: the checkpoint's release ignored a projection or a multiplier, so the count starts again"
                        );
                    }
                    return Ok(planned);
                }
                Err(error) => format!("with its projection and multiplier, {error}"),
            },
            Err(error) => error.to_string(),
        };
        warn!("{file}: counted as the checkpoint's release read it, which may be wrong: {obstacle}");
        Ok(Planned { is_outdated: true, ..go_on(earlier)? })
    }
}

impl Problem {
    fn plan(self: Arc<Self>, options: Options) -> anyhow::Result<Planned> {
        let _span = info_span!("plan").entered();
        let plan = match &self.decomposition {
            Some(given) => Plan::with_decomposition(&self.cnf, given, &options)?,
            None => Plan::new(&self.cnf, &options)?,
        };
        Ok(Planned { plan, options, problem: Some(self), is_outdated: false })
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
