//! Keeps only the *due* tasks of an `Order::Buckets` procedure on its stack: those within a few buckets of the
//! device's lowest. The others are *deferred*, in a radix heap of chunks. All lanes call these together.
//!
//! A deferred task is on the list for the highest bit in which its bucket differs from the last due one. Once a
//! list's lowest bucket is due, the whole list goes back to the stack. Those of its tasks that are deferred again
//! then go to lower lists, so none moves more than 32 times.

use bytemuck::{Pod, Zeroable};

use super::chunk_queue;
use super::copy::move_slots;
use super::stack::Stack;
use crate::abi::StackLayout;
use crate::hardware::Hardware;
use crate::math::Bits;
use crate::scheduler::alloc::chunks;
use crate::scheduler::mem::Words;
use crate::scheduler::sync::Warp;

/// How many buckets are due at once. With fewer, workers would wait for the news that the lowest has emptied.
const DUE_BUCKETS: u32 = 4;
/// Spilled chunks may hold no due task at all, and a poll must not wait for all of them.
const MOST_REFILLS: u32 = 4;

/// Chunks that are linked by `older`. All but the newest are full, and every header says so until a pause.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct List {
    newest: u32,
    /// The tasks in the newest chunk.
    count: u32,
    lowest_bucket: u32,
}

const _: () = assert!(u32::BITS * size_of::<List>() as u32 == StackLayout::LIST_BYTES);

/// The lists follow the stack's slots.
#[inline(always)]
fn list_at(slots: Words, layout: &StackLayout, number: u32) -> Words {
    slots.at(layout.capacity * layout.slot_words + number * (size_of::<List>() as u32 / 4))
}

/// The numbers of the lists that have tasks.
#[inline(always)]
fn filled_lists<H: Hardware>(stack: Stack<'_, H>) -> impl Iterator<Item = u32> {
    stack.state().lists.get().set_bits()
}

#[inline(always)]
fn last_due<H: Hardware>(warp: Warp<'_, H>) -> u32 {
    warp.state().lowest_bucket.get().saturating_add(DUE_BUCKETS - 1)
}

/// From any lane: the lowest bucket that a stack has deferred.
#[inline(always)]
pub fn lowest_deferred<H: Hardware>(stack: Stack<'_, H>) -> Option<u32> {
    (stack.state().lists.get() != 0).then(|| stack.state().chunk_key.get())
}

/// Brings back the deferred tasks that have become due. False if there are none.
#[inline(always)]
pub fn release_due<H: Hardware>(stack: Stack<'_, H>) -> bool {
    let warp = stack.warp();
    let has_due = warp.any(lowest_deferred(stack).is_some_and(|bucket| bucket <= last_due(warp)));
    if has_due {
        release(stack);
    }
    has_due
}

#[inline(never)]
fn release<H: Hardware>(stack: Stack<'_, H>) {
    let (warp, layout, state) = (stack.warp(), stack.layout(), stack.state());
    let (mut kept, mut lowest) = (0, u32::MAX);
    for number in filled_lists(stack) {
        let list: List = list_at(stack.slot(0), layout, number).read();
        if list.lowest_bucket > last_due(warp) {
            (kept, lowest) = (kept | 1 << number, lowest.min(list.lowest_bucket));
            continue;
        }
        let (header, slots) = warp.chunk(list.newest);
        let mut full = header.older.get();
        stack.push_slots(slots, list.count);
        warp.on_first_lane(|| {
            chunks::free_cached(warp, list.newest);
            state.deferred_chunks.set(state.deferred_chunks.get() - 1);
            while full != 0 {
                let older = warp.chunk(full).0.older.get();
                chunk_queue::push(warp, stack.id(), core::mem::replace(&mut full, older));
                state.deferred_chunks.set(state.deferred_chunks.get() - 1);
            }
        });
    }
    warp.on_first_lane(|| {
        state.lists.set(kept);
        state.chunk_key.set(lowest);
    });
}

/// Leaves only due tasks on the stack, and a batch of them if the worker has so many.
///
/// `layout` and `slots` are the stack's, as the caller knows them: the compiler can then unroll each copy.
#[inline(always)]
pub fn keep_due<H: Hardware>(stack: Stack<'_, H>, layout: &StackLayout, slots: Words) {
    let (warp, top) = (stack.warp(), stack.top());
    // The tasks that lag furthest are the job's critical path, and seldom need any of this. One vote tells.
    let own = if H::lane() < top {
        slots.get(H::lane() * layout.slot_words + u32::from(layout.key_word))
    } else {
        0
    };
    let has_due = lowest_deferred(stack).is_some_and(|bucket| bucket <= last_due(warp));
    if !warp.any((own > last_due(warp)) | has_due | (top > H::LANES) | stack.has_chunks()) {
        return;
    }
    release_due(stack);
    for refills in 0.. {
        defer_new(stack, layout, slots);
        if !warp.any(stack.top() < layout.batch && stack.has_chunks()) || refills == MOST_REFILLS {
            return;
        }
        stack.refill();
        warp.set(&stack.state().sorted, 0);
    }
}

/// Defers those of the slots that were added since the last time that are not due, and closes the gaps.
#[inline(always)]
fn defer_new<H: Hardware>(stack: Stack<'_, H>, layout: &StackLayout, slots: Words) {
    let (warp, state, top) = (stack.warp(), stack.state(), stack.top());
    let (mut first, last_due) = (state.sorted.get(), last_due(warp));
    let (mut kept, slot) = (first, |index: u32| slots.at(index * layout.slot_words));
    while warp.any(first < top) {
        let (index, is_slot) = (first + H::lane(), first + H::lane() < top);
        let bucket = if is_slot { slot(index).get(layout.key_word.into()) } else { 0 };
        let (is_due, mut waits) = (is_slot && bucket <= last_due, bucket > last_due);
        let (due, mut waiting) = (warp.ballot(is_due), warp.ballot(waits));
        let (number, leaves_gaps) = ((bucket ^ last_due | 1).ilog2(), waiting != 0 || kept != first);
        while waiting != 0 {
            let chosen = warp.shuffle(number, waiting.trailing_zeros());
            let own = (waits && number == chosen).then(|| (slot(index), bucket));
            waits &= !defer(stack, layout, (chosen, list_at(slots, layout, chosen)), own);
            waiting = warp.ballot(waits);
        }
        if leaves_gaps {
            move_slots(warp, is_due.then(|| (slot(index), slot(kept + warp.rank(due)))), layout.slot_words);
        }
        (first, kept) = (first + H::LANES, kept + due.count_ones());
    }
    warp.sync();
    if H::lane() == 0 {
        state.top.set(kept);
        state.sorted.set(kept);
    }
    warp.sync();
}

/// Copies the lanes' slots, with their buckets, to one list, as far as a chunk has room. True if this lane's went.
#[inline(always)]
fn defer<H: Hardware>(
    stack: Stack<'_, H>,
    layout: &StackLayout,
    (number, place): (u32, Words),
    slot: Option<(Words, u32)>,
) -> bool {
    let (warp, state, adding) = (stack.warp(), stack.state(), stack.warp().ballot(slot.is_some()));
    let bucket = warp.reduce(slot.map_or(u32::MAX, |(_, bucket)| bucket), u32::min);
    let empty = List { newest: 0, count: layout.per_chunk, lowest_bucket: bucket };
    let mut list = if state.lists.get() >> number & 1 != 0 { place.read() } else { empty };
    if warp.any(list.count == layout.per_chunk) {
        (list.newest, list.count) = (add_chunk(stack, list.newest), 0);
    }
    let index = list.count + warp.rank(adding);
    let moved = slot.filter(|_| index < layout.per_chunk);
    if let Some((from, _)) = moved {
        let to = warp.chunk(list.newest).1.at(index * layout.slot_words);
        (0..layout.slot_words).for_each(|word| to.set(word, from.get(word)));
    }
    warp.sync();
    if H::lane() == 0 {
        let count = (list.count + adding.count_ones()).min(layout.per_chunk);
        place.write(List { count, lowest_bucket: list.lowest_bucket.min(bucket), ..list });
        state.chunk_key.set(lowest_deferred(stack).map_or(bucket, |lowest| lowest.min(bucket)));
        state.lists.set(state.lists.get() | 1 << number);
    }
    warp.sync();
    moved.is_some()
}

#[inline(never)]
fn add_chunk<H: Hardware>(stack: Stack<'_, H>, older: u32) -> u32 {
    let (warp, state) = (stack.warp(), stack.state());
    warp.on_first_lane(|| {
        let chunk = chunks::allocate_cached(warp);
        chunks::set_header(warp, chunk, stack.id(), stack.layout().per_chunk);
        warp.chunk(chunk).0.older.set(older);
        state.deferred_chunks.set(state.deferred_chunks.get() + 1);
        chunk
    })
}

/// For a pause: gives each list's newest chunk its true count, which the host reads.
#[inline(never)]
pub fn close_lists<H: Hardware>(warp: Warp<'_, H>) {
    warp.on_first_lane(|| {
        for stack in Stack::all(warp) {
            for number in filled_lists(stack) {
                let list: List = list_at(stack.slot(0), stack.layout(), number).read();
                warp.chunk(list.newest).0.count.set(list.count);
            }
        }
    });
}
