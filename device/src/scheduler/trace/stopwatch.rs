//! Divides a time slice between the scheduler and the tasks, and times the author's spans.
//!
//! A warp reads its clock, which takes one instruction. On a CPU that takes longer than a small task does. So a
//! thread only notes its [activity](crate::abi::trace::activity), and the host samples that.

use core::cell::Cell;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::writer::add_lanes;
use crate::abi::trace::{activity, total};
use crate::hardware::Hardware;
use crate::limits::MAX_PROBES;
use crate::scheduler::sync::Warp;

/// The storage of a [`Stopwatch`], in ticks of a warp's clock.
#[derive(Default)]
pub struct Ticks {
    /// Where a CPU thread's activity is in the trace buffer.
    activity: Cell<u32>,
    is_in_task: Cell<bool>,
    /// When the scheduler last took over from the tasks.
    since: Cell<u32>,
    /// The scheduler's time between batches, and within the calls that this lane's tasks made to it.
    between: Cell<u32>,
    in_calls: Cell<u32>,
    /// The batches that [`Stopwatch::extrapolate`] has covered.
    batches: Cell<u32>,
    spans: [Cell<u64>; MAX_PROBES],
}

#[derive(Clone, Copy)]
pub struct Stopwatch<'a, H: Hardware> {
    warp: Warp<'a, H>,
    ticks: &'a Ticks,
}

impl<'a, H: Hardware> Stopwatch<'a, H> {
    const IS_SAMPLED: bool = H::LANES == 1;

    #[inline(always)]
    pub fn new(warp: Warp<'a, H>, ticks: &'a Ticks) -> Self {
        Self { warp, ticks }
    }

    #[inline(always)]
    fn activity(self, word: u32) -> &'a AtomicU64 {
        self.warp.trace_word(self.ticks.activity.get() + word)
    }

    #[inline(always)]
    pub fn begin_slice(self, id: u32) {
        if Self::IS_SAMPLED {
            self.ticks.activity.set(self.warp.trace_layout().activity(self.warp.state().worker.get()));
            self.activity(activity::PROCEDURE).store(u64::from(id) + 1, Relaxed);
        }
        self.restart();
    }

    /// The time since the scheduler took over is not its own.
    #[inline(always)]
    pub fn restart(self) {
        if !Self::IS_SAMPLED {
            self.ticks.since.set(H::clock());
        }
    }

    /// The time since the scheduler took over is its own, and `times` over.
    #[inline(always)]
    pub fn lap(self, times: u32) {
        if !Self::IS_SAMPLED {
            let (ticks, now) = (self.ticks, H::clock());
            let lap = now.wrapping_sub(ticks.since.replace(now));
            ticks.between.set(ticks.between.get().wrapping_add(lap.wrapping_mul(times)));
        }
    }

    /// After a loop that takes no laps: its last batch stands for all since the last call, up to `batches` in all.
    #[inline(always)]
    pub fn extrapolate(self, batches: u32) {
        self.lap(batches - self.ticks.batches.replace(batches));
    }

    /// Bits of the clock's last reading, which serve as a random number.
    #[inline(always)]
    pub fn noise(self) -> u32 {
        self.ticks.since.get() >> 3
    }

    /// Returns what it was.
    #[inline(always)]
    pub fn set_in_task(self, is_in_task: bool) -> bool {
        if Self::IS_SAMPLED {
            self.activity(activity::IN_TASK).store(is_in_task.into(), Relaxed);
        }
        self.ticks.is_in_task.replace(is_in_task)
    }

    /// From any lane: the scheduler works for a task until the result is dropped.
    #[inline(always)]
    pub fn call(self) -> Call<'a, H> {
        let is_from_task = self.set_in_task(false);
        let began = if is_from_task && !Self::IS_SAMPLED { H::clock() } else { 0 };
        Call { stopwatch: self, is_from_task, began }
    }

    /// From any lane: it is in the span `index` until the result is dropped.
    #[inline(always)]
    pub fn span(self, index: usize) -> OpenSpan<'a, H> {
        let began = if Self::IS_SAMPLED { 0 } else { H::clock() };
        self.count_open(index, 1);
        OpenSpan { stopwatch: self, index, began }
    }

    /// A count, since the fibers of a task enter and leave a span in any order.
    #[inline(always)]
    fn count_open(self, span: usize, change: i64) {
        if Self::IS_SAMPLED {
            let open = self.activity(activity::OPEN_SPANS + span as u32);
            open.store(open.load(Relaxed).wrapping_add_signed(change), Relaxed);
        }
    }

    /// From all lanes, after a time slice of the procedure `id`.
    #[inline(always)]
    pub fn record_span(self, id: u32, index: usize) {
        if !Self::IS_SAMPLED {
            add_lanes(self.warp, id, total::SPAN_TICKS + index as u32, self.ticks.spans[index].take());
        }
    }

    /// From all lanes. Returns the scheduler's ticks in the time slice, unless the host samples them.
    #[inline(always)]
    pub fn end_slice(self) -> u32 {
        self.ticks.batches.set(0);
        if Self::IS_SAMPLED {
            self.activity(activity::PROCEDURE).store(0, Relaxed);
            return 0;
        }
        self.lap(1);
        // Lanes make their calls side by side, so the warp has spent at least as long as any of them.
        let own = self.ticks.in_calls.take();
        let in_calls = if self.warp.any(own != 0) { self.warp.reduce(own, u32::max) } else { 0 };
        self.ticks.between.take().wrapping_add(in_calls)
    }
}

/// See [`Stopwatch::call`].
pub struct Call<'a, H: Hardware> {
    stopwatch: Stopwatch<'a, H>,
    /// Otherwise the scheduler has called itself, and is being timed already.
    is_from_task: bool,
    began: u32,
}

impl<H: Hardware> Drop for Call<'_, H> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_from_task && !Stopwatch::<H>::IS_SAMPLED {
            let in_calls = &self.stopwatch.ticks.in_calls;
            in_calls.set(in_calls.get().wrapping_add(H::clock().wrapping_sub(self.began)));
        }
        self.stopwatch.set_in_task(self.is_from_task);
    }
}

/// See [`Stopwatch::span`].
pub struct OpenSpan<'a, H: Hardware> {
    stopwatch: Stopwatch<'a, H>,
    index: usize,
    began: u32,
}

impl<H: Hardware> Drop for OpenSpan<'_, H> {
    #[inline(always)]
    fn drop(&mut self) {
        self.stopwatch.count_open(self.index, -1);
        if !Stopwatch::<H>::IS_SAMPLED {
            let ticks = &self.stopwatch.ticks.spans[self.index];
            ticks.set(ticks.get() + u64::from(H::clock().wrapping_sub(self.began)));
        }
    }
}
