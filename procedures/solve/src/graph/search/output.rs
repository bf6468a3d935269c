//! What the tasks send to the host.

use bytemuck::{Pod, Zeroable};
use swingletree::{Graph, Procedure, Task, Totals};

use super::env::{Env, counts};
use super::group::TaskGroup;
use crate::graph::cells::Cells;
use crate::graph::lanes::Lanes;
use crate::graph::program::View;
use crate::graph::space::Space;

/// What the search has cost.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Counters {
    pub nodes: u64,
    pub failures: u64,
    pub propagations: u64,
    pub propagating_nanos: u64,
    /// All the time spent in tasks, propagation included.
    pub busy_nanos: u64,
    pub peak_depth: u64,
    /// The portfolio's runs.
    pub restarts: u64,
}

impl Totals for Counters {
    const EMPTY: Self = Self {
        nodes: 0,
        failures: 0,
        propagations: 0,
        propagating_nanos: 0,
        busy_nanos: 0,
        peak_depth: 0,
        restarts: 0,
    };

    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        Self {
            nodes: self.nodes + other.nodes,
            failures: self.failures + other.failures,
            propagations: self.propagations + other.propagations,
            propagating_nanos: self.propagating_nanos + other.propagating_nanos,
            busy_nanos: self.busy_nanos + other.busy_nanos,
            peak_depth: self.peak_depth.max(other.peak_depth),
            restarts: self.restarts + other.restarts,
        }
    }
}

/// Some values of a solution. A job's outputs have a fixed size, so a solution is sent as several.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct SolutionChunk {
    pub device: u32,
    /// Its solution's number on that device, which may wrap.
    pub solution: u32,
    /// The variable of the first value.
    pub first: u32,
    pub values: [i32; SolutionChunk::VALUES],
}

impl SolutionChunk {
    pub const VALUES: usize = 29;
}

/// Sends a node in which every variable is fixed. All lanes call it.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn send_solution<P>(task: &impl Task<P>, space: &Space<'_, impl Cells>)
where
    P: Procedure<Graph: Graph<Env = Env, Output = SolutionChunk>>,
{
    let (env, group) = (task.env(), TaskGroup::of(task));
    let variables = env.layout.variables;
    let solution = group.on_first_lane(|| task.cells(env.counts).fetch_add(counts::SOLUTIONS, 1) as u32);
    for chunk in group.strided(0, variables.div_ceil(SolutionChunk::VALUES as u32)) {
        let mut chunk = SolutionChunk {
            device: task.device(),
            solution,
            first: chunk * SolutionChunk::VALUES as u32,
            ..SolutionChunk::zeroed()
        };
        for (offset, value) in chunk.values.iter_mut().enumerate() {
            let variable = (chunk.first + offset as u32).min(variables - 1);
            *value = space.min(View::of(2 * variable)) as i32;
        }
        task.emit(chunk);
    }
}
