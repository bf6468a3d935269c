//! The chunks that one stack has spilled: a doubly linked list by age, or a skew heap by priority.

use crate::abi::StackLayout;
use crate::hardware::Hardware;
use crate::scheduler::sync::Warp;

/// From the first lane: adds a chunk of the procedure `id`, as the newest or by its key.
#[inline(always)]
pub fn push<H: Hardware>(warp: Warp<'_, H>, id: u32, chunk: u32) {
    let (state, header) = (warp.stack_state(id), warp.chunk(chunk).0);
    let newest = state.newest.get();
    header.newer.set(0);
    if warp.stack_layout(id).is(StackLayout::PRIORITY) {
        header.older.set(0);
        merge_heaps(warp, id, newest, chunk);
    } else {
        header.older.set(newest);
        if state.chunks.get() == 0 { &state.oldest } else { &warp.chunk(newest).0.newer }.set(chunk);
        state.newest.set(chunk);
    }
    state.chunks.set(state.chunks.get() + 1);
}

/// From the first lane: removes the newest chunk or the `oldest`; by priority, the best.
#[inline(always)]
pub fn pop<H: Hardware>(warp: Warp<'_, H>, id: u32, oldest: bool) -> u32 {
    let (state, by_priority) = (warp.stack_state(id), warp.stack_layout(id).is(StackLayout::PRIORITY));
    let end = if oldest && !by_priority { &state.oldest } else { &state.newest };
    let (chunk, header) = (end.get(), warp.chunk(end.get()).0);
    state.chunks.set(state.chunks.get() - 1);
    if by_priority {
        merge_heaps(warp, id, header.older.get(), header.newer.get());
    } else {
        // The count marks the ends, so the neighbour's stale link is never followed.
        end.set(if oldest { header.newer.get() } else { header.older.get() });
    }
    chunk
}

/// Makes the union of two skew heaps the stack's heap.
#[inline(never)]
fn merge_heaps<H: Hardware>(warp: Warp<'_, H>, id: u32, mut first: u32, mut second: u32) {
    let (state, header) = (warp.stack_state(id), |chunk| warp.chunk(chunk).0);
    let mut hole = &state.newest;
    while first != 0 && second != 0 {
        if header(second).key.get() < header(first).key.get() {
            (first, second) = (second, first);
        }
        hole.set(first);
        let parent = header(first);
        first = parent.newer.replace(parent.older.get());
        hole = &parent.older;
    }
    hole.set(first | second);
    if state.newest.get() != 0 {
        state.chunk_key.set(header(state.newest.get()).key.get() as u32);
    }
}
