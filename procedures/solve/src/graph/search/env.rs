//! What the host gives to the tasks.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Graph, Input, Procedure, Task};

use super::node::Quad;
use crate::graph::array::Array;
use crate::graph::heuristics::Portfolio;
use crate::graph::index_check::IndexCheck;
use crate::graph::objective::Objective;
use crate::graph::program::{Bitset, Layout, Program, Propagator, Term, View, Watch};
use crate::graph::strategy::Phase;

/// The cells of [`Env::counts`]. Every task updates them atomically.
pub mod counts {
    /// The nodes so far, if there is a limit.
    pub const NODES: usize = 0;
    /// The solutions that have been sent.
    pub const SOLUTIONS: usize = 1;
    pub const LEN: usize = 2;
}

/// A job's environment: the arrays of a [`Program`], and how to search it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Env {
    pub propagators: Input<Propagator>,
    pub views: Input<View>,
    pub terms: Input<Term>,
    pub numbers: Input<i32>,
    pub bitsets: Input<Bitset>,
    pub watch_starts: Input<u32>,
    pub watches: Input<Watch>,
    pub scope_starts: Input<u32>,
    pub scopes: Input<u32>,
    pub phases: Input<Phase>,
    /// The root's state. Every snapshot is as long.
    pub root: Input<Quad>,
    /// For `dom_w_deg`. All tasks share them, so each learns from the failures of the others.
    pub weights: Buffer<i32>,
    pub counts: Buffer<u64>,
    /// One cell, which every task updates atomically: the subtrees that were donated on this device, less all
    /// that have finished on it.
    pub donations: Buffer<u64>,
    pub portfolio: Portfolio,
    /// The most nodes on each device, or `u64::MAX` for no limit.
    pub node_limit: u64,
    /// The heap has room for so many donated tasks, beside those that arrive from the host.
    pub most_donations: u64,
    /// What a task takes of the heap.
    pub task_bytes: u64,
    /// What to minimise, if `is_optimising`.
    pub objective: Objective,
    pub layout: Layout,
    /// How many snapshots a task keeps: at least one.
    pub snapshots: u32,
    /// The rounds of propagation after which a task asks whether to pause.
    pub rounds: u32,
    /// Where the first `dom_w_deg` phase starts in `views`. Failures in earlier phases leave the weights alone.
    pub weighted_from: u32,
    pub is_optimising: u32,
    /// Whether tasks measure their time.
    pub is_timed: u32,
    pub padding: u32,
}

/// A procedure whose job has an [`Env`].
pub trait HasEnv: Procedure<Graph: Graph<Env = Env>> {}

impl<P: Procedure<Graph: Graph<Env = Env>>> HasEnv for P {}

impl Env {
    #[inline(always)]
    pub fn program<'a, P: Procedure>(&self, task: &'a impl Task<P>, check: &'a IndexCheck) -> Program<'a> {
        Program {
            layout: self.layout,
            propagators: Array::new(task.read(self.propagators)),
            views: Array::new(task.read(self.views)),
            terms: Array::new(task.read(self.terms)),
            numbers: Array::new(task.read(self.numbers)),
            bitsets: Array::new(task.read(self.bitsets)),
            watch_starts: Array::new(task.read(self.watch_starts)),
            watches: Array::new(task.read(self.watches)),
            scope_starts: Array::new(task.read(self.scope_starts)),
            scopes: Array::new(task.read(self.scopes)),
            phases: task.read(self.phases),
            is_basic: false,
            check,
        }
    }

    /// Counts a new donation, unless the heap has no room for another task. One lane calls it.
    #[inline(always)]
    pub(super) fn reserve_donation<P: Procedure>(&self, task: &impl Task<P>) -> bool {
        // The count is below zero once tasks that were not donated have finished.
        let has_room = (task.cells(self.donations).fetch_add(0, 1) as i64) < self.most_donations as i64;
        if !has_room {
            self.release_donation(task);
        }
        has_room
    }

    #[inline(always)]
    pub(super) fn release_donation<P: Procedure>(&self, task: &impl Task<P>) {
        task.cells(self.donations).fetch_add(0, u64::MAX);
    }

    /// The length of a whole node.
    #[inline(always)]
    pub fn node_quads(&self) -> usize {
        self.layout.cells.div_ceil(4) as usize
    }

    /// Where the snapshots start in a task's heap block. Before them are a node, and the portfolio's memory.
    #[inline(always)]
    pub fn snapshots_start(&self) -> usize {
        self.node_quads() + self.portfolio.memory_quads as usize
    }

    /// The length of a task's heap block.
    #[inline(always)]
    pub fn memory_quads(&self) -> usize {
        self.snapshots_start() + self.snapshots as usize * self.root.len()
    }
}
