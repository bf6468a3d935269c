//! Where a search starts, how far it goes, and why it ended.

use std::ops::Range;

use swingletree::Checkpoint;

use crate::graph::Tolerance;

/// What one job searches.
#[derive(Clone, Debug)]
pub enum Start<'a> {
    /// These steps of the sweep, or `0..1` if there is none.
    Steps(Range<u32>),
    /// What is left of the job in a checkpoint.
    Checkpoint(&'a Checkpoint),
}

/// How far a search goes. Start from the default, and set fields.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The width to which roots are narrowed.
    pub tolerance: Tolerance,
    /// Where the search stops.
    pub limits: Limits,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// Everything was searched.
    Complete,
    /// It found as much as [`Limits`] allow.
    Limit,
    /// The runtime was paused, or its deadline passed.
    Stopped,
}

/// Where a search stops, so that a curve of solutions cannot fill the memory. What has not been
/// searched by then is pending. A search may pass a limit by the tasks that were running, and in a problem
/// of one variable the first four roots do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most undecided boxes, counted before they are merged.
    pub undecided: u64,
    /// The most roots.
    pub roots: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { undecided: 100_000, roots: 1_000_000 }
    }
}

impl Limits {
    /// Whether a search that has found so much should stop.
    pub fn are_reached(&self, roots: u64, undecided: u64) -> bool {
        roots >= self.roots || undecided >= self.undecided
    }
}
