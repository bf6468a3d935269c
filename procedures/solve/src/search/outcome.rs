//! How a search ended, and what it cost.

use std::time::Duration;

/// Why a search ended.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Ending {
    /// Nothing was left to search.
    Exhausted,
    /// A limit, a signal or the reporter stopped it.
    Stopped,
}

/// The figures of a search.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Statistics {
    /// Nodes propagated.
    pub nodes: u64,
    /// Nodes that failed.
    pub failures: u64,
    /// Heuristic searches that the portfolio began.
    pub restarts: u64,
    /// Runs of a propagator.
    pub propagations: u64,
    /// The most decisions on a path.
    pub peak_depth: u64,
    /// From the start of the process to that of the search.
    pub init_time: Duration,
    /// From the start of the search to its end.
    pub solve_time: Duration,
    /// The part of `solve_time` that went to propagating, by its share of the workers' time.
    pub propagation_time: Duration,
    /// The rest of `solve_time`: branching, backtracking and handing work over.
    pub search_time: Duration,
    /// How many warps, teams or threads had a task, on average.
    pub busy_workers: f64,
}
