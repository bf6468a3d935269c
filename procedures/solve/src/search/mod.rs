//! Runs a [`Plan`] as a job.

mod budget;
mod pieces;
mod upload;

use std::ops::ControlFlow;

use swingletree::{Description, Error, Outcome, Runtime};
use tracing::info;

use self::budget::Budget;
use self::pieces::Assembler;
use self::upload::Upload;
use crate::graph::search::{ByTeam, ByWarp, Effort, Piece, Searcher, Setting, Subtree, WarpSearch};
use crate::{Ending, Plan, Statistics};

/// With larger nodes, too few warps fit in a multiprocessor, although a warp does more than its share
/// of a team.
const LARGEST_WARP_NODE: u32 = 32 << 10;
/// Larger nodes leave a multiprocessor so few teams that global memory is the faster place.
const LARGEST_TEAM_NODE: u32 = 96 << 10;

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
    /// Stop after so many nodes.
    pub node_limit: Option<u64>,
    /// For `indomain_random`.
    pub seed: u64,
    /// Measure how the workers spend their time, which costs a little of it.
    pub timed: bool,
    /// By default it follows from the size of a node.
    pub placement: Option<Placement>,
}

/// Searches a plan, and calls `found` with each solution while the search goes on, until that breaks or
/// fails. When optimising, a solution may be overtaken by a better one on its way.
///
/// # Errors
/// That of `found`, or that of the runtime.
pub fn search<E: From<Error>>(
    runtime: &mut Runtime,
    plan: &Plan,
    options: SearchOptions,
    mut found: impl FnMut(&[i32]) -> Result<ControlFlow<()>, E>,
) -> Result<(Ending, Statistics), E> {
    let mut failure = None;
    let result = search_until_break(runtime, plan, options, &mut |solution| {
        found(solution).unwrap_or_else(|error| {
            failure = Some(error);
            ControlFlow::Break(())
        })
    });
    failure.map_or_else(|| Ok(result?), Err)
}

/// Not generic, so that the graph is compiled here and not again in each caller.
fn search_until_break(
    runtime: &mut Runtime,
    plan: &Plan,
    options: SearchOptions,
    found: &mut dyn FnMut(&[i32]) -> ControlFlow<()>,
) -> swingletree::Result<(Ending, Statistics)> {
    let Some(root) = plan.root() else { return Ok((Ending::Exhausted, Statistics::default())) };
    let layout = plan.program().layout;
    let mut assembler = Assembler::new(layout.variables);
    let mut receive =
        |piece: Piece| assembler.add(&piece).map_or(ControlFlow::Continue(()), |solution| found(&solution));
    let mut upload = Upload::new(runtime);
    let setting = upload.setting(plan, root, options)?;
    let mut attempt = |placement| {
        let run = if placement == Placement::Warp { run::<ByWarp> } else { run::<ByTeam> };
        run(upload.runtime, setting, placement, options.seed, &mut receive)
    };
    match options.placement {
        Some(placement) => attempt(placement),
        None if layout.cells <= LARGEST_WARP_NODE / 4 => attempt(Placement::Warp),
        None if layout.cells > LARGEST_TEAM_NODE / 4 => attempt(Placement::Global),
        None => match attempt(Placement::Team) {
            Err(Error::ScratchTooLarge { .. }) => attempt(Placement::Global),
            result => result,
        },
    }
}

fn run<P: Searcher>(
    runtime: &mut Runtime,
    mut setting: Setting,
    placement: Placement,
    seed: u64,
    receive: &mut dyn FnMut(Piece) -> ControlFlow<()>,
) -> swingletree::Result<(Ending, Statistics)> {
    let budget = Budget::new(runtime, &setting, placement);
    (setting.snapshots, setting.most_gifts) = (budget.snapshots, budget.tasks - 1);
    info!(?placement, node_bytes = 16 * setting.node_quads(), ?budget);
    let outcome = runtime
        .job::<P::Graph>(setting)
        .scratch::<P>(if placement == Placement::Global { 0 } else { setting.node_quads() })
        .heap(budget.heap_bytes)
        .spawn::<P>([Subtree::root((seed ^ seed >> 32) as u32)])
        .on_output(receive)
        .run()?;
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

/// The layout of the graph for models whose nodes take a warp. See [`swingletree::describe`].
///
/// # Errors
/// If it does not fit GPUs of that compute capability.
pub fn describe(capability: u32) -> swingletree::Result<Description> {
    swingletree::describe::<WarpSearch>(capability)
}
