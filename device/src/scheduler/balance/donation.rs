//! What a busy worker donates to idle ones, and how they take it in. All lanes call these together.

use bytemuck::{Pod, Zeroable};

use super::intervals::SLOW_BATCH_TICKS;
use super::mailboxes::Mailboxes;
use crate::abi::{Span, StackLayout};
use crate::api::Group;
use crate::hardware::Hardware;
use crate::scheduler::alloc::{Frames, chunks};
use crate::scheduler::queue::{Stack, move_slots};
use crate::scheduler::sync::{Tile, Warp};
use crate::scheduler::trace::events;

/// The most workers that get whole chunks, or a share of the stack, from one poll.
const MOST_RECEIVERS: u32 = 8;
/// The most shards that get a part of a range before one of its tasks is run.
const SPREAD_TRIES: u32 = 3;

/// How a stack's tasks are shared out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    /// Its oldest chunks, which hold the largest subtrees, go as they are.
    Chunks,
    /// Its slots are split round robin, so that every share has subtrees of every size.
    SplitStack,
    /// The range in this slot is split into equal parts.
    SplitRange(u32),
}

/// The tasks of the procedure `id` that a worker can spare.
#[derive(Clone, Copy)]
struct Surplus {
    id: u32,
    method: Method,
    receivers: u32,
}

/// Idle workers of one shard that have been claimed, and must get a chunk each.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Receivers {
    bits: u64,
    shard: u32,
    count: u32,
}

#[inline(always)]
fn span<H: Hardware>(stack: Stack<'_, H>, index: u32) -> Span {
    stack.slot(index).at(u32::from(stack.layout().span_word)).read()
}

/// Whether a stack's batches take long next to a donation.
#[inline(always)]
pub fn is_slow<H: Hardware>(stack: Stack<'_, H>) -> bool {
    stack.state().batch_ticks.get() >= SLOW_BATCH_TICKS
}

/// A batch is kept back for this worker, unless the stack is `slow` and is not the one that `runs_next`. If it is
/// `slow`, one spare task is worth donating; otherwise it takes half a batch.
#[inline(always)]
fn surplus_of<H: Hardware>(stack: Stack<'_, H>, runs_next: bool, slow: bool) -> Option<Surplus> {
    let (layout, top, id) = (stack.layout(), stack.top(), stack.id());
    let chunks = stack.state().chunks.get().saturating_sub(u32::from(top == 0));
    if chunks != 0 {
        return Some(Surplus { id, method: Method::Chunks, receivers: chunks.min(MOST_RECEIVERS) });
    }
    let (mut batch, mut of_range) = (layout.batch, None);
    if layout.is(StackLayout::RANGE) && top != 0 {
        let part = if slow { batch } else { 4 * batch };
        let (longest, tasks) = measure_ranges(stack, part * (H::LANES + 1));
        let (method, len) = (Method::SplitRange(u32::from(!(longest as u16))), longest >> 16);
        of_range = (len >= 2 * part).then(|| Surplus { id, method, receivers: len / part - 1 });
        // From here on a batch is counted in slots, not in tasks.
        batch = batch * top / tasks.max(1);
    }
    // A few quick tasks would leave the receiver's lanes empty, and are run sooner than sent.
    let (kept, least) =
        (if runs_next || !slow { batch } else { 0 }, if slow { 1 } else { batch.div_ceil(2) });
    let receivers =
        (top / batch.div_ceil(if kept == 0 { 4 } else { 2 })).saturating_sub(1).clamp(1, MOST_RECEIVERS);
    let of_stack = (top >= kept + least).then_some(Surplus { id, method: Method::SplitStack, receivers });
    of_range.filter(|range| of_stack.is_none_or(|stack| range.receivers >= stack.receivers)).or(of_stack)
}

/// Measures a stack of ranges, with each length capped at `ample`. The first result is the greatest length
/// (high half) and the complement of its slot (low half), so the oldest wins a tie. The second is the tasks
/// of all, with at most a batch from each.
///
/// Its caller is inlined in three places, so this is not.
#[inline(never)]
fn measure_ranges<H: Hardware>(stack: Stack<'_, H>, ample: u32) -> (u32, u32) {
    let (mut index, mut longest, mut tasks) = (H::lane(), 0, 0);
    while index < stack.top() {
        let span = span(stack, index);
        let len = (span.end - span.start).min(ample.into()) as u32;
        longest = longest.max(len << 16 | u32::from(!(index as u16)));
        tasks += len.min(stack.layout().batch);
        index += H::LANES;
    }
    let lanes = Tile::whole(stack.warp());
    (lanes.reduce(longest, u32::max), lanes.reduce(tasks, |a, b| a + b))
}

/// What a stack of the current phase can spare. Tasks that wait while another procedure runs
/// come first: they have waited longest, and are often what makes that procedure's tasks.
/// Quick continuations come last, since their receiver would be idle again at once.
#[inline(always)]
fn surplus<H: Hardware>(warp: Warp<'_, H>) -> Option<Surplus> {
    let running = Stack::of(warp, warp.state().running.get());
    let (mut most, mut last, mut is_busy) = (None::<Surplus>, None, !running.is_empty());
    let is_behind_slow = is_busy && is_slow(running);
    for stack in Stack::active(warp).filter(|stack| stack.id() != running.id()) {
        let best = if stack.layout().is(StackLayout::CONTINUATION) && !is_slow(stack) {
            &mut last
        } else {
            &mut most
        };
        if let Some(surplus) = surplus_of(stack, !is_busy, is_behind_slow || is_slow(stack))
            && best.is_none_or(|best| surplus.receivers > best.receivers)
        {
            *best = Some(surplus);
        }
        is_busy |= !stack.is_empty();
    }
    most.or_else(|| surplus_of(running, true, is_slow(running))).or(last)
}

/// Donates what the worker can spare to those that were `idle` in `shard`.
///
/// If other procedures' tasks leave some idle, those get the running procedure's. Otherwise one that leaves a small
/// task behind in every batch would give away only those, and never spread.
#[inline(never)]
pub fn donate<H: Hardware>(warp: Warp<'_, H>, shard: u32, mut idle: u64) {
    let (mut next, running) = (surplus(warp), Stack::of(warp, warp.state().running.get()));
    while let Some(surplus) = next {
        idle &= !send(warp, surplus, shard, idle);
        next = (idle != 0 && surplus.id != running.id())
            .then(|| surplus_of(running, true, is_slow(running)))
            .flatten();
    }
}

/// Shares out a range of tasks of a warp or a team before the next is run. Waiting for the poll after it would
/// cost a task's time at each level of the donations.
#[inline(never)]
pub fn spread<H: Hardware>(stack: Stack<'_, H>) {
    let warp = stack.warp();
    for _ in 0..SPREAD_TRIES {
        let Some(surplus) = surplus_of(stack, true, is_slow(stack)) else { return };
        let [shard, idle] = warp.on_first_lane(|| {
            let (next, mailboxes) = (&warp.state().next_shard, Mailboxes::of(warp));
            let shard = next.replace(mailboxes.shard_after(next.get(), 1));
            [shard.into(), mailboxes.idle_in(shard)]
        });
        if idle == 0 {
            return;
        }
        send(warp, surplus, shard as u32, idle);
    }
}

/// Returns the bits of the workers that got something.
#[inline(always)]
fn send<H: Hardware>(
    warp: Warp<'_, H>,
    Surplus { id, method, receivers }: Surplus,
    shard: u32,
    idle: u64,
) -> u64 {
    let receivers = warp.on_first_lane(|| {
        let (bits, state) =
            (Mailboxes::of(warp).claim_some(shard, idle, receivers.min(H::LANES)), warp.state());
        state.hand_overs.set(state.hand_overs.get() + u64::from(bits.count_ones()));
        Receivers { bits, shard, count: bits.count_ones() }
    });
    if receivers.count == 0 {
        return 0;
    }
    // Each of the first lanes gets the chunk for one receiver.
    let stack = Stack::of(warp, id);
    let chunk = match method {
        Method::Chunks => oldest_chunks(stack, receivers.count),
        Method::SplitStack => split_stack(stack, receivers.count),
        Method::SplitRange(slot) => split_range(stack, slot, receivers.count),
    };
    warp.sync();
    if H::lane() < receivers.count {
        let bit = (0..H::lane()).fold(receivers.bits, |bits, _| bits & (bits - 1)).trailing_zeros();
        events::posting(warp, receivers.shard, bit);
        Mailboxes::of(warp).post(receivers.shard, bit, chunk);
    }
    events::donated(warp);
    receivers.bits
}

#[inline(always)]
fn oldest_chunks<H: Hardware>(stack: Stack<'_, H>, receivers: u32) -> u32 {
    let mut mine = 0;
    for receiver in 0..receivers {
        let chunk = stack.warp().on_first_lane(|| stack.pop_oldest_chunk());
        mine = if receiver == H::lane() { chunk } else { mine };
    }
    mine
}

/// Gives the oldest slots in turn to the receivers and to this worker, at most a chunk's worth each. This
/// worker's share moves to the bottom of the stack, and the newer slots follow it.
#[inline(always)]
fn split_stack<H: Hardware>(stack: Stack<'_, H>, receivers: u32) -> u32 {
    let (warp, layout, top, shares) = (stack.warp(), stack.layout(), stack.top(), receivers + 1);
    let share_len = (top / shares).clamp(1, layout.per_chunk);
    let chunk = chunks::allocate_per_lane(warp, receivers);
    for first in (0..top).step_by(H::LANES as usize) {
        let index = first + H::lane();
        let (round, share) = (index / shares, index % shares);
        let target_chunk = warp.shuffle(chunk, share % H::LANES);
        let target = || match () {
            () if round >= share_len => stack.slot(index - receivers * share_len),
            () if share == receivers => stack.slot(round),
            () => warp.chunk(target_chunk).1.at(round * layout.slot_words),
        };
        move_slots(warp, (index < top).then(|| (stack.slot(index), target())), layout.slot_words);
    }
    if H::lane() < receivers {
        chunks::set_header(warp, chunk, stack.id(), share_len);
    }
    warp.set(&stack.state().sorted, 0);
    stack.set_top(top - receivers * share_len);
    chunk
}

#[inline(always)]
fn split_range<H: Hardware>(stack: Stack<'_, H>, index: u32, receivers: u32) -> u32 {
    let (warp, layout, lane) = (stack.warp(), stack.layout(), H::lane());
    let (slot, span, span_word) = (stack.slot(index), span(stack, index), u32::from(layout.span_word));
    let batch = u64::from(layout.batch);
    let part = (span.end - span.start) / (u64::from(receivers + 1) * batch) * batch;
    let chunk = chunks::allocate_per_lane(warp, receivers);
    if lane < receivers {
        let copy = warp.chunk(chunk).1;
        for word in 0..layout.slot_words {
            copy.set(word, slot.get(word));
        }
        let start = span.start + u64::from(lane) * part;
        copy.at(span_word).write(Span { start, end: start + part });
        chunks::set_header(warp, chunk, stack.id(), 1);
    }
    warp.on_first_lane(|| {
        slot.at(span_word).write(span.start + u64::from(receivers) * part);
        // Each part answers the range's reply, so its join must wait for that many more.
        let frames = Frames::new(warp, warp.launch(), warp.launch().block.frame_words);
        if let Some(counter) = frames.counter(slot.get(span_word + Span::WORDS)) {
            counter.await_more(receivers);
        }
    });
    chunk
}

/// Takes in the tasks of a chunk that has become this worker's, and frees it.
#[inline(never)]
pub fn receive<H: Hardware>(warp: Warp<'_, H>, chunk: u32) {
    let (header, slots) = warp.chunk(chunk);
    // An initial chunk may be one that was free at a pause, whose header has nothing but its count.
    if header.count.get() != 0 {
        let stack = Stack::of(warp, u32::from(header.procedure.get()));
        stack.push_slots(
            slots.at(u32::from(header.first.get()) * stack.layout().slot_words),
            header.count.get(),
        );
    }
    warp.on_first_lane(|| chunks::free_cached(warp, chunk));
    events::received(warp);
}
