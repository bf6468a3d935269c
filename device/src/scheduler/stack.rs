//! One procedure's tasks in one worker. All lanes call these together.
//!
//! The stack holds the newest tasks, from slot 0 up. When it fills, its oldest go to a chunk.

use super::memory::Warp;
use super::state::StackState;
use super::words::Words;
use crate::hardware::Hardware;
use crate::layout::StackLayout;

pub struct Stack<'a, H: Hardware> {
    pub warp: Warp<'a, H>,
    pub id: u32,
}

impl<H: Hardware> Clone for Stack<'_, H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H: Hardware> Copy for Stack<'_, H> {}

impl<'a, H: Hardware> Stack<'a, H> {
    #[inline(always)]
    pub fn state(self) -> &'a StackState {
        self.warp.stack_state(self.id)
    }

    #[inline(always)]
    pub fn layout(self) -> &'a StackLayout {
        self.warp.stack_layout(self.id)
    }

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

    /// About how many slots wait.
    #[inline(always)]
    pub fn backlog(self) -> u64 {
        u64::from(self.top()) + u64::from(self.state().chunks.get()) * u64::from(self.layout().per_chunk)
    }

    #[inline(always)]
    pub fn slot(self, index: u32) -> Words {
        let layout = self.layout();
        self.warp.slots(layout, layout.is(StackLayout::DEEP)).at(index * layout.slot_words)
    }

    /// Moves `count` slots within the stack.
    #[inline(always)]
    fn shift(self, from: u32, to: u32, count: u32) {
        self.warp.copy(self.slot(from), self.slot(to), count * self.layout().slot_words);
    }

    /// Removes the `count` lowest slots.
    #[inline(always)]
    pub fn drop_lowest(self, count: u32) {
        let (state, left) = (self.state(), self.top() - count);
        self.warp.sync();
        self.shift(count, 0, left);
        self.warp.lead(|| {
            state.top.set(left);
            state.sorted.set(state.sorted.get().saturating_sub(count));
        });
    }

    #[inline(always)]
    pub fn spill(self) {
        spill(self.warp, self.id);
    }

    /// Moves the newest chunk under the stack's tasks; by priority, the best chunk on top of them.
    #[inline(always)]
    pub fn refill(self) {
        refill(self.warp, self.id);
    }

    /// Refills the stack to `least` tasks if it can, or spills it to at most `most`.
    #[inline(always)]
    pub fn fit(self, least: u32, most: u32) {
        fit(self.warp, self.id, least, most);
    }

    /// Copies `count` slots, at most a chunk's, on top of the stack.
    #[inline(always)]
    pub fn absorb(self, slots: Words, count: u32) {
        let layout = self.layout();
        while self.top() + count > layout.capacity {
            self.spill();
        }
        let top = self.top();
        self.warp.copy(slots, self.slot(top), count * layout.slot_words);
        self.set_top(top + count);
    }
}

#[inline(never)]
fn fit<H: Hardware>(warp: Warp<'_, H>, id: u32, least: u32, most: u32) {
    let stack = Stack { warp, id };
    while stack.top() < least && stack.has_chunks() {
        stack.refill();
    }
    while stack.top() > most {
        stack.spill();
    }
}

/// Moves the lowest slots to a chunk.
#[inline(never)]
fn spill<H: Hardware>(warp: Warp<'_, H>, id: u32) {
    let stack = Stack { warp, id };
    let chunk = warp.lead(|| warp.take_spare());
    let layout = stack.layout();
    let count = stack.top().min(layout.per_chunk);
    warp.copy(stack.slot(0), warp.chunk(chunk).1, count * layout.slot_words);
    warp.lead(|| {
        warp.label(chunk, id, count);
        if layout.is(StackLayout::PRIORITY) {
            let best = (0..count).map(|index| stack.key(index)).min();
            warp.chunk(chunk).0.key.set(best.map_or(0, u64::from));
        }
        stack.link(chunk);
        warp.state().spills.set(warp.state().spills.get() + 1);
    });
    stack.drop_lowest(count);
}

#[inline(never)]
fn refill<H: Hardware>(warp: Warp<'_, H>, id: u32) {
    let stack = Stack { warp, id };
    let chunk = warp.lead(|| stack.unlink(false));
    let ((header, slots), layout) = (warp.chunk(chunk), stack.layout());
    let (count, top) = (header.count.get(), stack.top());
    if layout.is(StackLayout::PRIORITY) {
        stack.absorb(slots, count);
    } else {
        stack.shift(0, count, top);
        warp.sync();
        warp.copy(slots, stack.slot(0), count * layout.slot_words);
        stack.set_top(top + count);
    }
    warp.lead(|| warp.keep_spare(chunk));
}

/// Takes in the tasks of a chunk that has become this worker's, and frees it.
#[inline(never)]
pub fn receive<H: Hardware>(warp: Warp<'_, H>, chunk: u32) {
    let (header, slots) = warp.chunk(chunk);
    let stack = Stack { warp, id: u32::from(header.procedure.get()) };
    stack.absorb(slots.at(u32::from(header.first.get()) * stack.layout().slot_words), header.count.get());
    warp.lead(|| warp.keep_spare(chunk));
    warp.record_hand_over();
}

/// Moves all of a worker's tasks to the pool, where the host finds them.
#[inline(never)]
pub fn park<H: Hardware>(warp: Warp<'_, H>) {
    for id in 0..warp.launch().block.procedures {
        let stack = Stack { warp, id };
        while stack.top() != 0 {
            stack.spill();
        }
    }
}
