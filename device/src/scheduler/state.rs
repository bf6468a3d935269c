//! The scheduler's state in shared memory. It starts as zeros.
//!
//! Cells belong to one warp. Its first lane writes them between two warp syncs, unless a field
//! says otherwise.

use core::cell::Cell;
use core::sync::atomic::AtomicU64;

use super::exchange::Standing;
use crate::abi::Launch;

/// The start of a block's shared memory. A `StackLayout` for each procedure follows.
#[repr(C)]
pub struct BlockState {
    /// A copy that the slow paths and the panic handler can reach without an argument.
    pub launch: Launch,
    /// One bit for each warp that is in a team or has ended (low half), and for each that a team
    /// waits for (high half). Any warp of the block writes it, at block scope.
    pub claims: AtomicU64,
}

/// The start of a warp's part. A [`StackState`] for each procedure follows.
#[repr(C)]
pub struct WarpState {
    /// The team that wants this warp, or zero. Set with release by the warp that claimed this one,
    /// and cleared by this one. `compute-sanitizer`'s racecheck reports these atomic loads and stores,
    /// since it takes them for plain ones.
    pub summons: AtomicU64,
    /// The address of the task that this warp offers its team. Read by the team between barriers.
    pub offer: Cell<u64>,
    pub standing: Standing,
    pub tasks: Cell<u64>,
    pub hand_overs: Cell<u64>,
    pub spills: Cell<u64>,
    /// This worker's number in the grid, and in its block.
    pub worker: Cell<u32>,
    pub place: Cell<u32>,
    /// One more than the number of its report, or zero before its first task.
    pub report: Cell<u32>,
    /// The procedures that may run in the current phase.
    pub active: Cell<u32>,
    pub running: Cell<u32>,
    /// The clock at the last look round, the ticks until the next, and the clock at the last poll
    /// of the host.
    pub looked: Cell<u32>,
    pub patience: Cell<u32>,
    pub polled: Cell<u32>,
    /// How often it has looked round.
    pub looks: Cell<u32>,
    /// The clock when the running burst began.
    pub began: Cell<u32>,
    /// The station at which to look for idle workers next.
    pub station: Cell<u32>,
    /// Not zero if the launch may be ending. Any lane increments it.
    pub alarm: Cell<u32>,
    /// Lanes that have failed. Each increments it.
    pub dead: Cell<u32>,
    /// Free chunks, kept to spare the pool's lists.
    pub spares: Cell<u32>,
    pub spare: [Cell<u32>; 4],
}

/// One procedure's tasks in one worker: the newest in its stack, the others in chunks.
#[repr(C)]
pub struct StackState {
    /// How many slots are filled. While tasks run, any lane increments it to take a slot, so it
    /// may pass the capacity until the warp settles.
    pub top: Cell<u32>,
    pub chunks: Cell<u32>,
    /// The ends of the queue of chunks. By priority, `newest` is the root of their heap.
    pub oldest: Cell<u32>,
    pub newest: Cell<u32>,
    /// How long a step took in its last burst.
    pub step_ticks: Cell<u32>,
    /// By priority: how many slots are in order, and the best priority in any chunk.
    pub sorted: Cell<u32>,
    pub chunk_key: Cell<u32>,
}
