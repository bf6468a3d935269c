//! `swingletree count`.

mod planners;
mod preparation;
mod progress;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use serde_json::json;
use swingletree::{Backend, Checkpoint, Cluster, Runtime};
use swingletree_count::{MAX_BYTES, Options, Plan, Progress, Strictness};
use tracing::info;

use self::planners::Planners;
use self::preparation::{Planned, Preparation};
use self::progress::SearchProgress;
use crate::exit::{Status, bad_input};
use crate::invocation::Invocation;
use crate::options::Common;
use crate::session::{Answer, Session};

/// The memory of a GPU that has not started yet.
const ASSUMED_GPU_MEMORY: u64 = 32 << 30;

/// Without `--host-memory`, a search's cache may take the CPU back end's memory divided by this.
const HOST_MEMORY_PER_CACHE: u64 = 4;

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

    /// Give a weighted count as an exact fraction, which takes longer
    #[arg(long)]
    exact: bool,

    /// Count a file that has fewer clauses than its header declares, although it may be cut short
    #[arg(long)]
    allow_missing_clauses: bool,

    #[command(flatten)]
    pub common: Common,
}

impl Count {
    pub fn run(self, mut invocation: Invocation) -> anyhow::Result<Status> {
        let Self { file, td, exact, allow_missing_clauses, common } = self;
        if file == Path::new("-") && td.as_ref() == Some(&file) {
            return Err(bad_input("the formula and `--td` cannot both be standard input"));
        }
        let planners = Planners::start(common.threads)?;
        let formula = invocation.source("formula", &file, MAX_BYTES, &common)?;
        let decomposition =
            td.map(|td| invocation.source("decomposition", &td, MAX_BYTES, &common)).transpose()?;
        let strictness =
            if allow_missing_clauses { Strictness::AllowMissingClauses } else { Strictness::Strict };
        let saved = invocation.checkpoint.as_ref().map(Plan::resume).transpose()?.flatten();
        let is_first_release = invocation.checkpoint.as_ref().map_or(Ok(false), is_of_first_release)?;

        let options = common.runtime_options(invocation.line.began())?;
        let ranks = invocation.cluster.as_ref().map(Cluster::size);
        let devices = ranks.unwrap_or(options.devices.len().max(1) as u32);
        let host_memory = host_memory_limit(&options)?;
        let planning = |backend, memory| {
            let mut planning = planning_options(planners.options(backend, memory), &options, devices);
            planning.exact = exact;
            planning.cache = options.host_memory.unwrap_or(host_memory / HOST_MEMORY_PER_CACHE);
            planning
        };
        let on_cpu = planning(Backend::Cpu, host_memory);
        // The plan is made while the device starts, so it goes by what the command line says of it.
        let expected = match options.backend.unwrap_or(if cfg!(feature = "cuda") {
            Backend::Cuda
        } else {
            Backend::Cpu
        }) {
            Backend::Cuda => planning(Backend::Cuda, options.memory.unwrap_or(ASSUMED_GPU_MEMORY)),
            backend => planning(backend, host_memory),
        };
        let preparation = Preparation::new(formula, decomposition, expected);
        let kind = preparation.kind();
        let prepare = planners.enter(move || match saved {
            _ if is_first_release => preparation.resume_first_release(saved),
            Some(plan) => Ok(preparation.follow(plan)),
            None => preparation.start(strictness),
        });
        let cpu_seconds = |planned: &Planned| {
            if planned.has_search() || !planned.fits(&on_cpu) {
                f64::INFINITY
            } else {
                planned.seconds(&on_cpu)
            }
        };
        let (mut session, mut planned) =
            Session::start_when_needed("count", &common, &mut invocation, prepare, cpu_seconds)?;

        if !planned.as_ref().is_some_and(|planned| planned.is_outdated()) {
            session.runtime.note(STRICT_NOTE, &true);
        }
        if planned.is_none() && invocation.checkpoint.is_none() && !invocation.lacks_input() {
            // The checkpoint that the session has just written lacks that note.
            session.runtime.save_notes()?;
        }

        // Only with a plan, since abandoned preparation still has the planners' threads.
        let (backend, memory) = (session.runtime.backend(), session.runtime.memory_limit());
        let actual = || planning(backend, memory);
        if let Some(replan) = planned.as_ref().and_then(|planned| planned.replan_for(&actual())) {
            planned = session.prepare(planners.enter(replan))?;
        }
        let mut answer = None;
        if let Some(planned) = &planned {
            planned.announce(&actual(), &invocation);
            let mut progress = SearchProgress::new(invocation.caller.is_none());
            answer = planned.plan().count_with(&mut session.runtime, &actual(), |now| progress.show(now))?;
        }
        if let Some(answer) = &answer {
            let Progress { decisions, conflicts, tables, .. } = answer.search;
            info!(answer.skipped, decisions, conflicts, tables, "counted");
        }

        let kind = planned.as_ref().map(|planned| planned.plan().kind()).or(kind.get().copied());
        let mut result = json!({
            "kind": kind.map(|kind| kind.to_string()),
            "count": answer.as_ref().map(|answer| answer.count.to_string()),
            "width": planned.map(|planned| planned.plan().estimate().width),
        });
        if let Some(fraction) = answer.as_ref().and_then(|answer| answer.fraction.as_ref()) {
            result["fraction"] = fraction.to_string().into();
        }
        let text = match (&answer, kind) {
            (Some(answer), _) => answer.to_string(),
            (None, Some(kind)) => format!("s UNKNOWN\nc s type {kind}\n"),
            (None, None) => "s UNKNOWN\n".to_owned(),
        };
        session.finish(Answer { complete: answer.is_some(), text, result })
    }
}

fn planning_options(mut planning: Options, options: &swingletree::Options, devices: u32) -> Options {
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
