//! Counts the ways to place N queens on an N by N board so that none attacks another.
//!
//! ```
//! use swingletree::{Backend, Options, Runtime};
//! use swingletree_queens::{Problem, Size};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut runtime = Runtime::with(Options::on(Backend::Cpu))?;
//! assert_eq!(Problem::new(Size::new(8)?).count(&mut runtime)?.solutions, 92);
//! # Ok(())
//! # }
//! ```

mod edges;
mod graph;

use std::fmt;
use std::ops::ControlFlow;

use swingletree::{AnyGraph, Checkpoint, Description, Job, Runtime};

use crate::graph::{Board, Branch, Extend, Listing, Partial, Place, Queens, Search};

/// The side of a board: 1 to 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(u32);

/// A board's side was out of range.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("a board has 1 to 32 rows, not {0}")]
pub struct BadSize(u32);

impl Size {
    /// # Errors
    /// Unless `side` is from 1 to 32.
    pub fn new(side: u32) -> Result<Self, BadSize> {
        if (1..=32).contains(&side) { Ok(Self(side)) } else { Err(BadSize(side)) }
    }
}

/// The boards that a count starts from.
pub struct Problem {
    search: Search,
    starts: Vec<(Board, u32)>,
}

/// The result of a count.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Count {
    /// The solutions found.
    pub solutions: u128,
    /// The queens placed, for a [plain](Problem::plain) count.
    pub nodes: Option<u64>,
    /// False if the runtime stopped the search early.
    pub complete: bool,
}

impl Problem {
    /// A count that uses all eight symmetries of the board.
    pub fn new(Size(side): Size) -> Self {
        // Below the four edge queens, three rows of tasks give every lane of a GPU many boards.
        Self { search: Search::new(side.saturating_sub(7), false), starts: edges::classes(side) }
    }

    /// A count that visits every node of the search tree.
    pub fn plain(Size(side): Size) -> Self {
        Self { search: Search::new(side.saturating_sub(6), true), starts: vec![(Board::empty(side), 1)] }
    }

    /// Runs the count.
    ///
    /// # Errors
    /// If the runtime fails.
    pub fn count(&self, runtime: &mut Runtime) -> swingletree::Result<Count> {
        let open: Vec<_> = self.starts.iter().filter(|(board, _)| !board.is_full()).collect();
        let share = 1.0 / open.len() as f64;
        let branches = open.iter().map(|(board, weight)| Branch::whole(*board, *weight, share));
        let job =
            runtime.job::<Queens>(self.search).spawn::<Place>(branches.filter(|branch| branch.untried != 0));
        self.finish(job.resumable())
    }

    /// Goes on with a count of this problem that a checkpoint holds.
    ///
    /// # Errors
    /// If it holds no count, or the runtime fails.
    pub fn resume(&self, runtime: &mut Runtime, checkpoint: &Checkpoint) -> swingletree::Result<Count> {
        self.finish(runtime.resume(checkpoint)?)
    }

    fn finish(&self, job: Job<'_, Queens>) -> swingletree::Result<Count> {
        let outcome = job.estimate(|counts| counts.done).run()?;
        let full = self.starts.iter().filter(|(board, _)| board.is_full());
        Ok(Count {
            solutions: outcome.totals.solutions + full.map(|(_, weight)| u128::from(*weight)).sum::<u128>(),
            nodes: (self.search.plain != 0).then_some(outcome.totals.nodes),
            complete: outcome.is_complete(),
        })
    }
}

/// One solution. It prints as a board.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Solution(Vec<u8>);

impl Solution {
    /// The column of each row's queen, from 0.
    pub fn columns(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Solution {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|queen| {
            let squares: Vec<_> = (0..self.0.len())
                .map(|column| if column == usize::from(*queen) { "Q" } else { "." })
                .collect();
            writeln!(out, "{}", squares.join(" "))
        })
    }
}

/// The first `most` solutions that are found, sorted. There are fewer if the board has fewer, or
/// the runtime stops the search.
///
/// # Errors
/// If the runtime fails.
pub fn solutions(runtime: &mut Runtime, Size(side): Size, most: usize) -> swingletree::Result<Vec<Solution>> {
    let (board, mut found) = (Board::empty(side), Vec::new());
    let start = (most != 0).then_some(Partial { board, queens: [0; 32], untried: board.free().into() });
    let keep = |queens: [u8; 32]| {
        found.push(Solution(queens[..side as usize].to_vec()));
        if found.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    runtime.job::<Listing>(()).spawn::<Extend>(start).on_output(keep).run()?;
    found.sort();
    Ok(found)
}

/// The graphs that this crate runs, for [`Cluster::serve`](swingletree::Cluster::serve).
pub fn graphs() -> Vec<AnyGraph> {
    vec![AnyGraph::of::<Queens>(), AnyGraph::of::<Listing>()]
}

/// The layout of the counting graph. See [`swingletree::describe`].
///
/// # Errors
/// If it does not fit GPUs of that compute capability.
pub fn describe(capability: u32) -> swingletree::Result<Description> {
    swingletree::describe::<Queens>(capability)
}
