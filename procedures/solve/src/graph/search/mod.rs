//! The procedures. A task is a subtree, which a warp or a team searches depth first.
//!
//! A task starts from a path of decisions, which it applies to the root all at once. A branch is *open* while
//! its second side is still to be searched. Each open branch gets a snapshot of the node, so that backtracking
//! is one copy.
//!
//! When a worker is idle, the task *donates* its shallowest open branch, which is likely the largest: it makes a
//! new task from the path to that branch. Every busy task does so, so their number doubles until the machine
//! is full. A task that moves to another device, or into a checkpoint, takes just its path along.
//!
//! For a share of its time, each task leaves its subtree and makes the heuristic runs of the [`portfolio`].

mod env;
mod group;
mod node;
mod output;
mod path;
pub mod portfolio;
mod snapshots;
mod subtree;
mod throttle;

use swingletree::{Luggage, Procedure, Task, Threads, graph};

pub use self::env::{Env, counts};
pub use self::node::Quad;
pub use self::output::{Counters, SolutionChunk};
pub use self::path::Level;
pub use self::subtree::{Searcher, Subtree};

/// Declares a graph of one procedure, which searches subtrees.
macro_rules! searcher {
    ($(#[$about:meta])* $name:ident in $graph:ident { threads: $threads:literal, is_basic: $is_basic:literal }) => {
        $(#[$about])*
        pub struct $name;

        impl Searcher for $name {
            const IS_FOR_LARGE_NODES: bool = $threads > 32;
            const IS_BASIC: bool = $is_basic;
        }

        impl Procedure for $name {
            type Graph = $graph;
            type Payload = Subtree;
            type Scratch = [Quad];
            const THREADS: Threads = Threads::preferably($threads);
            const SELF_CONTAINED: bool = true;

            #[inline(always)]
            fn run(subtree: Subtree, task: &impl Task<Self>) {
                subtree.search(task);
            }

            fn pack(subtree: &mut Subtree, env: &Env, luggage: &mut impl Luggage) {
                subtree.pack(env, luggage);
            }
        }

        // At 80 registers a multiprocessor holds 24 warps, so that some run while others wait for instructions.
        graph! { pub $graph { version: 3, env: Env, totals: Counters, output: SolutionChunk, procedures: [$name], registers: 80 } }
    };
}

searcher! {
    /// Searches with a warp, and keeps the node in its scratch.
    ByWarp in WarpSearch { threads: 32, is_basic: false }
}

searcher! {
    /// The same, for a program that has only the commonest propagators. Its loop is shorter, and spills less.
    ByBasicWarp in BasicWarpSearch { threads: 32, is_basic: true }
}

searcher! {
    /// Searches with a team. It keeps the node in its scratch if the job gives it any, or else in the heap.
    ByTeam in TeamSearch { threads: 128, is_basic: false }
}
