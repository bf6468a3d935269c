//! The path from the root to the current node, and which of its branches are still open.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Luggage, Procedure, Task};

use super::group::TaskGroup;
use crate::graph::branch::Branch;
use crate::graph::cells::Cells;
use crate::graph::decision::Decision;
use crate::graph::lanes::Lanes;
use crate::graph::space::Space;

/// One decision of a path.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Level {
    decision: Decision,
    /// The branch's [`cursor`](Branch::cursor) while it is open, and then [`CLOSED`].
    cursor: u32,
    /// The open level above this one, if there is any.
    open_above: u32,
}

const CLOSED: u32 = u32::MAX;

impl Level {
    #[inline(always)]
    pub fn closed(decision: Decision) -> Self {
        Self { decision, cursor: CLOSED, open_above: 0 }
    }

    #[inline(always)]
    pub fn decision(self) -> Decision {
        self.decision
    }

    #[inline(always)]
    pub fn is_open(self) -> bool {
        self.cursor != CLOSED
    }
}

/// The decisions that lead to the current node.
///
/// While the task makes a [run](super::portfolio), the levels of its subtree are *suspended*. Those of the run
/// follow them in the same block, and lead from the root by themselves.
///
/// Every lane has a copy, and all call its methods together. The first lane writes the levels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Path {
    /// A heap block that this path owns; empty until the first decision.
    levels: Buffer<Level>,
    len: u32,
    /// How many levels are open.
    open: u32,
    /// The last open level, if there is any.
    deepest: u32,
    /// No level before this one is open.
    floor: u32,
    /// The `len`, `open` and `deepest` of the suspended levels. All are 0 if there is no run.
    suspended: Suspended,
    padding: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Suspended {
    len: u32,
    open: u32,
    deepest: u32,
}

impl Path {
    /// Closed levels in an ordinary buffer. A task must [`adopt`](Self::adopt) them first.
    pub fn borrowed(levels: Buffer<Level>) -> Self {
        Self { levels, len: levels.len() as u32, ..Self::zeroed() }
    }

    /// Copies borrowed levels to the heap.
    #[inline(always)]
    pub fn adopt<P: Procedure>(&mut self, task: &impl Task<P>) {
        self.levels = self.copy(task, self.len);
    }

    #[inline(always)]
    pub fn depth(&self) -> u32 {
        self.len - self.suspended.len
    }

    /// The levels that lead to the current node.
    #[inline(always)]
    pub fn levels<'a, P: Procedure>(&self, task: &'a impl Task<P>) -> swingletree::Cells<'a, Level> {
        task.cells(self.levels).slice(self.suspended.len as usize..self.len as usize)
    }

    #[inline(always)]
    pub fn is_in_run(&self) -> bool {
        self.suspended.len != 0
    }

    /// Starts a run at the root. Some branch must be open, for the subtree to go on from.
    #[inline(always)]
    pub fn suspend(&mut self) {
        self.suspended = Suspended { len: self.len, open: self.open, deepest: self.deepest };
        self.open = 0;
    }

    /// Drops the levels of the run.
    #[inline(always)]
    pub fn resume(&mut self) {
        Suspended { len: self.len, open: self.open, deepest: self.deepest } = self.suspended;
        self.suspended = Suspended::zeroed();
    }

    /// Whether the subtree has a branch to donate. During a run it keeps its last one in any case.
    #[inline(always)]
    pub fn can_split(&self, keeps_last: bool) -> bool {
        if self.is_in_run() { self.suspended.open > 1 } else { self.open > u32::from(keeps_last) }
    }

    #[inline(always)]
    pub fn open_branches(&self) -> u32 {
        self.open
    }

    pub fn pack(&mut self, luggage: &mut impl Luggage) {
        luggage.carry(&mut self.levels);
    }

    /// Applies every decision, each on one of the lanes.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn replay<P: Procedure>(&self, task: &impl Task<P>, space: &mut Space<'_, impl Cells>) {
        let levels = task.cells(self.levels);
        for at in TaskGroup::of(task).strided(self.suspended.len, self.depth()) {
            levels.get(at as usize).decision.apply(space);
        }
    }

    /// Takes the first side of a branch.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn descend<P: Procedure>(&mut self, task: &impl Task<P>, branch: Branch) {
        if self.len as usize == self.levels.len() {
            let longer = self.copy(task, self.len);
            self.free(task);
            self.levels = longer;
        }
        let level = Level { decision: branch.decision, cursor: branch.cursor, open_above: self.deepest };
        self.write(task, self.len, level);
        (self.deepest, self.len, self.open) = (self.len, self.len + 1, self.open + 1);
    }

    /// Turns to the other side of the deepest open branch, which must exist. If the new decision implies the
    /// one above it, as `x >= 3` does `x >= 2`, it takes that one's place.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn backtrack<P: Procedure>(&mut self, task: &impl Task<P>) -> Branch {
        let (levels, at) = (task.cells(self.levels), self.deepest);
        task.sync();
        let (level, above) = (levels.get(at as usize), levels.get(at.saturating_sub(1) as usize));
        let decision = level.decision.opposite();
        let replaces_above =
            at > self.suspended.len && above.cursor == CLOSED && decision.implies(above.decision);
        self.len = at + u32::from(!replaces_above);
        (self.deepest, self.open) = (level.open_above, self.open - 1);
        task.sync();
        self.write(task, self.len - 1, Level::closed(decision));
        Branch { decision, cursor: level.cursor }
    }

    /// Closes the subtree's shallowest open branch, which must exist, and returns the path to its other side.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn split_off<P: Procedure>(&mut self, task: &impl Task<P>) -> Self {
        let levels = task.cells(self.levels);
        task.sync();
        while levels.get(self.floor as usize).cursor == CLOSED {
            self.floor += 1;
        }
        let (at, decision) = (self.floor, levels.get(self.floor as usize).decision);
        let other = Self { levels: self.copy(task, at), len: at + 1, floor: at, ..Self::zeroed() };
        other.write(task, at, Level::closed(decision.opposite()));
        self.write(task, at, Level::closed(decision));
        if self.is_in_run() {
            self.suspended.open -= 1;
        } else {
            self.open -= 1;
        }
        other
    }

    #[inline(always)]
    pub fn free<P: Procedure>(&self, task: &impl Task<P>) {
        if task.lane() == 0 {
            task.free(self.levels);
        }
    }

    #[inline(always)]
    fn write<P: Procedure>(&self, task: &impl Task<P>, at: u32, level: Level) {
        if task.lane() == 0 {
            task.cells(self.levels).set(at as usize, level);
        }
    }

    /// A new heap block with the first `len` levels, and room for more.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn copy<P: Procedure>(&self, task: &impl Task<P>, len: u32) -> Buffer<Level> {
        let (group, levels) = (TaskGroup::of(task), task.cells(self.levels));
        let copy = group.on_first_lane(|| task.alloc((len as usize + 32).next_power_of_two()));
        group.fill(task.cells(copy), len, |at| levels.get(at));
        copy
    }
}
