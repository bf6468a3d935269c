//! Where children go when their stack fills in the middle of a batch.
//!
//! Spilling takes all lanes, and a spawn comes from divergent code. So the lane logs the child in chunks of
//! its own, and after the batch the lanes replay their logs together. The pool cannot grow meanwhile, so once it
//! is nearly full, logs are *evicted* to the host instead.

use core::sync::atomic::Ordering::Release;

use super::copy::move_slots;
use super::stack::Stack;
use crate::abi::{ChunkHeader, EVICTED_CHUNKS, Fault, cause, log_entry_words};
use crate::hardware::Scope::System;
use crate::hardware::{Hardware, Purpose};
use crate::scheduler::alloc::{chunks, spares};
use crate::scheduler::mem::Words;
use crate::scheduler::sync::{Warp, link};

/// The end of a lane's log: its last chunk, and the words used in that. A chunk's header
/// holds the same two numbers for the chunk before.
#[derive(Clone, Copy, Default)]
pub struct OverflowLog {
    chunk: u32,
    used: u32,
}

#[inline(always)]
fn entry_words<H: Hardware>(warp: Warp<'_, H>, id: u32) -> u32 {
    log_entry_words(warp.stack_layout(id).slot_words)
}

impl OverflowLog {
    /// From any lane: adds an entry for a task of the procedure `id`.
    ///
    /// If the job has ended, the result may be empty. The lane must not exit here: the
    /// builder would then add a vote to every batch of a procedure that spawns in a loop.
    #[inline(never)]
    #[cold]
    pub fn extended<H: Hardware>(mut self, warp: Warp<'_, H>, id: u32) -> Self {
        let words = entry_words(warp, id);
        let is_full =
            (self.used + words) * 4 + size_of::<ChunkHeader>() as u32 > warp.launch().block.chunk_bytes;
        if is_full && chunks::are_scarce(warp) && self.evict_last(warp) {
            self.used = 0;
        } else if is_full || self.chunk == 0 {
            let has_ended = || warp.stop_signal().causes() & cause::FINAL != 0;
            // On the host an exit costs nothing, and ends a task that would spawn for ever. It counts as a failure.
            if cfg!(not(target_arch = "nvptx64")) && warp.stop_signal().causes() & cause::FAILED != 0 {
                warp.exit_lane();
            }
            let allocate = || if has_ended() { None } else { chunks::try_allocate(warp) };
            let Some(chunk) = spares::take(warp).or_else(allocate) else {
                if !has_ended() {
                    warp.record_failure(Fault::PoolFull, || {});
                }
                // This waits for nobody. But unless a callee has a warp barrier, `ptxas` ignores the
                // `mark_converged` after the call, and guards each vote of the batch loop.
                H::sync(1 << H::lane(), Purpose::Scheduler);
                return Self::default();
            };
            let header = warp.chunk(chunk).0;
            header.count.set(0);
            header.older.set(self.chunk);
            header.newer.set(self.used);
            self = Self { chunk, used: 0 };
        }
        self.used += words;
        warp.chunk(self.chunk).1.set(self.used - 1, id);
        self
    }

    /// Copies the last chunk to the host. False if the job was cancelled or failed first.
    #[inline(never)]
    #[cold]
    fn evict_last<H: Hardware>(self, warp: Warp<'_, H>) -> bool {
        let (ring, read) = (&warp.control().evictions, &warp.link().evictions_read);
        let Some(number) = link::reserve(warp, ring, read, EVICTED_CHUNKS as u64) else { return false };
        let ((stamp, (header, to)), from) = (warp.evicted_chunk(number), warp.chunk(self.chunk).1);
        (0..self.used / 4).for_each(|quad| to.at(4 * quad).write_quad(from.at(4 * quad).read_quad()));
        header.count.set(self.used);
        H::store(stamp, number + 1, Release, System);
        true
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.chunk == 0
    }

    /// The slot of the last entry, which is for the procedure `id`.
    #[inline(always)]
    pub fn last_slot<H: Hardware>(self, warp: Warp<'_, H>, id: u32) -> Words {
        warp.chunk(self.chunk).1.at(self.used - entry_words(warp, id))
    }

    #[inline(always)]
    fn last_id<H: Hardware>(self, warp: Warp<'_, H>) -> Option<u32> {
        (self.chunk != 0).then(|| warp.chunk(self.chunk).1.get(self.used - 1))
    }

    #[inline(always)]
    fn shortened<H: Hardware>(mut self, warp: Warp<'_, H>, id: u32) -> Self {
        self.used -= entry_words(warp, id);
        if self.used == 0 { self.without_last(warp) } else { self }
    }

    #[inline(always)]
    fn without_last<H: Hardware>(self, warp: Warp<'_, H>) -> Self {
        let header = warp.chunk(self.chunk).0;
        let before = Self { chunk: header.older.get(), used: header.newer.get() };
        spares::keep(warp, self.chunk);
        before
    }
}

/// From all lanes, after a batch: moves the logged tasks to their stacks, whose counts had passed their capacities.
#[inline(never)]
pub fn replay<H: Hardware>(warp: Warp<'_, H>, mut log: OverflowLog) {
    warp.on_first_lane(|| {
        for stack in Stack::all(warp) {
            stack.state().top.set(stack.top().min(stack.layout().capacity));
        }
    });
    loop {
        let mine = log.last_id(warp);
        let logging = warp.ballot(mine.is_some());
        if logging == 0 {
            return;
        }
        spares::prepare(warp);
        let id = warp.shuffle(mine.unwrap_or(0), logging.trailing_zeros());
        let (stack, adding) = (Stack::of(warp, id), warp.ballot(mine == Some(id)));
        let layout = stack.layout();
        if stack.top() + adding.count_ones() > layout.capacity && stack.top() != 0 {
            if warp.any(chunks::are_scarce(warp)) {
                while !log.is_empty() && log.evict_last(warp) {
                    log = log.without_last(warp);
                }
                return warp.sync();
            }
            stack.spill();
        }
        let (top, rank) = (stack.top(), warp.rank(adding));
        let moves = mine == Some(id) && top + rank < layout.capacity;
        move_slots(warp, moves.then(|| (log.last_slot(warp, id), stack.slot(top + rank))), layout.slot_words);
        if moves {
            log = log.shortened(warp, id);
        }
        stack.set_top((top + adding.count_ones()).min(layout.capacity));
    }
}

/// From all lanes: spills every stack that is past its high-water mark, except that of the procedure `next`,
/// which is about to be drained.
#[inline(never)]
pub fn make_room<H: Hardware>(warp: Warp<'_, H>, next: u32) {
    for stack in Stack::all(warp).filter(|stack| stack.id() != next) {
        let layout = stack.layout();
        // Tasks for a later phase gain nothing from staying.
        let is_deferred = warp.state().active.get() >> stack.id() & 1 == 0;
        let most = if is_deferred && stack.top() >= layout.high_water {
            layout.per_chunk
        } else {
            layout.high_water
        };
        while stack.top() >= most {
            stack.spill();
        }
    }
}

/// From all lanes, for a pause: moves all of a worker's tasks to the pool, where the host finds them.
#[inline(never)]
pub fn spill_all<H: Hardware>(warp: Warp<'_, H>) {
    for stack in Stack::all(warp) {
        while stack.top() != 0 {
            stack.spill();
        }
    }
}
