//! All that the scheduler needs from a machine. The GPU, the simulator and the CPU each implement it.

use core::cell::Cell;
use core::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use crate::abi::trace::TraceBuffer;
use crate::abi::{SHARD_WORKERS, Space};
use crate::api::{Lists, Procedure};
use crate::memory::Hooks;

/// Which threads an atomic operation is ordered against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Block,
    Device,
    /// The host too. Only for memory that the host maps.
    System,
}

/// An atomic read-modify-write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Add(u64),
    And(u64),
    Or(u64),
    Max(u64),
    Exchange { old: u64, new: u64 },
}

impl Update {
    /// What a cell that holds `value` holds afterwards.
    pub fn apply(self, value: u64) -> u64 {
        match self {
            Self::Add(operand) => value.wrapping_add(operand),
            Self::And(operand) => value & operand,
            Self::Or(operand) => value | operand,
            Self::Max(operand) => value.max(operand),
            Self::Exchange { old, new } if value == old => new,
            Self::Exchange { .. } => value,
        }
    }
}

/// What one thread does alone. The protocols between workers use nothing else.
pub trait Atomics: 'static {
    fn load(cell: &AtomicU64, order: Ordering, scope: Scope) -> u64;
    fn store(cell: &AtomicU64, value: u64, order: Ordering, scope: Scope);
    /// Returns the previous value.
    fn update(cell: &AtomicU64, update: Update, order: Ordering, scope: Scope) -> u64;
    /// Adds at device scope, and returns the previous value.
    fn add_u32(cell: &AtomicU32, value: u32, order: Ordering) -> u32;
    /// Subtracts one with acquire and release, and returns the previous value. At a value that `is_last`, no other
    /// thread uses the cell any more.
    #[inline(always)]
    fn count_down(cell: &AtomicU32, _is_last: impl Fn(u32) -> bool) -> u32 {
        Self::add_u32(cell, u32::MAX, Ordering::AcqRel)
    }
    /// A release fence at device scope.
    fn release();
    /// An acquire fence at device scope.
    fn acquire();
    /// Backs off in a polling loop that has gone round `attempt` times.
    fn sleep(attempt: u32);

    /// The workers that share a shard. With fewer, a small machine has several shards, as a GPU does.
    #[inline(always)]
    fn shard_workers() -> u32 {
        SHARD_WORKERS
    }
}

/// Calls `attempt` until it gives a value, and backs off in between.
#[inline(always)]
pub fn wait_for<A: Atomics, T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let mut attempts = 0u32;
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        A::sleep(attempts);
        attempts = attempts.saturating_add(1);
    }
}

/// Who asked for a collective operation. The simulator reports lanes that meet with different ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Scheduler,
    Sync,
    Ballot,
    Shuffle,
    Scan,
}

/// What the lanes of a warp do together. Every live lane in `mask` makes the same call.
pub trait Lanes: 'static {
    fn lane() -> u32;
    /// The votes of the lanes in `mask`. A lane that has exited votes false.
    fn ballot(mask: u32, vote: bool, purpose: Purpose) -> u32;
    /// Whether any of those votes is true.
    #[inline(always)]
    fn any(mask: u32, vote: bool, purpose: Purpose) -> bool {
        Self::ballot(mask, vote, purpose) & mask != 0
    }
    fn shuffle(mask: u32, value: u32, from: u32, purpose: Purpose) -> u32;
    /// A shuffle from the lane whose number differs from this one's in `bit`.
    #[inline(always)]
    fn swap(mask: u32, value: u32, bit: u32, purpose: Purpose) -> u32 {
        Self::shuffle(mask, value, Self::lane() ^ bit, purpose)
    }
    /// Orders the memory accesses of the lanes in `mask`.
    fn sync(mask: u32, purpose: Purpose);
    /// Waits for `warps` warps at the block's barrier `id`. Returns how many threads passed `vote`.
    fn barrier(id: u32, warps: u32, vote: bool, purpose: Purpose) -> u32;

    /// One bit for each lane below this one.
    #[inline(always)]
    fn below() -> u32 {
        (1 << Self::lane()) - 1
    }
}

/// A machine that runs the scheduler.
pub trait Hardware: Atomics + Lanes + Copy {
    /// The lanes of a worker: 32 for a warp, 1 for a CPU thread.
    const LANES: u32;
    /// The most batches between two readings of the clock.
    const STRIDE: u32;
    /// Only the simulator has them.
    const HOOKS: Option<Hooks> = None;
    /// The lanes that [`fork`](Self::fork) makes.
    type Fibers: Lanes;
    /// What names a block's shared memory. On the GPU it takes no register.
    type Shared: Copy;

    fn address(shared: Self::Shared) -> *mut u8;

    /// The 16 bytes at `offset` of a page table, if the machine has a copy that is quicker than the launch's.
    #[inline(always)]
    fn read_page_table(_space: Space, _offset: u32) -> Option<[u64; 2]> {
        None
    }

    /// Whether workers write their launch's trace. Where speed matters, it is a constant.
    fn traces(trace: &TraceBuffer) -> bool;

    /// On a one-lane machine, runs `body(thread)` on `threads` fibers, in warps of 32.
    fn fork(_threads: u32, _body: &dyn Fn(u32)) {
        unreachable!("only a one-lane machine forks")
    }

    /// Waits for all threads of a block of `warps` warps, and makes what they wrote visible. No team may exist yet.
    #[inline(always)]
    fn sync_block(warps: u32) {
        if Self::LANES > 1 {
            Self::barrier(0, warps, false, Purpose::Scheduler);
        }
    }

    /// Increments a counter that only this worker's lanes touch, and returns its previous value.
    fn increment(counter: &Cell<u32>) -> u32;
    /// The same, where few lanes at once are expected to.
    #[inline(always)]
    fn increment_alone(counter: &Cell<u32>) -> u32 {
        Self::increment(counter)
    }
    /// A wrapping clock that ticks about twice a nanosecond. Each worker may have its own.
    fn clock() -> u32;
    /// Nanoseconds on a clock that all workers share.
    fn nanos() -> u64;
    /// Ends this lane.
    fn exit() -> !;

    /// All lanes of the worker come to this call, the one numbered `PLACE` in the code that runs `P`. A
    /// machine may run faster for knowing that. It orders nothing.
    #[inline(always)]
    fn mark_converged<P: Procedure<Graph: Lists<P>>, const PLACE: u32>() {}

    /// All lanes of a task of `P` come to this call, just before its body. A machine may use it to skip the
    /// checks for missing lanes that cannot fail.
    #[inline(always)]
    fn mark_task<P: Procedure<Graph: Lists<P>>>() {}

    /// Returns `value`, which is the same for all lanes of a task in this warp. It serves the same end.
    #[inline(always)]
    fn uniform(value: u32) -> u32 {
        value
    }

    /// Returns `value`. The compiler cannot hoist what depends on the result out of a loop.
    #[inline(always)]
    fn opaque(value: u32) -> u32 {
        value
    }

    /// A relaxed addition at device scope, whose result is not waited for.
    #[inline(always)]
    fn add_unread(cell: &AtomicU64, value: u64) {
        cell.fetch_add(value, Ordering::Relaxed);
    }

    /// For the profiler: a wrapping count of what this lane has run itself, as opposed to waited for. On a GPU
    /// it counts instructions, and is valid only for a task's code after [`start_steps`](Self::start_steps).
    #[inline(always)]
    fn steps() -> u32 {
        0
    }

    /// Returns the count that [`steps`](Self::steps) goes on from.
    #[inline(always)]
    fn start_steps() -> u32 {
        Self::steps()
    }

    /// The profiler's track for this lane of the block `block`: on a GPU, its multiprocessor.
    #[inline(always)]
    fn track(block: u32) -> u32 {
        block
    }

    /// From all lanes: true only if `flag` is false in every lane. On a GPU, whether the compiler has
    /// proved that, since it does not fold a ballot of a constant itself.
    #[inline(always)]
    fn never(_flag: bool) -> bool {
        false
    }
}
