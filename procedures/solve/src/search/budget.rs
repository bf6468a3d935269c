//! How large a heap a search gets, and how its tasks share it.

use super::options::Placement;
use crate::graph::search::{Env, Level, Quad};

/// A task is given room for at least so many snapshots. In a balanced tree it seldom backtracks past more.
const SNAPSHOTS: u64 = 12;
/// More than twice the warps that the largest GPU runs of this kernel at once. Half are for tasks that come
/// from other devices. On the CPU, the part of the heap that no task touches costs nothing.
const TASKS: u64 = 8192;
/// For paths that are longer than planned: a variable may take a decision for each of its bits.
const SPARE_BYTES: u64 = 64 << 20;
const MOST_BYTES: u64 = 16 << 30;

#[derive(Debug)]
pub(super) struct Budget {
    pub heap_bytes: u64,
    /// For each task.
    pub task_bytes: u64,
    pub snapshots: u32,
    /// The most tasks at once. Where memory is short, workers stay idle.
    pub tasks: u64,
}

impl Budget {
    pub fn new(memory_limit: u64, env: &Env, placement: Placement) -> Self {
        let wanted = if placement == Placement::Warp { TASKS } else { TASKS / 4 };
        let room = (memory_limit / 2).min(MOST_BYTES);
        let spare = (room / 2).min(SPARE_BYTES);
        let bytes = |quads: usize| (quads * size_of::<Quad>()) as u64;
        let (node, snapshot) = (bytes(env.node_quads()), bytes(env.root.len()));
        // The heap's blocks are powers of two, so a task may as well fill its own.
        let mut block = (node + SNAPSHOTS * snapshot).next_power_of_two();
        while block > spare && block / 2 >= node + snapshot {
            block /= 2;
        }
        // A decision for each variable. Doubled, since the smaller blocks that a path has outgrown are never merged.
        let path = 2 * (u64::from(env.layout.variables) + 32).next_power_of_two() * size_of::<Level>() as u64;
        let tasks = ((room - spare) / (block + path)).clamp(1, wanted);
        Self {
            heap_bytes: tasks * (block + path) + spare,
            task_bytes: (block + path) + spare / tasks,
            snapshots: ((block - node) / snapshot) as u32,
            tasks,
        }
    }
}
