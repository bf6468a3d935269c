//! What a caller can choose about a search.

use swingletree::Checkpoint;

use crate::compile::Plan;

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
    /// Search only as the model's annotations say, without the portfolio.
    pub follows_annotations: bool,
    /// The portfolio gets at least this share of the time, from the start. It is cut to below 1.
    pub least_portfolio_share: f32,
    /// For every random choice.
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
