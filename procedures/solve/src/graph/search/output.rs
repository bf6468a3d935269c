//! What the tasks send to the host.

use bytemuck::{Pod, Zeroable};
use swingletree::Totals;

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
