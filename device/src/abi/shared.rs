//! The scheduler's state in a block's shared memory. It starts as zeros.
//!
//! Cells belong to one warp. Its first lane writes them between two warp syncs, unless a field
//! says otherwise.

use core::cell::Cell;
use core::sync::atomic::AtomicU64;

use super::launch::Launch;
use super::layout::StackLayout;

/// The start of a block's shared memory. A `StackLayout` for each procedure follows, and then the job's tables.
#[repr(C)]
pub struct BlockState {
    /// A copy that the slow paths and the panic handler can reach without an argument.
    pub launch: Launch,
    /// One bit for each warp that is in a team or has ended (low half), and for each that a team
    /// has reserved (high half). Any warp of the block writes it, at block scope.
    pub claims: AtomicU64,
}

impl BlockState {
    pub const fn tables_offset(procedures: usize) -> u32 {
        (size_of::<Self>() + procedures * size_of::<StackLayout>()).next_multiple_of(16) as u32
    }
}

/// One worker's part in termination detection.
#[derive(Default)]
#[repr(C)]
pub struct Credits {
    /// The phases that had ended in this launch when it last had a credit.
    pub phase: Cell<u64>,
    pub count: Cell<u32>,
    /// Not zero while it is counted as holding tasks for a later phase.
    pub is_holder: Cell<u32>,
}

/// What a worker of a profiled launch remembers between its *marks*, at which it reads the clock and records what
/// it has done since the last.
#[repr(C)]
pub struct Marks {
    /// A copy of the origin of time, and the nanoseconds from that to the last mark.
    pub origin: Cell<u64>,
    pub last: Cell<u64>,
    /// The last mark's bucket of time, and how far into that it is.
    pub place: Cell<[u32; 2]>,
    pub track: Cell<u32>,
}

/// The start of a warp's part. A [`StackState`] for each procedure follows.
#[repr(C)]
pub struct WarpState {
    /// The team that has claimed this warp, or zero. Set with release by the warp that formed the team,
    /// and cleared by this one. `compute-sanitizer`'s racecheck reports these atomic loads and stores,
    /// since it takes them for plain ones.
    pub team_request: AtomicU64,
    /// The address of the task that this warp offers its team. Read by the team between barriers.
    pub offer: Cell<u64>,
    pub credits: Credits,
    pub marks: Marks,
    /// The counters that its `Report` gives the host.
    pub tasks: Cell<u64>,
    pub hand_overs: Cell<u64>,
    pub spills: Cell<u64>,
    /// Not zero while its idle bit is set, or a donation is on its way to it.
    pub is_asking: Cell<u32>,
    /// This worker's number in the grid, and in its block.
    pub worker: Cell<u32>,
    pub index: Cell<u32>,
    /// One more than the number of its report, or zero before its first task.
    pub report: Cell<u32>,
    /// One bit for each procedure that may run in the current phase.
    pub active: Cell<u32>,
    /// The procedure of its last time slice, or `NO_PROCEDURE` while it is idle.
    pub running: Cell<u32>,
    /// The clock at its last poll, the ticks until the next, and the clock when the host was last due.
    pub polled_at: Cell<u32>,
    pub poll_interval: Cell<u32>,
    pub host_polled_at: Cell<u32>,
    /// How often it has polled.
    pub polls: Cell<u32>,
    /// The clock when the running time slice began.
    pub slice_began: Cell<u32>,
    /// The shard in which its next poll looks for idle workers.
    pub next_shard: Cell<u32>,
    /// How often its lanes have asked for the launch to end. Any lane increments it.
    pub stop_requests: Cell<u32>,
    /// Each lane increments it as it exits after a failure.
    pub exited_lanes: Cell<u32>,
    /// Free chunks, kept so that most spills need no atomic in global memory.
    pub cached_chunks: Cell<u32>,
    pub chunk_cache: [Cell<u32>; 4],
    /// The chunk that lists each lane's spare chunks, or zero.
    pub spares: Cell<u32>,
    /// With buckets: the device's lowest, as this worker last read it, and what it has announced of its own.
    pub lowest_bucket: Cell<u32>,
    pub announced: Cell<u32>,
}

/// One procedure's tasks in one worker: the newest in its stack, the others in chunks.
#[repr(C)]
pub struct StackState {
    /// How many slots are filled. While tasks run, any lane increments it to take a slot, so it
    /// may pass the capacity until the overflow logs are replayed.
    pub top: Cell<u32>,
    pub chunks: Cell<u32>,
    /// The ends of the queue of chunks. By priority, `newest` is the root of their heap.
    pub oldest: Cell<u32>,
    pub newest: Cell<u32>,
    /// How long a batch took in its last time slice.
    pub batch_ticks: Cell<u32>,
    /// By priority: how many slots are in order, and the best priority in any chunk. With buckets: how many slots
    /// are known to be due, and the lowest deferred bucket.
    pub sorted: Cell<u32>,
    pub chunk_key: Cell<u32>,
    /// With buckets: one bit for each list of deferred tasks that has some, and the chunks of all.
    pub lists: Cell<u32>,
    pub deferred_chunks: Cell<u32>,
    /// The backlog that the profiler last recorded, wrapping.
    pub recorded_depth: Cell<u32>,
}
