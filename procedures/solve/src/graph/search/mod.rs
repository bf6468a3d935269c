//! The procedures. A task is a subtree, which a warp or a team searches depth first.
//!
//! A task starts from a path of decisions, which it applies to the root all at once. Each branch that
//! it leaves open gets a snapshot of the node, so that backtracking is one copy. When a worker is idle,
//! the task closes its shallowest open branch, the largest as far as anyone knows, and hands over the
//! path to it. The first task alone therefore fills the machine, at a rate that doubles with each gift.
//! A task that moves to another device takes just its path along.

mod crew;
mod node;
mod patience;
mod setting;
mod snapshots;
mod trail;
mod walk;

use swingletree::{Graph, Lists, Luggage, Procedure, Task, Threads, graph};

pub use self::node::Quad;
pub use self::setting::{Effort, Piece, Setting, tally};
pub use self::trail::Level;
pub use self::walk::Subtree;

/// What the two procedures have in common.
pub trait Searcher:
    Procedure<
        Payload = Subtree,
        Scratch = [Quad],
        Graph: Graph<Env = Setting, Totals = Effort, Output = Piece> + Lists<Self>,
    >
{
    /// Whether the node may be too large for the scratch.
    const MAY_USE_HEAP: bool;
}

/// Searches with a warp, and keeps the node in its scratch.
pub struct ByWarp;

impl Searcher for ByWarp {
    const MAY_USE_HEAP: bool = false;
}

impl Procedure for ByWarp {
    type Graph = WarpSearch;
    type Payload = Subtree;
    type Scratch = [Quad];
    const THREADS: Threads = Threads::preferably(32);
    const SELF_CONTAINED: bool = true;

    #[inline(always)]
    fn run(subtree: Subtree, task: &impl Task<Self>) {
        subtree.search(task);
    }

    fn pack(subtree: &mut Subtree, setting: &Setting, luggage: &mut impl Luggage) {
        subtree.pack(setting, luggage);
    }
}

/// Searches with a team. It keeps the node in its scratch if the job gives it any, or else in the heap.
pub struct ByTeam;

impl Searcher for ByTeam {
    const MAY_USE_HEAP: bool = true;
}

impl Procedure for ByTeam {
    type Graph = TeamSearch;
    type Payload = Subtree;
    type Scratch = [Quad];
    const THREADS: Threads = Threads::preferably(128);
    const SELF_CONTAINED: bool = true;

    #[inline(always)]
    fn run(subtree: Subtree, task: &impl Task<Self>) {
        subtree.search(task);
    }

    fn pack(subtree: &mut Subtree, setting: &Setting, luggage: &mut impl Luggage) {
        subtree.pack(setting, luggage);
    }
}

// With these registers a multiprocessor holds 24 warps, which hide each other's waits for instructions.
graph! { pub WarpSearch { version: 1, env: Setting, totals: Effort, output: Piece, procedures: [ByWarp], registers: 80 } }
graph! { pub TeamSearch { version: 1, env: Setting, totals: Effort, output: Piece, procedures: [ByTeam], registers: 80 } }
