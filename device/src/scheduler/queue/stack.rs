//! One procedure's tasks in one worker.
//!
//! The stack holds the newest tasks, from slot 0 up. When it fills, it *spills* its oldest to a chunk.

use super::chunk_queue;
use super::copy::copy;
use crate::abi::{StackLayout, StackState};
use crate::hardware::Hardware;
use crate::scheduler::alloc::chunks;
use crate::scheduler::mem::Words;
use crate::scheduler::sync::Warp;

/// Any lane may read it. All lanes together call what changes it, unless a method says otherwise.
#[derive(Clone, Copy)]
pub struct Stack<'a, H: Hardware> {
    warp: Warp<'a, H>,
    id: u32,
}

impl<'a, H: Hardware> Stack<'a, H> {
    /// The stack of the procedure `id`.
    #[inline(always)]
    pub fn of(warp: Warp<'a, H>, id: u32) -> Self {
        Self { warp, id }
    }

    /// The stack of each procedure.
    #[inline(always)]
    pub fn all(warp: Warp<'a, H>) -> impl Iterator<Item = Self> {
        (0..warp.launch().block.procedures).map(move |id| Self { warp, id })
    }

    /// The stacks of the procedures that may run in this phase.
    #[inline(always)]
    pub fn active(warp: Warp<'a, H>) -> impl Iterator<Item = Self> {
        let active = warp.state().active.get();
        Self::all(warp).filter(move |stack| active >> stack.id & 1 != 0)
    }

    #[inline(always)]
    pub fn warp(self) -> Warp<'a, H> {
        self.warp
    }

    #[inline(always)]
    pub fn id(self) -> u32 {
        self.id
    }

    #[inline(always)]
    pub fn state(self) -> &'a StackState {
        self.warp.stack_state(self.id)
    }

    #[inline(always)]
    pub fn layout(self) -> &'a StackLayout {
        self.warp.stack_layout(self.id)
    }

    /// How many slots are filled.
    #[inline(always)]
    pub fn top(self) -> u32 {
        self.state().top.get()
    }

    #[inline(always)]
    pub fn set_top(self, top: u32) {
        self.warp.set(&self.state().top, top);
    }

    #[inline(always)]
    pub fn has_chunks(self) -> bool {
        self.state().chunks.get() != 0
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.top() == 0 && !self.has_chunks()
    }

    /// About how many slots wait, in the stack and in its chunks.
    #[inline(always)]
    pub fn backlog(self) -> u64 {
        u64::from(self.top()) + u64::from(self.state().chunks.get()) * u64::from(self.layout().per_chunk)
    }

    /// At most how many more wait for their bucket.
    #[inline(always)]
    pub fn deferred(self) -> u64 {
        u64::from(self.state().deferred_chunks.get()) * u64::from(self.layout().per_chunk)
    }

    #[inline(always)]
    pub fn slot(self, index: u32) -> Words {
        let layout = self.layout();
        self.warp.slots(layout, layout.is(StackLayout::GLOBAL)).at(index * layout.slot_words)
    }

    /// The priority of a slot, or its bucket.
    #[inline(always)]
    pub fn key(self, index: u32) -> u32 {
        self.slot(index).get(u32::from(self.layout().key_word))
    }

    /// Moves `count` slots within the stack.
    #[inline(always)]
    fn shift(self, from: u32, to: u32, count: u32) {
        copy(self.warp, self.slot(from), self.slot(to), count * self.layout().slot_words);
    }

    /// Removes the `count` lowest slots.
    #[inline(always)]
    pub fn drop_lowest(self, count: u32) {
        let (state, left) = (self.state(), self.top() - count);
        self.warp.sync();
        self.shift(count, 0, left);
        self.warp.on_first_lane(|| {
            state.top.set(left);
            state.sorted.set(state.sorted.get().saturating_sub(count));
        });
    }

    /// Copies `count` slots, at most a chunk's, on top of the stack.
    #[inline(always)]
    pub fn push_slots(self, slots: Words, count: u32) {
        let layout = self.layout();
        while self.top() + count > layout.capacity {
            self.spill();
        }
        let top = self.top();
        copy(self.warp, slots, self.slot(top), count * layout.slot_words);
        self.set_top(top + count);
    }

    /// From the first lane: removes the oldest chunk; by priority, the best.
    #[inline(always)]
    pub fn pop_oldest_chunk(self) -> u32 {
        chunk_queue::pop(self.warp, self.id, true)
    }

    /// Refills the stack to `least` tasks if it can, or spills it to at most `most`.
    #[inline(never)]
    pub fn resize(self, least: u32, most: u32) {
        while self.top() < least && self.has_chunks() {
            self.refill();
        }
        while self.top() > most {
            self.spill();
        }
    }

    /// Moves the lowest slots to a chunk.
    #[inline(never)]
    pub fn spill(self) {
        let Self { warp, id } = self;
        let chunk = warp.on_first_lane(|| chunks::allocate_cached(warp));
        let layout = self.layout();
        let count = self.top().min(layout.per_chunk);
        copy(warp, self.slot(0), warp.chunk(chunk).1, count * layout.slot_words);
        warp.on_first_lane(|| {
            chunks::set_header(warp, chunk, id, count);
            if layout.is(StackLayout::PRIORITY) {
                let best = (0..count).map(|index| self.key(index)).min();
                warp.chunk(chunk).0.key.set(best.map_or(0, u64::from));
            }
            chunk_queue::push(warp, id, chunk);
            warp.state().spills.set(warp.state().spills.get() + 1);
        });
        self.drop_lowest(count);
    }

    /// Moves the newest chunk under the stack's tasks; by priority, the best chunk on top of them.
    #[inline(never)]
    pub fn refill(self) {
        let Self { warp, id } = self;
        let chunk = warp.on_first_lane(|| chunk_queue::pop(warp, id, false));
        let ((header, slots), layout) = (warp.chunk(chunk), self.layout());
        let (count, top) = (header.count.get(), self.top());
        if layout.is(StackLayout::PRIORITY) {
            self.push_slots(slots, count);
        } else {
            self.shift(0, count, top);
            warp.sync();
            copy(warp, slots, self.slot(0), count * layout.slot_words);
            self.set_top(top + count);
        }
        warp.on_first_lane(|| chunks::free_cached(warp, chunk));
    }
}
