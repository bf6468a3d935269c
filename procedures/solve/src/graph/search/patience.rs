//! Whether the optional propagators are worth their time.

use bytemuck::{Pod, Zeroable};

/// A deduction saves a node or more, which pays for about so many fruitless tries.
const TRIES_PER_GAIN: u32 = 24;
/// With so many tries unpaid for, the optional propagators rest.
const MOST_OWED: u32 = 64;
/// They then run at one node in so many, in case the tree has changed.
const NODES_PER_TRY: u32 = 32;

/// The fruitless tries that no gain has made up for. A subtree inherits them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Patience(u32);

impl Patience {
    /// Whether to try them at a task's node with this number.
    #[inline(always)]
    pub fn allows(self, node: u32) -> bool {
        self.0 < MOST_OWED || node.is_multiple_of(NODES_PER_TRY)
    }

    #[inline(always)]
    pub fn note_gain(&mut self) {
        self.0 = self.0.saturating_sub(TRIES_PER_GAIN);
    }

    #[inline(always)]
    pub fn note_miss(&mut self) {
        self.0 = MOST_OWED.min(self.0 + 1);
    }
}
