//! Runs a [`Plan`] as a job.

mod budget;
mod chunks;
mod migration;
mod options;
mod outcome;
mod portfolio;
mod upload;

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use swingletree::{AnyGraph, Checkpoint, Description, Error, Job, Outcome, Runtime};
use tracing::{Level as LogLevel, info};

use self::budget::Budget;
use self::chunks::Assembler;
use self::migration::OldSearch;
pub use self::options::{Placement, SearchOptions, Start};
pub use self::outcome::{Ending, Statistics};
use self::portfolio::PortfolioPlan;
use self::upload::upload;
use crate::compile::{Arrays, Plan};
use crate::graph::search::{
    BasicWarpSearch, ByBasicWarp, ByTeam, ByWarp, Counters, Env, Level, Searcher, Subtree, TeamSearch,
    WarpSearch,
};
use crate::solutions::Solutions;

/// In bytes. A warp does more work for its threads than a team, but with larger nodes too few warps fit in a
/// multiprocessor's shared memory.
const LARGEST_WARP_NODE: u32 = 32 << 10;
/// Larger nodes leave a multiprocessor so few teams that global memory is the faster place.
const LARGEST_TEAM_NODE: u32 = 48 << 10;
/// Up to this size the heap fits any GPU, so the search may begin on the CPU while the GPU starts up.
const LARGEST_HEAD_START_NODE: u32 = 8 << 10;

/// A checkpoint's note of its [`Setting`].
const SETTING_NOTE: &str = "solve.setting";
/// A checkpoint's note of [`Listener::to_save`].
pub(crate) const SOLUTIONS_NOTE: &str = "solve.record";

/// Takes a search's solutions.
pub(crate) trait Listener {
    type Error: From<Error>;

    fn found(&mut self, solution: &[i32]) -> Result<ControlFlow<()>, Self::Error>;

    /// Whether it stops at the first solution of a satisfaction problem. Only then may heuristics look for one, since
    /// they would repeat those of the complete search.
    fn wants_one(&self) -> bool {
        false
    }

    /// What a checkpoint must keep of the solutions so far. With `None`, the search writes no checkpoint.
    fn to_save(&self) -> Option<Solutions>;
}

impl<F: FnMut(&[i32]) -> Result<ControlFlow<()>, E>, E: From<Error>> Listener for F {
    type Error = E;

    fn found(&mut self, solution: &[i32]) -> Result<ControlFlow<()>, E> {
        self(solution)
    }

    fn to_save(&self) -> Option<Solutions> {
        None
    }
}

/// A [`Listener`] without its type, so that the graph is compiled once, here, and not again in each caller.
#[derive(Clone, Copy)]
struct Callbacks<'a> {
    found: &'a dyn Fn(&[i32]) -> ControlFlow<()>,
    to_save: &'a dyn Fn() -> Option<Solutions>,
    wants_one: bool,
}

/// The graph that searches. Checkpoints hold these variants, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Kernel {
    Warp,
    Team,
    BasicWarp,
}

/// What stays the same when a search is resumed. Checkpoints hold these fields, in this order.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Setting {
    kernel: Kernel,
    /// In a node.
    cells: u32,
    /// The nodes, failures and propagations before a [migration].
    earlier: [u64; 3],
}

/// Where a job's tasks come from.
#[derive(Clone, Copy)]
enum Source<'a> {
    Root(&'a Arrays),
    Checkpoint(&'a Checkpoint),
    Migration(&'a OldSearch),
}

/// Searches a plan, and calls `found` with each solution while the search goes on, until that breaks or
/// fails. When optimising, a solution may be overtaken by a better one on its way. Otherwise each is sent once, so
/// there is no portfolio.
///
/// It writes no checkpoint: [`Reporter::search`](crate::Reporter::search) does.
///
/// # Errors
/// That of `found`, or that of the runtime.
pub fn search<E: From<Error>>(
    runtime: &mut Runtime,
    plan: &Plan,
    options: SearchOptions,
    mut found: impl FnMut(&[i32]) -> Result<ControlFlow<()>, E>,
) -> Result<(Ending, Statistics), E> {
    search_with(&mut found, runtime, Start::Plan(plan), options)
}

pub(crate) fn search_with<L: Listener>(
    listener: &mut L,
    runtime: &mut Runtime,
    start: Start<'_>,
    options: SearchOptions,
) -> Result<(Ending, Statistics), L::Error> {
    let wants_one = listener.wants_one();
    let (listener, failure) = (RefCell::new(listener), Cell::new(None));
    let found = |solution: &[i32]| {
        listener.borrow_mut().found(solution).unwrap_or_else(|error| {
            failure.set(Some(error));
            ControlFlow::Break(())
        })
    };
    let callbacks = Callbacks { found: &found, to_save: &|| listener.borrow().to_save(), wants_one };
    let result = begin(callbacks, runtime, start, options);
    failure.into_inner().map_or_else(|| Ok(result?), Err)
}

/// Finds out where the tasks come from, and runs the job.
fn begin(
    callbacks: Callbacks<'_>,
    runtime: &mut Runtime,
    start: Start<'_>,
    options: SearchOptions,
) -> swingletree::Result<(Ending, Statistics)> {
    let old;
    let (source, setting) = match start {
        Start::Plan(plan) => {
            let Some(arrays) = plan.arrays() else { return Ok((Ending::Exhausted, Statistics::default())) };
            (Source::Root(arrays), Setting::new(arrays, options.placement))
        }
        Start::Checkpoint(checkpoint) => match checkpoint.note(SETTING_NOTE)? {
            Some(setting) => (Source::Checkpoint(checkpoint), setting),
            None => {
                old = OldSearch::read(checkpoint)?;
                if old.unread.iter().any(|solution| (callbacks.found)(solution).is_break()) {
                    return Ok((Ending::Stopped, Statistics::default()));
                }
                (
                    Source::Migration(&old),
                    Setting { earlier: old.counts, ..Setting::new(&old.arrays, options.placement) },
                )
            }
        },
    };
    runtime.note(SETTING_NOTE, &setting);
    let (ending, mut statistics) = place_and_run(callbacks, runtime, source, setting, options)?;
    statistics.nodes += setting.earlier[0];
    statistics.failures += setting.earlier[1];
    statistics.propagations += setting.earlier[2];
    Ok((ending, statistics))
}

impl Setting {
    fn new(arrays: &Arrays, placement: Option<Placement>) -> Self {
        let cells = arrays.layout.cells;
        let is_team =
            placement.map_or(cells > LARGEST_WARP_NODE / 4, |placement| placement != Placement::Warp);
        let is_basic = arrays.propagators.iter().all(|propagator| propagator.kind.is_basic());
        let kernel = if is_team {
            Kernel::Team
        } else if is_basic {
            Kernel::BasicWarp
        } else {
            Kernel::Warp
        };
        Self { kernel, cells, earlier: [0; 3] }
    }
}

/// Chooses the [`Placement`] by the size of a node, and runs the job.
fn place_and_run(
    callbacks: Callbacks<'_>,
    runtime: &mut Runtime,
    source: Source<'_>,
    Setting { kernel, cells, .. }: Setting,
    options: SearchOptions,
) -> swingletree::Result<(Ending, Statistics)> {
    // These cannot begin on the CPU and move: a large heap is sized by the device's memory, and the count
    // of nodes would stay behind.
    if cells > LARGEST_HEAD_START_NODE / 4 || options.node_limit.is_some() {
        runtime.wait_for_gpu()?;
    }
    let run = match kernel {
        Kernel::Warp => run::<ByWarp>,
        Kernel::Team => run::<ByTeam>,
        Kernel::BasicWarp => run::<ByBasicWarp>,
    };
    let mut attempt =
        |placement| runtime.scoped(|runtime| run(runtime, source, placement, options, callbacks));
    match options.placement {
        _ if kernel != Kernel::Team => attempt(Placement::Warp),
        Some(placement @ (Placement::Team | Placement::Global)) => attempt(placement),
        _ if cells > LARGEST_TEAM_NODE / 4 => attempt(Placement::Global),
        _ => match attempt(Placement::Team) {
            Err(Error::ScratchTooLarge { .. }) => attempt(Placement::Global),
            result => result,
        },
    }
}

/// A job with its first tasks, and the plan of its portfolio if it has a new one.
fn job<'r, P: Searcher>(
    runtime: &'r mut Runtime,
    source: Source<'_>,
    options: SearchOptions,
    wants_one: bool,
) -> swingletree::Result<(Job<'r, P::Graph>, Option<PortfolioPlan>)> {
    let seed = (options.seed ^ options.seed >> 32) as u32;
    Ok(match source {
        Source::Root(arrays) => {
            let mut env = upload(runtime, arrays)?;
            let portfolio =
                PortfolioPlan::new(arrays, options).filter(|_| arrays.objective.is_some() || wants_one);
            if let Some(portfolio) = &portfolio {
                env.portfolio = portfolio.upload(runtime, arrays)?;
            }
            let job = runtime.job(env).local(env.donations).local(env.portfolio.rows.states);
            (job.spawn::<P>([Subtree::root(seed)]), portfolio)
        }
        Source::Checkpoint(checkpoint) => (runtime.resume(checkpoint)?, None),
        Source::Migration(old) => {
            let env = upload(runtime, &old.arrays)?;
            let levels: Vec<_> = old.paths.iter().flatten().copied().map(Level::closed).collect();
            let (levels, mut end) = (runtime.buffer_from(&levels)?, 0);
            let subtrees = old.paths.iter().map(|path| {
                end += path.len();
                Subtree::below(levels.slice(end - path.len()..end), seed.wrapping_add(end as u32))
            });
            (runtime.job(env).local(env.donations).best(old.best).spawn::<P>(subtrees), None)
        }
    })
}

fn run<P: Searcher>(
    runtime: &mut Runtime,
    source: Source<'_>,
    placement: Placement,
    options: SearchOptions,
    callbacks: Callbacks<'_>,
) -> swingletree::Result<(Ending, Statistics)> {
    let (memory, devices) = (runtime.memory_limit(), runtime.devices().len() as u64);
    let is_saved = runtime.keeps_checkpoints() && (callbacks.to_save)().is_some();
    let (job, portfolio) = job::<P>(runtime, source, options, callbacks.wants_one)?;
    let budget = Budget::new(memory, &job.env(), placement);
    let env = Env {
        node_limit: options.node_limit.map_or(u64::MAX, |limit| limit.div_ceil(devices)),
        most_donations: budget.tasks / 2,
        task_bytes: budget.task_bytes,
        snapshots: budget.snapshots,
        is_timed: options.timed.into(),
        ..job.env()
    };
    info!(?placement, node_bytes = 16 * env.node_quads(), ?budget);
    let mut assembler = Assembler::new(env.layout.variables);
    let mut job = job
        .with_env(env)
        .per_device(env.weights)
        .per_device(env.counts)
        .per_device(env.portfolio.scores)
        .per_device(env.portfolio.status)
        .per_device(env.portfolio.pool)
        .per_device(env.portfolio.root_bounds)
        .scratch::<P>(if placement == Placement::Global { 0 } else { env.node_quads() })
        // Every worker may take its block at once, which is faster than the heap could grow.
        .heap(budget.tasks * budget.task_bytes)
        .on_output(move |chunk| {
            assembler.add(&chunk).map_or(ControlFlow::Continue(()), |solution| (callbacks.found)(&solution))
        });
    if is_saved {
        job = job.resumable().note(SOLUTIONS_NOTE, callbacks.to_save);
    }
    let outcome = job.run()?;
    if let Some(portfolio) = portfolio.filter(|_| tracing::enabled!(LogLevel::INFO)) {
        portfolio.log_improvements(&job.read(env.portfolio.scores)?);
    }
    Ok((if outcome.is_complete() { Ending::Exhausted } else { Ending::Stopped }, statistics::<P>(&outcome)))
}

fn statistics<P: Searcher>(outcome: &Outcome<P::Graph>) -> Statistics {
    let Counters { nodes, failures, propagations, propagating_nanos, busy_nanos, peak_depth, restarts } =
        outcome.totals;
    let mut statistics =
        Statistics { nodes, failures, restarts, propagations, peak_depth, ..Statistics::default() };
    statistics.solve_time = outcome.stats.run;
    if busy_nanos != 0 {
        statistics.propagation_time = outcome.stats.run.mul_f64(propagating_nanos as f64 / busy_nanos as f64);
        statistics.search_time = outcome.stats.run.saturating_sub(statistics.propagation_time);
        statistics.busy_workers = busy_nanos as f64 / outcome.stats.run.as_nanos() as f64;
    }
    statistics
}

/// The graphs that this crate runs, for [`Cluster::serve`](swingletree::Cluster::serve).
pub fn graphs() -> Vec<AnyGraph> {
    vec![AnyGraph::of::<WarpSearch>(), AnyGraph::of::<BasicWarpSearch>(), AnyGraph::of::<TeamSearch>()]
}

/// The layout of the graph for models whose nodes take a warp. See [`swingletree::describe`].
///
/// # Errors
/// If it does not fit GPUs of that compute capability.
pub fn describe(capability: u32) -> swingletree::Result<Description> {
    swingletree::describe::<WarpSearch>(capability)
}
