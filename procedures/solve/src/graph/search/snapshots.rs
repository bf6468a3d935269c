//! Copies of the nodes at a task's deepest open branches.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Cells, Luggage, Task};

use super::env::HasEnv;
use super::group::TaskGroup;
use super::node::Quad;

/// What [`Snapshots::restore`] has put in the node.
#[derive(Clone, Copy, PartialEq)]
pub enum Restored {
    /// The node at the branch.
    Parent,
    /// A node further up the path.
    Ancestor,
    Nothing,
}

/// A ring in which a new snapshot replaces the oldest. A branch without one is reached by replaying the path, on
/// the nearest snapshot above it or on the root.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Snapshots {
    /// A heap block, from when the task first runs: room for one whole node, the portfolio's memory, and the ring.
    memory: Buffer<Quad>,
    /// Where the next one goes.
    next: u32,
    len: u32,
    /// For the deepest open branches, from the lowest bit up: whether one was taken there.
    taken: u64,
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
    pub fn portfolio_memory<'a, P: HasEnv>(&self, task: &'a impl Task<P>) -> Cells<'a, Quad> {
        task.cells(self.memory).slice(task.env().node_quads()..task.env().snapshots_start())
    }

    /// Takes one for a new branch.
    #[inline(always)]
    pub fn push<P: HasEnv>(&mut self, task: &impl Task<P>, node: Cells<'_, Quad>) {
        let (env, slot) = (task.env(), self.slot(task, self.next));
        TaskGroup::of(task).fill(slot, slot.len() as u32, |at| node.get(at));
        self.next = if self.next + 1 == env.snapshots { 0 } else { self.next + 1 };
        self.taken = self.taken << 1 | 1;
        self.len = env.snapshots.min(self.len + 1).min(self.taken.count_ones());
    }

    /// Takes none for a new branch.
    #[inline(always)]
    pub fn skip(&mut self) {
        self.taken <<= 1;
        self.len = self.len.min(self.taken.count_ones());
    }

    /// For going back to the deepest open branch: copies the newest to `node`, and drops it if it is that branch's.
    #[inline(always)]
    pub fn restore<P: HasEnv>(&mut self, task: &impl Task<P>, node: Cells<'_, Quad>) -> Restored {
        let is_parent = self.taken & 1 == 1;
        self.taken >>= 1;
        if self.len == 0 {
            return Restored::Nothing;
        }
        let newest = if self.next == 0 { task.env().snapshots } else { self.next } - 1;
        let slot = self.slot(task, newest);
        TaskGroup::of(task).fill(node, slot.len() as u32, |at| slot.get(at));
        if !is_parent {
            return Restored::Ancestor;
        }
        (self.next, self.len) = (newest, self.len - 1);
        Restored::Parent
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        (self.len, self.taken) = (0, 0);
    }

    #[inline(always)]
    fn slot<'a, P: HasEnv>(&self, task: &'a impl Task<P>, place: u32) -> Cells<'a, Quad> {
        let env = task.env();
        let start = env.snapshots_start() + place as usize * env.root.len();
        task.cells(self.memory).slice(start..start + env.root.len())
    }
}
