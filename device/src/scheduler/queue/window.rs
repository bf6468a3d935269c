//! The slots that a procedure's order puts next, and the batch of tasks that they stand for. A slot of a
//! range stands for many tasks, and any other for one. All lanes call these together.

use super::buckets;
use super::priority::sort_with_chunks;
use super::stack::Stack;
use crate::abi::{Span, StackLayout};
use crate::api::{Group, Order, ProcedureInfo};
use crate::hardware::Hardware;
use crate::scheduler::alloc::chunks;
use crate::scheduler::mem::Words;
use crate::scheduler::sync::Tile;

/// Up to a batch of slots, in the order in which they are to run.
pub struct Window<'a, H: Hardware> {
    stack: Stack<'a, H>,
    info: &'static ProcedureInfo,
    /// The stack's slots, or the waiting ones of `chunk`, and how many those are.
    slots: Words,
    available: u32,
    /// With `Order::OldestFirst`, the oldest chunk, if there is one.
    chunk: u32,
    len: u32,
}

/// One lane's part of a batch.
pub struct Assignment {
    /// Its task's slot and index. A lane without a task gets another's slot, since `ptxas` would keep the
    /// registers of a payload that is only sometimes read for the whole kernel.
    pub slot: Words,
    pub index: u64,
    /// The batch's tasks, and the slots that they use up.
    pub tasks: u32,
    pub used_up: u32,
    /// How many indices the batch takes from the slot with this lane's number, if it leaves some.
    pub advance: u32,
}

impl<'a, H: Hardware> Window<'a, H> {
    #[inline(always)]
    pub fn open(
        stack: Stack<'a, H>,
        info: &'static ProcedureInfo,
        layout: &StackLayout,
        is_global: bool,
    ) -> Self {
        let warp = stack.warp();
        let (mut slots, mut chunk) = (warp.slots(layout, is_global), 0);
        match info.order {
            Order::NewestFirst if warp.any(stack.top() < layout.batch && stack.has_chunks()) => {
                stack.resize(layout.batch, u32::MAX)
            }
            Order::Priority => sort_with_chunks(stack),
            Order::Buckets => {
                let (slot_words, key_word) = (info.slot_words, info.key_word as u16);
                buckets::keep_due(stack, &StackLayout { slot_words, key_word, ..*layout }, slots);
            }
            Order::OldestFirst if stack.has_chunks() => chunk = stack.state().oldest.get(),
            Order::NewestFirst | Order::OldestFirst => {}
        }
        let mut available = stack.top();
        if chunk != 0 {
            let (header, waiting) = warp.chunk(chunk);
            (slots, available) =
                (waiting.at(u32::from(header.first.get()) * info.slot_words), header.count.get());
        }
        Self { stack, info, slots, available, chunk, len: available.min(layout.batch) }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn slot(&self, rank: u32) -> Words {
        let index = if self.starts_at_oldest() { rank } else { self.available - 1 - rank };
        self.slots.at(index * self.info.slot_words)
    }

    #[inline(always)]
    fn starts_at_oldest(&self) -> bool {
        matches!(self.info.order, Order::OldestFirst | Order::Buckets)
    }

    /// The priority or the bucket of the slot with this lane's number, if there is one.
    #[inline(always)]
    pub fn own_key(&self) -> Option<u32> {
        (H::lane() < self.len).then(|| self.slot(H::lane()).get(self.info.key_word))
    }

    #[inline(always)]
    fn span(&self, rank: u32) -> Span {
        self.slot(rank).at(self.info.span_word).read()
    }

    /// Makes a batch of at most `batch` tasks, of which this lane runs the `position`th if there are so many.
    /// Short ranges share a batch, and a long one gives neighbouring lanes neighbouring indices.
    #[inline(always)]
    pub fn assign(&self, batch: u32, position: u32) -> Assignment {
        let (warp, lane) = (self.stack.warp(), H::lane());
        if !self.info.is_range() {
            let slot = self.slot(position.min(self.len - 1));
            return Assignment { slot, index: 0, tasks: self.len, used_up: self.len, advance: 0 };
        }
        let first = self.span(0);
        if first.end - first.start >= u64::from(batch) {
            let (slot, index) = (self.slot(0), first.start + u64::from(position));
            let used_up = u32::from(first.end - first.start == u64::from(batch));
            let advance = if lane == 0 && used_up == 0 { batch } else { 0 };
            return Assignment { slot, index, tasks: batch, used_up, advance };
        }
        // Each lane measures one slot. A binary search of the prefix sums then finds the slot of its task.
        let span = if lane < self.len { self.span(lane) } else { Span { start: 0, end: 0 } };
        let len = (span.end - span.start).min(u64::from(batch) + 1) as u32;
        let end = Tile::whole(warp).scan(len, |a, b| a + b);
        let (start, tasks) = (end - len, warp.shuffle(end, H::LANES - 1).min(batch));
        let (mut rank, mut stride) = (0, H::LANES / 2);
        while stride > 0 {
            rank += if warp.shuffle(end, rank + stride - 1) <= position { stride } else { 0 };
            stride /= 2;
        }
        let offset = position.wrapping_sub(warp.shuffle(start, rank));
        let rank = rank.min(self.len - 1);
        Assignment {
            slot: self.slot(rank),
            index: self.span(rank).start.wrapping_add(offset.into()),
            tasks,
            used_up: warp.ballot(lane < self.len && end <= batch).count_ones(),
            advance: if end > batch { batch.saturating_sub(start) } else { 0 },
        }
    }

    /// Removes an assignment's tasks, once their payloads are read. Returns the reply of a range that is used
    /// up, which this lane must answer after the batch, or zero.
    #[inline(always)]
    pub fn consume(&self, assignment: &Assignment) -> u32 {
        let (stack, warp, lane, used_up) = (self.stack, self.stack.warp(), H::lane(), assignment.used_up);
        let ends_range = self.info.is_range() && lane < used_up;
        let reply = if ends_range { self.slot(lane).get(self.info.span_word + Span::WORDS) } else { 0 };
        warp.sync();
        if assignment.advance != 0 {
            self.slot(lane)
                .at(self.info.span_word)
                .write(self.span(lane).start + u64::from(assignment.advance));
        }
        // Where the batch takes the whole stack, nothing has to move down.
        if self.starts_at_oldest() && warp.any(self.chunk != 0 || used_up != self.available) {
            consume_oldest(stack, self.chunk, used_up);
        } else {
            if lane == 0 {
                stack.state().top.set(self.available - used_up);
                if self.info.has_priority() {
                    stack.state().sorted.set(self.available - used_up);
                }
            }
            warp.sync();
        }
        reply
    }
}

#[inline(never)]
fn consume_oldest<H: Hardware>(stack: Stack<'_, H>, chunk: u32, count: u32) {
    let warp = stack.warp();
    if count == 0 {
        return warp.sync();
    }
    if chunk == 0 {
        return stack.drop_lowest(count);
    }
    warp.on_first_lane(|| {
        let header = warp.chunk(chunk).0;
        header.first.set(header.first.get() + count as u16);
        header.count.set(header.count.get() - count);
        if header.count.get() == 0 {
            chunks::free_cached(warp, stack.pop_oldest_chunk());
        }
    });
}
