//! Copies of the nodes at a task's deepest open branches.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Cells, Task};

use super::crew::Crew;
use super::{Quad, Searcher};

/// A ring in which a new snapshot replaces the oldest. A branch that has lost its own is reached from
/// the root again.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Snapshots {
    /// In the heap, from when the task first runs: room for one whole node, and then the ring.
    pub memory: Buffer<Quad>,
    /// Where the next one goes.
    next: u32,
    len: u32,
}

impl Snapshots {
    /// Where the node is while its task is paused, and always if it does not fit in the scratch.
    #[inline(always)]
    pub fn home<'a, P: Searcher>(&self, task: &'a impl Task<P>) -> Cells<'a, Quad> {
        task.cells(self.memory).slice(0..task.env().node_quads())
    }

    #[inline(always)]
    pub fn push<P: Searcher>(&mut self, task: &impl Task<P>, node: Cells<'_, Quad>) {
        let (setting, slot) = (task.env(), self.slot(task));
        Crew(task).fill(slot, slot.len() as u32, |at| node.get(at));
        self.next = if self.next + 1 == setting.snapshots { 0 } else { self.next + 1 };
        self.len = setting.snapshots.min(self.len + 1);
    }

    /// Moves the newest to `node`. False if none is left.
    #[inline(always)]
    pub fn pop<P: Searcher>(&mut self, task: &impl Task<P>, node: Cells<'_, Quad>) -> bool {
        if self.len == 0 {
            return false;
        }
        self.next = if self.next == 0 { task.env().snapshots } else { self.next } - 1;
        self.len -= 1;
        let slot = self.slot(task);
        Crew(task).fill(node, slot.len() as u32, |at| slot.get(at));
        true
    }

    /// Forgets all but the newest `len`.
    #[inline(always)]
    pub fn keep(&mut self, len: u32) {
        self.len = self.len.min(len);
    }

    #[inline(always)]
    fn slot<'a, P: Searcher>(&self, task: &'a impl Task<P>) -> Cells<'a, Quad> {
        let setting = task.env();
        let start = setting.node_quads() + self.next as usize * setting.root.len();
        task.cells(self.memory).slice(start..start + setting.root.len())
    }
}
