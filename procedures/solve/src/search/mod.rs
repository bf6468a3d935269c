//! Runs a [`Plan`] as a job.

mod budget;
mod pieces;
mod upload;

use std::cell::RefCell;
use std::ops::ControlFlow;

use swingletree::{AnyGraph, Checkpoint, Description, Error, Outcome, Runtime};
use tracing::info;

use self::budget::Budget;
use self::pieces::Assembler;
use self::upload::upload;
use crate::graph::search::{ByTeam, ByWarp, Effort, Searcher, Setting, Subtree, TeamSearch, WarpSearch};
use crate::report::Record;
use crate::{Ending, Plan, Statistics};

/// With larger nodes, too few warps fit in a multiprocessor, although a warp does more than its share
/// of a team.
const LARGEST_WARP_NODE: u32 = 32 << 10;
/// Larger nodes leave a multiprocessor so few teams that global memory is the faster place.
const LARGEST_TEAM_NODE: u32 = 96 << 10;
/// Up to this size, the heap fits any GPU.
const LARGEST_HEAD_START_NODE: u32 = 8 << 10;

/// Who works on a search node, and where it is kept. On the CPU it is one thread in every case.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub enum Placement {
    /// A warp, in shared memory.
    Warp,
    /// A team of warps, in shared memory.
    Team,
    /// A team of warps, in global memory.
    Global,
}

/// How to search.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SearchOptions {
    /// Stop after so many nodes. Several devices get equal shares of them.
    pub node_limit: Option<u64>,
    /// For `indomain_random`.
    pub seed: u64,
    /// Measure how the workers spend their time, which costs a little of it.
    pub timed: bool,
    /// By default it follows from the size of a node.
    pub placement: Option<Placement>,
}

/// Where a search begins.
#[derive(Clone, Copy, Debug)]
pub enum Start<'a> {
    /// At the root of a plan.
    Plan(&'a Plan),
    /// Where an earlier search was saved.
    Checkpoint(&'a Checkpoint),
}

/// Takes a search's solutions.
pub(crate) trait Listener {
    fn found(&self, solution: &[i32]) -> ControlFlow<()>;

    /// What a checkpoint must keep of them. Without it, the search writes none.
    fn record(&self) -> Option<Record> {
        None
    }
}

/// The notes of a checkpoint, besides the listener's: whether a team takes a node, and the nodes' layout.
const SHAPE: &str = "solve.shape";
pub(crate) const RECORD: &str = "solve.record";

/// Searches a plan, and calls `found` with each solution while the search goes on, until that breaks or
/// fails. When optimising, a solution may be overtaken by a better one on its way.
///
/// It writes no checkpoint: [`Reporter::search`](crate::Reporter::search) does.
///
/// # Errors
/// That of `found`, or that of the runtime.
pub fn search<E: From<Error>>(
    runtime: &mut Runtime,
    plan: &Plan,
    options: SearchOptions,
    found: impl FnMut(&[i32]) -> Result<ControlFlow<()>, E>,
) -> Result<(Ending, Statistics), E> {
    struct Callback<F, E>(RefCell<(F, Option<E>)>);

    impl<F: FnMut(&[i32]) -> Result<ControlFlow<()>, E>, E> Listener for Callback<F, E> {
        fn found(&self, solution: &[i32]) -> ControlFlow<()> {
            let (found, failure) = &mut *self.0.borrow_mut();
            found(solution).map_err(|error| *failure = Some(error)).unwrap_or(ControlFlow::Break(()))
        }
    }

    let callback = Callback(RefCell::new((found, None)));
    let result = search_for(&callback, runtime, Start::Plan(plan), options);
    callback.0.into_inner().1.map_or_else(|| Ok(result?), Err)
}

/// Not generic, so that the graph is compiled here and not again in each caller.
pub(crate) fn search_for(
    listener: &dyn Listener,
    runtime: &mut Runtime,
    start: Start<'_>,
    options: SearchOptions,
) -> swingletree::Result<(Ending, Statistics)> {
    let (is_team, cells) = match start {
        Start::Plan(plan) => {
            let (cells, by_warp) = (plan.program().layout.cells, Some(Placement::Warp));
            (options.placement.map_or(cells > LARGEST_WARP_NODE / 4, |_| options.placement != by_warp), cells)
        }
        Start::Checkpoint(checkpoint) => checkpoint.required_note(SHAPE)?,
    };
    runtime.note(SHAPE, &(is_team, cells));
    // The heap's size depends on the device's memory, and the count of nodes stays on the device.
    if cells > LARGEST_HEAD_START_NODE / 4 || options.node_limit.is_some() {
        runtime.wait_for_gpu()?;
    }
    let mut attempt = |placement| {
        let run = if placement == Placement::Warp { run::<ByWarp> } else { run::<ByTeam> };
        runtime.scoped(|runtime| run(runtime, start, placement, options, listener))
    };
    match options.placement {
        _ if !is_team => attempt(Placement::Warp),
        Some(placement @ (Placement::Team | Placement::Global)) => attempt(placement),
        _ if cells > LARGEST_TEAM_NODE / 4 => attempt(Placement::Global),
        _ => match attempt(Placement::Team) {
            Err(Error::ScratchTooLarge { .. }) => attempt(Placement::Global),
            result => result,
        },
    }
}

fn run<P: Searcher>(
    runtime: &mut Runtime,
    start: Start<'_>,
    placement: Placement,
    options: SearchOptions,
    listener: &dyn Listener,
) -> swingletree::Result<(Ending, Statistics)> {
    let (memory, devices) = (runtime.memory_limit(), runtime.devices().len() as u64);
    let is_saved = runtime.keeps_checkpoints() && listener.record().is_some();
    let job = match start {
        Start::Plan(plan) => {
            let Some(root) = plan.root() else { return Ok((Ending::Exhausted, Statistics::default())) };
            let (setting, seed) = (upload(runtime, plan, root)?, (options.seed ^ options.seed >> 32) as u32);
            runtime.job::<P::Graph>(setting).local(setting.gifts).spawn::<P>([Subtree::root(seed)])
        }
        Start::Checkpoint(checkpoint) => runtime.resume(checkpoint)?,
    };
    let budget = Budget::new(memory, &job.env(), placement);
    let setting = Setting {
        node_limit: options.node_limit.map_or(u64::MAX, |limit| limit.div_ceil(devices)),
        most_gifts: budget.tasks / 2,
        task_bytes: budget.task_bytes,
        snapshots: budget.snapshots,
        is_timed: options.timed.into(),
        ..job.env()
    };
    info!(?placement, node_bytes = 16 * setting.node_quads(), ?budget);
    let mut assembler = Assembler::new(setting.layout.variables);
    let mut job = job
        .with_env(setting)
        .scratch::<P>(if placement == Placement::Global { 0 } else { setting.node_quads() })
        .heap(budget.heap_bytes)
        .on_output(move |piece| {
            assembler.add(&piece).map_or(ControlFlow::Continue(()), |solution| listener.found(&solution))
        });
    if is_saved {
        job = job.resumable().note(RECORD, || listener.record());
    }
    let outcome = job.run()?;
    Ok((if outcome.is_complete() { Ending::Exhausted } else { Ending::Stopped }, statistics::<P>(&outcome)))
}

fn statistics<P: Searcher>(outcome: &Outcome<P::Graph>) -> Statistics {
    let Effort { nodes, failures, propagations, propagating_nanos, busy_nanos, peak_depth } = outcome.totals;
    let mut statistics = Statistics { nodes, failures, propagations, peak_depth, ..Statistics::default() };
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
    vec![AnyGraph::of::<WarpSearch>(), AnyGraph::of::<TeamSearch>()]
}

/// The layout of the graph for models whose nodes take a warp. See [`swingletree::describe`].
///
/// # Errors
/// If it does not fit GPUs of that compute capability.
pub fn describe(capability: u32) -> swingletree::Result<Description> {
    swingletree::describe::<WarpSearch>(capability)
}
