//! Copies of the nodes at a task's deepest open branches.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Cells, Luggage, Task};

use super::env::HasEnv;
use super::group::TaskGroup;
use super::node::Quad;

/// A ring in which a new snapshot replaces the oldest. A branch whose snapshot was replaced is
/// reached by replaying the path from the root.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Snapshots {
    /// A heap block, from when the task first runs: room for one whole node, and then the ring.
    memory: Buffer<Quad>,
    /// Where the next one goes.
    next: u32,
    len: u32,
}

impl Snapshots {
    #[inline(always)]
    pub fn is_allocated(&self) -> bool {
        !self.memory.is_empty()
    }

    /// All lanes call it.
    #[inline(always)]
    pub fn allocate<P: HasEnv>(&mut self, task: &impl Task<P>) {
        self.memory = TaskGroup::of(task).on_first_lane(|| task.alloc(task.env().memory_quads()));
    }

    /// On the host, for a task that leaves its device: gives up the block. Another device may have a different
    /// [`Env::snapshots`](super::Env::snapshots).
    pub fn discard(&mut self, luggage: &mut impl Luggage) {
        luggage.carry(&mut self.memory);
        *self = Self::zeroed();
    }

    /// One lane calls it, once all have finished with the block.
    #[inline(always)]
    pub fn free<P: HasEnv>(&self, task: &impl Task<P>) {
        task.free(self.memory);
    }

    /// Where the node is while its task is paused, and always if it does not fit in the scratch.
    #[inline(always)]
    pub fn heap_node<'a, P: HasEnv>(&self, task: &'a impl Task<P>) -> Cells<'a, Quad> {
        task.cells(self.memory).slice(0..task.env().node_quads())
    }

    #[inline(always)]
    pub fn push<P: HasEnv>(&mut self, task: &impl Task<P>, node: Cells<'_, Quad>) {
        let (env, slot) = (task.env(), self.slot(task));
        TaskGroup::of(task).fill(slot, slot.len() as u32, |at| node.get(at));
        self.next = if self.next + 1 == env.snapshots { 0 } else { self.next + 1 };
        self.len = env.snapshots.min(self.len + 1);
    }

    /// Moves the newest to `node`. False if none is left.
    #[inline(always)]
    pub fn pop<P: HasEnv>(&mut self, task: &impl Task<P>, node: Cells<'_, Quad>) -> bool {
        if self.len == 0 {
            return false;
        }
        self.next = if self.next == 0 { task.env().snapshots } else { self.next } - 1;
        self.len -= 1;
        let slot = self.slot(task);
        TaskGroup::of(task).fill(node, slot.len() as u32, |at| slot.get(at));
        true
    }

    /// Forgets all but the newest `len`.
    #[inline(always)]
    pub fn keep(&mut self, len: u32) {
        self.len = self.len.min(len);
    }

    #[inline(always)]
    fn slot<'a, P: HasEnv>(&self, task: &'a impl Task<P>) -> Cells<'a, Quad> {
        let env = task.env();
        let start = env.node_quads() + self.next as usize * env.root.len();
        task.cells(self.memory).slice(start..start + env.root.len())
    }
}
