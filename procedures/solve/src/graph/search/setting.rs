//! What passes between the host and the tasks.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Input, Task, Totals};

use super::{Quad, Searcher};
use crate::graph::{Holes, Layout, Phase, Program, Propagator, Term, View, Watch};

/// The cells of [`Setting::tally`]. Every task updates them atomically.
pub mod tally {
    /// The nodes so far, if there is a limit.
    pub const NODES: usize = 0;
    /// The solutions that have been sent.
    pub const SOLUTIONS: usize = 1;
    pub const LEN: usize = 2;
}

/// A job's environment: the arrays of a [`Program`], and how to search it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Setting {
    pub propagators: Input<Propagator>,
    pub views: Input<View>,
    pub terms: Input<Term>,
    pub numbers: Input<i32>,
    pub holes: Input<Holes>,
    pub watch_starts: Input<u32>,
    pub watches: Input<Watch>,
    pub scope_starts: Input<u32>,
    pub scopes: Input<u32>,
    pub phases: Input<Phase>,
    /// The root's state. Every snapshot is as long.
    pub root: Input<Quad>,
    /// For `dom_w_deg`. All tasks share them, so each learns from the failures of the others.
    pub weights: Buffer<i32>,
    pub tally: Buffer<u64>,
    /// One cell: the subtrees that have been handed over on this device, less those that have been finished.
    pub gifts: Buffer<u64>,
    /// For each device, or `u64::MAX` for none.
    pub node_limit: u64,
    /// The heap has room for so many tasks, beside those that the host gives.
    pub most_gifts: u64,
    /// What a task takes of the heap.
    pub task_bytes: u64,
    /// What to minimise, if `is_optimising`.
    pub objective: View,
    pub layout: Layout,
    /// How many snapshots a task keeps: at least one.
    pub snapshots: u32,
    /// The rounds of propagation after which a task looks for a pause.
    pub rounds: u32,
    /// The first cursor of a phase that uses the weights. Failures before it are not counted in them.
    pub weighted_from: u32,
    pub is_optimising: u32,
    /// Whether [`Effort`] is to have times.
    pub is_timed: u32,
}

impl Setting {
    #[inline(always)]
    pub fn program<'a, P: Searcher>(&self, task: &'a impl Task<P>) -> Program<'a> {
        Program {
            layout: self.layout,
            propagators: task.read(self.propagators).into(),
            views: task.read(self.views).into(),
            terms: task.read(self.terms).into(),
            numbers: task.read(self.numbers).into(),
            holes: task.read(self.holes).into(),
            watch_starts: task.read(self.watch_starts).into(),
            watches: task.read(self.watches).into(),
            scope_starts: task.read(self.scope_starts).into(),
            scopes: task.read(self.scopes).into(),
            phases: task.read(self.phases),
        }
    }

    /// The length of a whole node.
    #[inline(always)]
    pub fn node_quads(&self) -> usize {
        self.layout.cells.div_ceil(4) as usize
    }

    /// The length of a task's memory: a node, and then its snapshots.
    #[inline(always)]
    pub fn memory_quads(&self) -> usize {
        self.node_quads() + self.snapshots as usize * self.root.len()
    }
}

/// What the search has cost.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Effort {
    pub nodes: u64,
    pub failures: u64,
    pub propagations: u64,
    pub propagating_nanos: u64,
    /// In tasks, propagating or not.
    pub busy_nanos: u64,
    pub peak_depth: u64,
}

impl Totals for Effort {
    const EMPTY: Self =
        Self { nodes: 0, failures: 0, propagations: 0, propagating_nanos: 0, busy_nanos: 0, peak_depth: 0 };

    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        Self {
            nodes: self.nodes + other.nodes,
            failures: self.failures + other.failures,
            propagations: self.propagations + other.propagations,
            propagating_nanos: self.propagating_nanos + other.propagating_nanos,
            busy_nanos: self.busy_nanos + other.busy_nanos,
            peak_depth: self.peak_depth.max(other.peak_depth),
        }
    }
}

/// A part of a solution. Outputs have one size, and solutions have not.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Piece {
    pub device: u32,
    /// Its solution's number on that device, which may wrap.
    pub solution: u32,
    /// The variable of the first value.
    pub first: u32,
    pub values: [i32; Piece::VALUES],
}

impl Piece {
    pub const VALUES: usize = 29;
}
