//! What a lane counts in registers during a time slice, and records after it.

use core::cell::Cell;

use super::divergence::Divergence;
use super::stopwatch::{Call, OpenSpan, Stopwatch, Ticks};
use super::writer::{TraceWriter, add_lanes, procedure_totals};
use crate::abi::Span;
use crate::abi::trace::{series, total};
use crate::api::Graph;
use crate::hardware::Hardware;
use crate::limits::{MAX_PROBES, MAX_PROCEDURES};
use crate::math::FastMath;
use crate::scheduler::sync::Warp;

/// In nanoseconds. A warp's clock may have wrapped in a longer time slice, whose ticks are then estimated.
const LONGEST_TIMED_SLICE: u64 = 1 << 29;

/// The storage of [`Counters`]. A count that no procedure raises takes no register.
#[derive(Default)]
pub struct Counts {
    batches: Cell<u32>,
    tasks: Cell<u32>,
    extra_children: Cell<u32>,
    spawns: [Cell<u64>; MAX_PROCEDURES],
    span_entries: [Cell<u64>; MAX_PROBES],
    counters: [Cell<u64>; MAX_PROBES],
    ticks: Ticks,
    divergence: Divergence,
}

/// It holds its counts by reference, so that they vanish from a kernel that does not trace.
pub struct Counters<'a, H: Hardware> {
    warp: Warp<'a, H>,
    counts: Option<&'a Counts>,
}

/// Repeats `$body` for each `$index` below `$len`. A loop that stayed rolled would move the counts to local memory.
macro_rules! unrolled {
    ($index:ident < $len:expr, $body:expr) => {
        unrolled!($index, $len, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
    };
    ($index:ident, $len:expr, $body:expr, $($value:literal)*) => {$(
        if const { $value < $len } {
            let $index: u32 = $value;
            $body;
        }
    )*};
}

impl<'a, H: Hardware> Counters<'a, H> {
    #[inline(always)]
    pub fn new(warp: Warp<'a, H>, counts: &'a Counts) -> Self {
        Self { warp, counts: if warp.traces() { Some(counts) } else { None } }
    }

    #[inline(always)]
    fn counts(&self) -> Option<&'a Counts> {
        self.counts.filter(|_| self.warp.traces())
    }

    #[inline(always)]
    fn stopwatch(&self, counts: &'a Counts) -> Stopwatch<'a, H> {
        Stopwatch::new(self.warp, &counts.ticks)
    }

    /// From any lane: counts a child of the procedure `id`, or a `range` of them.
    #[inline(always)]
    pub fn count_spawn(&self, id: u32, range: Option<Span>) {
        if let Some(counts) = self.counts() {
            let count = &counts.spawns[id as usize];
            // Fewer than 2^32 slots fit in memory, and a narrow sum is cheaper in the hot loop.
            count.set(match range {
                Some(span) => count.get().wrapping_add(span.end - span.start),
                None => (count.get() as u32).wrapping_add(1).into(),
            });
        }
    }

    #[inline(always)]
    pub fn count_batches(&self, batches: u32, tasks: u32) {
        if let Some(counts) = self.counts() {
            counts.batches.set(batches);
            counts.tasks.set(tasks);
        }
    }

    /// Counts the children that did not fit in registers, as each task's first two do.
    #[inline(always)]
    pub fn count_extra_children(&self, children: u32) {
        if let Some(counts) = self.counts() {
            counts.extra_children.set(children);
        }
    }

    /// From any lane: adds to the author's counter `index`.
    #[inline(always)]
    pub fn count(&self, index: usize, amount: u64) {
        if let Some(counts) = self.counts() {
            counts.counters[index].set(counts.counters[index].get().wrapping_add(amount));
        }
    }

    /// From any lane: it is in the author's span `index` until the result is dropped.
    #[inline(always)]
    pub fn span(&self, index: usize) -> Option<OpenSpan<'a, H>> {
        let counts = self.counts()?;
        counts.span_entries[index].set(counts.span_entries[index].get() + 1);
        Some(self.stopwatch(counts).span(index))
    }

    /// From any lane: the time until the result is dropped is the scheduler's, though a task has asked for it.
    #[inline(always)]
    pub fn scheduler_call(&self) -> Option<Call<'a, H>> {
        Some(self.stopwatch(self.counts()?).call())
    }

    /// From all lanes, as are all methods below: a time slice of the procedure `id` begins.
    #[inline(always)]
    pub fn begin_slice(&self, id: u32) {
        if let Some(counts) = self.counts() {
            self.stopwatch(counts).begin_slice(id);
        }
    }

    /// The time since the last batch, or since the time slice began, was the scheduler's.
    #[inline(always)]
    pub fn scheduled(&self) {
        if let Some(counts) = self.counts() {
            self.stopwatch(counts).lap(1);
        }
    }

    /// In place of [`scheduled`](Self::scheduled), after a loop that is too tight for it. The time slice has had
    /// so many `batches` by now.
    #[inline(always)]
    pub fn scheduled_up_to(&self, batches: u32) {
        if let Some(counts) = self.counts() {
            self.stopwatch(counts).extrapolate(batches);
        }
    }

    /// The time since the last batch was a wait for the other warps of its task.
    #[inline(always)]
    pub fn waited_for_team(&self) {
        if let Some(counts) = self.counts() {
            self.stopwatch(counts).restart();
        }
    }

    /// Just before the tasks of a batch run.
    #[inline(always)]
    pub fn before_batch(&self) {
        if let Some(counts) = self.counts() {
            self.stopwatch(counts).set_in_task(true);
            counts.divergence.before_batch::<H>();
        }
    }

    /// Just after they have run.
    #[inline(always)]
    pub fn after_batch(&self, has_task: bool) {
        if let Some(counts) = self.counts() {
            // A lane may have run ahead of the others, and must not read the clock before they have finished.
            self.warp.sync();
            counts.divergence.after_batch::<H>(has_task);
            self.stopwatch(counts).set_in_task(false);
            self.stopwatch(counts).restart();
        }
    }

    /// Compares the lanes of the last batch, which stands for so many `batches`. For none, it does nothing.
    #[inline(always)]
    pub fn sample_lanes(&self, batches: u32) {
        if let Some(counts) = self.counts().filter(|_| H::LANES > 1) {
            counts.divergence.sample(self.warp, batches, self.stopwatch(counts).noise());
        }
    }

    /// The time slice of the procedure `id` has ended.
    #[inline(always)]
    pub fn record<G: Graph>(&self, id: u32) {
        let Some(counts) = self.counts() else { return };
        let (warp, scheduling) = (self.warp, self.stopwatch(counts).end_slice());
        let (batches, tasks, extra_children) =
            (counts.batches.take(), counts.tasks.take(), counts.extra_children.take());
        let ticks = H::clock().wrapping_sub(warp.state().slice_began.get());
        let flush = |first: u32, counts: &[Cell<u64>], index: u32| {
            add_lanes(warp, id, first + index, counts[index as usize].take());
        };
        unrolled!(child < G::INFO.procedures.len(), flush(total::SPAWNS, &counts.spawns, child));
        unrolled!(counter < G::INFO.counters.len(), flush(total::COUNTERS, &counts.counters, counter));
        unrolled!(span < G::INFO.spans.len(), {
            flush(total::SPAN_ENTRIES, &counts.span_entries, span);
            self.stopwatch(counts).record_span(id, span as usize);
        });
        counts.divergence.record(warp, id);
        if H::lane() == 0 && batches != 0 {
            record_time_slice(warp, id, batches, tasks, extra_children, ticks, scheduling);
        }
    }
}

#[inline(never)]
fn record_time_slice<H: Hardware>(
    warp: Warp<'_, H>,
    id: u32,
    batches: u32,
    tasks: u32,
    extra_children: u32,
    ticks: u32,
    scheduling: u32,
) {
    let (threads, totals, writer) =
        (warp.stack_layout(id).threads, procedure_totals(warp, id), TraceWriter::mark(warp));
    let per_batch = (batches as f32).fast_recip();
    let share = tasks as f32 * threads as f32 / H::LANES as f32 * per_batch;
    // A team's task is counted by one of its warps, and fills them all.
    let filled = if threads >= H::LANES { series::FULL } else { (share * series::FULL as f32 + 0.5) as u32 };
    writer.spend(series::running(id), 1);
    writer.spend(series::FILLED, filled);
    totals.add(total::BATCHES, if threads >= H::LANES { tasks } else { batches }.into());
    totals.add(total::FILLED, writer.elapsed() * u64::from(filled));
    if extra_children != 0 {
        totals.add(total::EXTRA_CHILDREN, extra_children.into());
    }
    if H::LANES > 1 {
        let ticks = if writer.elapsed() < LONGEST_TIMED_SLICE { ticks.into() } else { 2 * writer.elapsed() };
        totals.add(total::TICKS, ticks);
        totals.add(total::SCHEDULING_TICKS, scheduling.into());
    }
    let bits = u64::BITS - ((writer.elapsed() as f32 * per_batch) as u64).leading_zeros();
    totals.add(total::HISTOGRAM + bits.min(total::BINS - 1), tasks.into());
}
