//! Heuristic searches beside the complete one.
//!
//! A *run* is a depth-first search from the root that may backtrack only so often. Every task makes runs for a
//! share of its time, in the same loop that searches its subtree. So the portfolio needs no workers of its own,
//! adds no second copy of the propagators to the kernel, and ends with the last subtree.
//!
//! | module | job |
//! |---|---|
//! | [`clock`] | when a task makes runs |
//! | [`bandit`] | which of the [options](crate::graph::heuristics) a run takes, by what each has lately gained |
//! | [`pool`] | the solutions that local runs start from, or partial assignments |
//! | [`neighbourhood`] | which variables a local run may change |
//! | [`conflicts`], [`nogoods`] | what a task remembers of its failures |
//! | [`local`] | violation-driven local search, whose assignment guides a run |
//! | [`setup`], [`run`] | put those together |
//!
//! # Why it is exact
//!
//! Runs send solutions as a subtree does, and take nothing out of any subtree. They *prove* something only if they
//! are not local: such a run assumes no more than that the objective beats the best so far. What it refutes has no
//! better solution, so its nogoods and root bounds hold for all tasks, and if it exhausts its tree the job is over.
//! Everything else that tasks share only steers them, and may be read while it is being written.

mod bandit;
mod clock;
mod conflicts;
mod local;
mod memory;
mod neighbourhood;
mod nogoods;
mod pool;
mod run;
mod setup;

use swingletree::Task;

pub use self::clock::Clock;
pub use self::local::state_quads;
pub use self::memory::memory_quads;
pub use self::pool::{ISLANDS, pool_cells};
pub use self::run::{Run, Step};
use super::env::HasEnv;
use super::group::TaskGroup;
use crate::graph::cells::Cells;
use crate::graph::lanes::Lanes;
use crate::graph::program::View;
use crate::graph::space::Space;

/// The job's best value once a run has exhausted its tree. It is below every objective, and reaches other devices
/// and checkpoints as any best value does.
const SETTLED: i64 = i64::MIN + 2;

/// Whether some run has shown that nothing is left to find.
#[inline(always)]
pub fn is_settled<P: HasEnv>(task: &impl Task<P>) -> bool {
    task.any(task.lane() == 0 && task.best() == SETTLED)
}

/// Narrows a copy of the root by the bounds that runs have proved.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn apply_root_bounds<P: HasEnv>(task: &impl Task<P>, space: &mut Space<'_, impl Cells>) {
    let bounds = task.cells(task.env().portfolio.root_bounds);
    for slot in TaskGroup::of(task).strided(0, bounds.len() as u32) {
        space.at_least(space.checked(View::of(slot)), bounds.load(slot as usize).into());
    }
}

/// Shares the bounds of a node that assumes nothing, and says whether any was new.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn publish_root_bounds<P: HasEnv>(task: &impl Task<P>, space: &Space<'_, impl Cells>) -> bool {
    let (bounds, mut is_new) = (task.cells(task.env().portfolio.root_bounds), false);
    for slot in TaskGroup::of(task).strided(0, bounds.len() as u32) {
        let least = space.min(space.checked(View::of(slot))) as i32;
        is_new |= least > bounds.load(slot as usize) && least > bounds.fetch_max(slot as usize, least);
    }
    task.any(is_new)
}
