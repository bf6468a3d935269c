//! What a lane counts in registers during a time slice, and records after it.

use core::cell::Cell;

use super::writer::{TraceWriter, own_words};
use crate::abi::Span;
use crate::abi::trace::{own, series, total};
use crate::api::{Graph, Group};
use crate::hardware::Hardware;
use crate::limits::MAX_PROCEDURES;
use crate::scheduler::sync::{Tile, Warp};

/// The storage of [`Counters`]. A count that no procedure raises takes no register.
#[derive(Default)]
pub struct Counts {
    batches: Cell<u32>,
    tasks: Cell<u32>,
    extra_children: Cell<u32>,
    spawns: [Cell<u64>; MAX_PROCEDURES],
}

/// It holds its counts by reference, so that they vanish from a kernel that does not trace.
pub struct Counters<'a, H: Hardware> {
    warp: Warp<'a, H>,
    counts: Option<&'a Counts>,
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

    /// From all lanes: the worker has been running the procedure `id`.
    #[inline(always)]
    pub fn record<G: Graph>(&self, id: u32) {
        let Some(counts) = self.counts() else { return };
        let (warp, batches, tasks) = (self.warp, counts.batches.take(), counts.tasks.take());
        // A loop that stayed rolled would move the counts to local memory.
        macro_rules! flush {
            ($($child:literal)*) => {$(
                if const { $child < G::INFO.procedures.len() } {
                    let count = counts.spawns[$child].take();
                    if warp.any(count != 0) {
                        record_spawns(warp, id, $child, count);
                    }
                }
            )*};
        }
        flush!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
        let extra_children = counts.extra_children.take();
        if H::lane() == 0 && batches != 0 {
            record_time_slice(warp, id, batches, tasks, extra_children);
        }
    }
}

#[inline(never)]
fn record_spawns<H: Hardware>(warp: Warp<'_, H>, parent: u32, child: u32, count: u64) {
    let count = Tile::whole(warp).reduce(count, u64::wrapping_add);
    if H::lane() == 0 {
        let totals = warp.trace_layout().procedure(own_words(warp).get(own::TRACK), parent);
        H::add_unread(warp.trace_word(totals + total::SPAWNS + child), count);
    }
}

#[inline(never)]
fn record_time_slice<H: Hardware>(warp: Warp<'_, H>, id: u32, batches: u32, tasks: u32, extra_children: u32) {
    let (writer, threads) = (TraceWriter::mark(warp), warp.stack_layout(id).threads);
    let share = (tasks as f32 * threads as f32) / (batches as f32 * H::LANES as f32);
    // A team's task is counted by one of its warps, and fills them all.
    let filled = if threads >= H::LANES { series::FULL } else { (share * series::FULL as f32 + 0.5) as u32 };
    writer.spend(series::running(id), 1);
    writer.spend(series::FILLED, filled);
    writer.add_procedure_total(id, total::BATCHES, if threads >= H::LANES { tasks } else { batches }.into());
    writer.add_procedure_total(id, total::FILLED, writer.elapsed() * u64::from(filled));
    if extra_children != 0 {
        writer.add_procedure_total(id, total::EXTRA_CHILDREN, extra_children.into());
    }
    let bits = u64::BITS - ((writer.elapsed() as f32 / batches as f32) as u64).leading_zeros();
    writer.add_procedure_total(id, total::HISTOGRAM + bits.min(total::BINS - 1), tasks.into());
}
