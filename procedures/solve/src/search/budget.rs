//! How large a heap a search gets, and how its tasks share it.

use swingletree::{Backend, Runtime};

use super::Placement;
use crate::graph::search::{Level, Quad, Setting};

/// A subtree of the usual, bushy kind seldom has open branches that are further up than this.
const SNAPSHOTS: u64 = 12;
/// More than the warps that the largest GPU runs of this kernel at once.
const GPU_WARPS: u64 = 8192;
const CPU_THREADS: u64 = 512;
/// For paths that are longer than planned: a variable may take a decision for each of its bits.
const SPARE_BYTES: u64 = 64 << 20;
const MOST_BYTES: u64 = 16 << 30;

#[derive(Debug)]
pub(super) struct Budget {
    pub heap_bytes: u64,
    /// For each task.
    pub snapshots: u32,
    /// The most tasks at once. Where memory is short, workers stay idle.
    pub tasks: u64,
}

impl Budget {
    pub fn new(runtime: &Runtime, setting: &Setting, placement: Placement) -> Self {
        let wanted = match (runtime.backend(), placement) {
            (Backend::Cuda, Placement::Warp) => GPU_WARPS,
            (Backend::Cuda, _) => GPU_WARPS / 4,
            _ => CPU_THREADS,
        };
        let room = (runtime.memory_limit() / 2).min(MOST_BYTES);
        let spare = (room / 2).min(SPARE_BYTES);
        let bytes = |quads: usize| (quads * size_of::<Quad>()) as u64;
        let (node, snapshot) = (bytes(setting.node_quads()), bytes(setting.root.len()));
        // The heap's blocks are powers of two, so a task may as well fill its own.
        let mut block = (node + SNAPSHOTS * snapshot).next_power_of_two();
        while block > spare && block / 2 >= node + snapshot {
            block /= 2;
        }
        // A decision for each variable, and the shorter copies that the path has outgrown.
        let path =
            2 * (u64::from(setting.layout.variables) + 32).next_power_of_two() * size_of::<Level>() as u64;
        let tasks = ((room - spare) / (block + path)).clamp(1, wanted);
        Self {
            heap_bytes: tasks * (block + path) + spare,
            snapshots: ((block - node) / snapshot) as u32,
            tasks,
        }
    }
}
