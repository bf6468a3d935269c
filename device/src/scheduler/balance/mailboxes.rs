//! How a chunk of tasks passes from a busy worker to an idle one. One lane of a worker runs it.
//!
//! A worker that wants work sets its idle bit in its shard. A donor clears the bit, which makes the empty
//! mailbox its own, and posts a chunk there. A worker that wants to stop waiting clears its own bit; if that
//! was already done, a donation is on its way, and it waits for that. Nobody else waits, so a stalled worker
//! delays only the tasks that it holds.

use core::cell::Cell;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::termination::TerminationDetector;
use crate::abi::{Shard, cause};
use crate::hardware::Scope::Device;
use crate::hardware::{Atomics, Hardware, Update, wait_for};
use crate::scheduler::sync::Warp;

/// Why a worker stopped waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wake {
    /// This chunk is its own now.
    Chunk(u32),
    /// The phase has changed.
    Phase,
    Interrupted,
    Stop,
}

pub struct Mailboxes<'a, A> {
    termination: TerminationDetector<'a, A>,
    shards: &'a [Shard],
    own_shard: &'a Shard,
    /// For each worker a chunk, or zero. Written with release by whoever cleared the worker's idle bit, and
    /// cleared by the worker.
    boxes: &'a [AtomicU64],
    worker: u32,
    is_asking: &'a Cell<u32>,
}

impl<'a, H: Hardware> Mailboxes<'a, H> {
    #[inline(always)]
    pub fn of(warp: Warp<'a, H>) -> Self {
        let (state, termination) = (warp.state(), TerminationDetector::of(warp));
        Self::new(
            termination,
            warp.shards(),
            warp.own_shard(),
            warp.mailboxes(),
            state.worker.get(),
            &state.is_asking,
        )
    }

    /// Like [`claim`](Self::claim), for up to `most` of a shard's `idle` workers.
    #[inline(always)]
    pub fn claim_some(&self, shard: u32, idle: u64, most: u32) -> u64 {
        // Donors start at different bits, so that they seldom want the same worker.
        let start = self.worker.wrapping_mul(23).wrapping_add(H::lane()) % u64::BITS;
        let mut unwanted = idle.rotate_right(start);
        for _ in 0..most {
            unwanted &= unwanted.wrapping_sub(1);
        }
        self.claim(shard, idle & !unwanted.rotate_left(start))
    }
}

impl<'a, A: Atomics> Mailboxes<'a, A> {
    #[inline(always)]
    pub fn new(
        termination: TerminationDetector<'a, A>,
        shards: &'a [Shard],
        own_shard: &'a Shard,
        boxes: &'a [AtomicU64],
        worker: u32,
        is_asking: &'a Cell<u32>,
    ) -> Self {
        Self { termination, shards, own_shard, boxes, worker, is_asking }
    }

    #[inline(always)]
    fn own_bit(&self) -> u64 {
        1 << (self.worker % A::shard_workers())
    }

    /// Lets other workers post a donation, until one is [`collect`](Self::collect)ed or this worker
    /// [`withdraw`](Self::withdraw)s.
    #[inline(always)]
    pub fn ask(&self) {
        if self.is_asking.replace(1) == 0 {
            A::update(&self.own_shard.idle, Update::Or(self.own_bit()), Release, Device);
        }
    }

    /// The donation that has arrived, if one has.
    #[inline(always)]
    pub fn collect(&self) -> Option<u32> {
        let mailbox = self.boxes.get(self.worker as usize)?;
        if A::load(mailbox, Relaxed, Device) == 0 {
            return None;
        }
        let chunk = A::load(mailbox, Acquire, Device);
        A::store(mailbox, 0, Relaxed, Device);
        self.is_asking.set(0);
        self.termination.receive(1);
        Some(chunk as u32)
    }

    /// Stops asking. If a donation is already on its way, waits for it.
    #[inline(always)]
    pub fn withdraw(&self) -> Option<u32> {
        let (shard, bit) = (self.own_shard, self.own_bit());
        if self.is_asking.replace(0) == 0
            || A::update(&shard.idle, Update::And(!bit), Relaxed, Device) & bit != 0
        {
            return None;
        }
        wait_for::<A, _>(|| {
            let chunk = self.collect();
            // After these causes no task is kept, and the donor may have failed.
            (chunk.is_some() || A::load(&shard.signal, Relaxed, Device) & cause::FINAL != 0).then_some(chunk)
        })
    }

    /// Waits until there is a reason not to. Only a worker that `asks` can be given work.
    #[inline(always)]
    pub fn wait(&self, asks: bool, is_interrupted: impl Fn() -> bool) -> Wake {
        if asks {
            self.ask();
        }
        let wake = wait_for::<A, _>(|| {
            let signal = A::load(&self.own_shard.signal, Relaxed, Device);
            if let Some(chunk) = self.collect() {
                Some(Wake::Chunk(chunk))
            } else if signal & cause::FINAL != 0 {
                // No task is kept, so there is no need to withdraw.
                self.is_asking.set(0);
                Some(Wake::Stop)
            } else if signal & cause::ANY != 0 {
                Some(Wake::Stop)
            } else if self.termination.has_new_phase(signal) {
                Some(Wake::Phase)
            } else {
                is_interrupted().then_some(Wake::Interrupted)
            }
        });
        if let Some(chunk) = self.withdraw() {
            return Wake::Chunk(chunk);
        }
        if wake == Wake::Phase {
            A::load(&self.own_shard.signal, Acquire, Device);
            self.termination.receive(0);
        }
        wake
    }

    /// One bit for each idle worker of a shard.
    #[inline(always)]
    pub fn idle_in(&self, shard: u32) -> u64 {
        A::load(&self.shards[shard as usize].idle, Relaxed, Device)
    }

    /// The shard that comes `steps` after `shard`. Each worker goes round them from a start of its own.
    #[inline(always)]
    pub fn shard_after(&self, shard: u32, steps: u32) -> u32 {
        shard.wrapping_add(steps) % self.shards.len().max(1) as u32
    }

    /// Claims those of the workers `wanted` that are still idle. Each must then get a [`post`](Self::post).
    #[inline(always)]
    pub fn claim(&self, shard: u32, wanted: u64) -> u64 {
        let claimed =
            wanted & A::update(&self.shards[shard as usize].idle, Update::And(!wanted), Acquire, Device);
        if claimed != 0 {
            self.termination.create(claimed.count_ones());
        }
        claimed
    }

    /// Gives `chunk` to the claimed worker at `bit` of `shard`.
    #[inline(always)]
    pub fn post(&self, shard: u32, bit: u32, chunk: u32) {
        A::store(&self.boxes[(shard * A::shard_workers() + bit) as usize], u64::from(chunk), Release, Device);
    }
}
