//! How many tasks a search may have at once, and how much of the heap each takes.

use super::options::Placement;
use crate::graph::search::{Env, Level, Quad};

/// A task is given room for at least so many snapshots. In a balanced tree it seldom backtracks past more.
const SNAPSHOTS: u64 = 12;
/// More than twice the warps that the largest GPU runs of this kernel at once. Half are for tasks that come
/// from other devices. On the CPU, the part of the heap that no task touches costs nothing.
const TASKS: u64 = 8192;
/// A task whose snapshots would take more has fewer.
const LARGEST_BLOCK: u64 = 64 << 20;
const MOST_BYTES: u64 = 16 << 30;

#[derive(Debug)]
pub(super) struct Budget {
    pub task_bytes: u64,
    pub snapshots: u32,
    /// The most tasks at once. Where memory is short, workers stay idle.
    pub tasks: u64,
}

impl Budget {
    pub fn new(memory_limit: u64, env: &Env, placement: Placement) -> Self {
        let wanted = if placement == Placement::Warp { TASKS } else { TASKS / 4 };
        let room = (memory_limit / 2).min(MOST_BYTES);
        let bytes = |quads: usize| (quads * size_of::<Quad>()) as u64;
        let (node, snapshot) = (bytes(env.snapshots_start()), bytes(env.root.len()));
        // The heap's blocks are powers of two, so a task may as well fill its own.
        let mut block = (node + SNAPSHOTS * snapshot).next_power_of_two();
        while block > LARGEST_BLOCK.min(room / 2) && block / 2 >= node + snapshot {
            block /= 2;
        }
        // A decision for each variable. If paths are longer, the heap grows.
        let path = (u64::from(env.layout.variables) + 32).next_power_of_two() * size_of::<Level>() as u64;
        let (task_bytes, snapshots) = (block + path, ((block - node) / snapshot) as u32);
        Self { task_bytes, snapshots, tasks: (room / task_bytes).clamp(1, wanted) }
    }
}
