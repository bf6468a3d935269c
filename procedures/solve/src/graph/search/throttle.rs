//! Runs the optional propagators only while they deduce enough to be worth their time.

use bytemuck::{Pod, Zeroable};

/// A deduction saves a node or more, which is worth about so many runs that deduce nothing.
const MISSES_PER_GAIN: u32 = 24;
/// At this count the optional propagators are switched off.
const MOST_MISSES: u32 = 64;
/// They then still run at one node in so many, in case this part of the tree is different.
const NODES_PER_RETRY: u32 = 32;

/// The nodes at which they deduced nothing, less [`MISSES_PER_GAIN`] for each at which they did. A donated
/// subtree starts with its donor's count.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Throttle(u32);

impl Throttle {
    /// Whether to run them at a task's node with this number.
    #[inline(always)]
    pub fn allows(self, node: u32) -> bool {
        self.0 < MOST_MISSES || node.is_multiple_of(NODES_PER_RETRY)
    }

    #[inline(always)]
    pub fn note_gain(&mut self) {
        self.0 = self.0.saturating_sub(MISSES_PER_GAIN);
    }

    #[inline(always)]
    pub fn note_miss(&mut self) {
        self.0 = MOST_MISSES.min(self.0 + 1);
    }
}
