//! The slots that a procedure's order puts next, and the tasks that they stand for.

use super::group::Narrow;
use super::memory::Warp;
use super::priority::bring_best;
use super::stack::Stack;
use super::words::Words;
use crate::hardware::Hardware;
use crate::layout::{Shape, Span, StackLayout};
use crate::{Group, Order};

/// Up to a batch of slots, in the order in which they are to run.
pub struct Window<'a, H: Hardware> {
    stack: Stack<'a, H>,
    shape: &'static Shape,
    /// The stack's slots, or the waiting ones of its oldest chunk.
    slots: Words,
    available: u32,
    chunk: u32,
    pub len: u32,
}

/// One lane's part of a batch.
pub struct Assignment {
    /// Its task's slot and index, if it has a task.
    pub task: Option<(Words, u64)>,
    /// The batch's tasks, and the slots that they use up.
    pub tasks: u32,
    pub used_up: u32,
    /// How many indices the batch takes from this lane's slot, if it leaves some.
    pub advance: u32,
}

impl<'a, H: Hardware> Window<'a, H> {
    #[inline(always)]
    pub fn open(stack: Stack<'a, H>, shape: &'static Shape, layout: &StackLayout, deep: bool) -> Self {
        let (mut slots, mut chunk) = (stack.warp.slots(layout, deep), 0);
        match shape.order {
            Order::NewestFirst if stack.warp.any(stack.top() < layout.batch && stack.has_chunks()) => {
                stack.fit(layout.batch, u32::MAX)
            }
            Order::Priority => bring_best(stack),
            Order::OldestFirst if stack.has_chunks() => chunk = stack.state().oldest.get(),
            Order::NewestFirst | Order::OldestFirst => {}
        }
        let mut available = stack.top();
        if chunk != 0 {
            let (header, waiting) = stack.warp.chunk(chunk);
            (slots, available) =
                (waiting.at(u32::from(header.first.get()) * shape.slot_words), header.count.get());
        }
        Self { stack, shape, slots, available, chunk, len: available.min(layout.batch) }
    }

    #[inline(always)]
    pub fn slot(&self, rank: u32) -> Words {
        let index =
            if matches!(self.shape.order, Order::OldestFirst) { rank } else { self.available - 1 - rank };
        self.slots.at(index * self.shape.slot_words)
    }

    #[inline(always)]
    fn span(&self, rank: u32) -> Span {
        self.slot(rank).at(self.shape.span_word).read()
    }

    /// Deals out at most `batch` tasks, of which this lane runs the `seat`th. Short ranges share a
    /// batch, and a long one gives neighbouring lanes neighbouring indices.
    #[inline(always)]
    pub fn assign(&self, batch: u32, seat: u32) -> Assignment {
        let (warp, lane) = (self.stack.warp, H::lane());
        if !self.shape.is_range() {
            let task = (seat < self.len).then(|| (self.slot(seat), 0));
            return Assignment { task, tasks: self.len, used_up: self.len, advance: 0 };
        }
        let first = self.span(0);
        if first.end - first.start >= u64::from(batch) {
            let task = (seat < batch).then(|| (self.slot(0), first.start + u64::from(seat)));
            let used_up = u32::from(first.end - first.start == u64::from(batch));
            return Assignment {
                task,
                tasks: batch,
                used_up,
                advance: if lane == 0 && used_up == 0 { batch } else { 0 },
            };
        }
        let span = if lane < self.len { self.span(lane) } else { Span { start: 0, end: 0 } };
        let len = (span.end - span.start).min(u64::from(batch) + 1) as u32;
        let end = Narrow::whole(warp).scan(len, |a, b| a + b);
        let (start, tasks) = (end - len, warp.shuffle(end, H::LANES - 1).min(batch));
        let (mut rank, mut stride) = (0, H::LANES / 2);
        while stride > 0 {
            rank += if warp.shuffle(end, rank + stride - 1) <= seat { stride } else { 0 };
            stride /= 2;
        }
        let offset = seat.wrapping_sub(warp.shuffle(start, rank));
        Assignment {
            task: (seat < tasks).then(|| (self.slot(rank), self.span(rank).start + u64::from(offset))),
            tasks,
            used_up: warp.ballot(lane < self.len && end <= batch).count_ones(),
            advance: if end > batch { batch.saturating_sub(start) } else { 0 },
        }
    }

    /// Removes an assignment's tasks, once their payloads are read. Returns the reply that this
    /// lane owes when they have run, or zero.
    #[inline(always)]
    pub fn consume(&self, assignment: &Assignment) -> u32 {
        let (stack, warp, lane, used_up) = (self.stack, self.stack.warp, H::lane(), assignment.used_up);
        let owes = self.shape.is_range() && lane < used_up;
        let reply =
            if owes { self.slot(lane).get(self.shape.span_word + Shape::REPLY_AFTER_SPAN) } else { 0 };
        warp.sync();
        if assignment.advance != 0 {
            self.slot(lane)
                .at(self.shape.span_word)
                .write(self.span(lane).start + u64::from(assignment.advance));
        }
        if matches!(self.shape.order, Order::OldestFirst) {
            consume_oldest(warp, stack.id, self.chunk, used_up);
        } else {
            if lane == 0 {
                stack.state().top.set(self.available - used_up);
                if self.shape.has_priority() {
                    stack.state().sorted.set(self.available - used_up);
                }
            }
            warp.sync();
        }
        reply
    }
}

#[inline(never)]
fn consume_oldest<H: Hardware>(warp: Warp<'_, H>, id: u32, chunk: u32, count: u32) {
    let stack = Stack { warp, id };
    if count == 0 {
        return warp.sync();
    }
    if chunk == 0 {
        return stack.drop_lowest(count);
    }
    warp.lead(|| {
        let header = warp.chunk(chunk).0;
        header.first.set(header.first.get() + count as u16);
        header.count.set(header.count.get() - count);
        if header.count.get() == 0 {
            warp.keep_spare(stack.unlink(true));
        }
    });
}
