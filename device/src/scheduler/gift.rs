//! What a busy worker gives to idle ones.

use bytemuck::{Pod, Zeroable};

use super::group::Narrow;
use super::memory::Warp;
use super::pace::HEAVY_TICKS;
use super::stack::Stack;
use crate::Group;
use crate::hardware::Hardware;
use crate::layout::{Span, StackLayout};

/// The most workers that get whole chunks or a share of the stack from one look.
const MOST_TAKERS: u32 = 8;
/// The most stations that get a part of a range before one of its tasks is run.
const SPREAD_TRIES: u32 = 3;

/// How a stack is shared out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// Its oldest chunks, which hold the largest subtrees, as they are.
    Chunks,
    /// Its slots are dealt out like cards, so that all get subtrees of every size.
    Deal,
    /// The range in this slot is cut into equal parts.
    Cut(u32),
}

/// The tasks that a worker can spare.
#[derive(Clone, Copy)]
struct Surplus {
    id: u32,
    form: Form,
    takers: u32,
}

/// Idle workers of one station, who are owed a chunk each.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Takers {
    bits: u64,
    station: u32,
    count: u32,
}

impl<H: Hardware> Stack<'_, H> {
    #[inline(always)]
    fn span(self, index: u32) -> Span {
        self.slot(index).at(u32::from(self.layout().span_word)).read()
    }

    /// Whether its steps are long next to a hand-over.
    #[inline(always)]
    pub fn is_heavy(self) -> bool {
        self.state().step_ticks.get() >= HEAVY_TICKS
    }

    /// `is_next` keeps back a batch for this worker. `heavy` makes even one task worth giving.
    #[inline(always)]
    fn surplus(self, is_next: bool, heavy: bool) -> Option<Surplus> {
        let (layout, top, id) = (self.layout(), self.top(), self.id);
        let chunks = self.state().chunks.get().saturating_sub(u32::from(top == 0));
        if chunks != 0 {
            return Some(Surplus { id, form: Form::Chunks, takers: chunks.min(MOST_TAKERS) });
        }
        let (mut batch, mut cut) = (layout.batch, None);
        if layout.is(StackLayout::RANGE) && top != 0 {
            let part = if heavy { batch } else { 4 * batch };
            let (longest, tasks) = survey(self.warp, id, part * (H::LANES + 1));
            let (slot, len) = (u32::from(!(longest as u16)), longest >> 16);
            cut = (len >= 2 * part).then(|| Surplus { id, form: Form::Cut(slot), takers: len / part - 1 });
            // From here on it counts slots.
            batch = batch * top / tasks.max(1);
        }
        // A few light tasks would leave the taker's lanes empty, and are run sooner than sent.
        let (kept, least) =
            (if is_next || !heavy { batch } else { 0 }, if heavy { 1 } else { batch.div_ceil(2) });
        let takers =
            (top / batch.div_ceil(if kept == 0 { 4 } else { 2 })).saturating_sub(1).clamp(1, MOST_TAKERS);
        let deal = (top >= kept + least).then_some(Surplus { id, form: Form::Deal, takers });
        cut.filter(|cut| deal.is_none_or(|deal| cut.takers >= deal.takers)).or(deal)
    }
}

/// Measures a stack of ranges. First, the length of the longest, or of the oldest that has `ample` indices,
/// above the complement of its slot. Second, the tasks of all, with at most a batch from each.
///
/// It has three callers, whose code would be much longer with it inlined.
#[inline(never)]
fn survey<H: Hardware>(warp: Warp<'_, H>, id: u32, ample: u32) -> (u32, u32) {
    let (stack, mut index, mut longest, mut tasks) = (Stack { warp, id }, H::lane(), 0, 0);
    while index < stack.top() {
        let span = stack.span(index);
        let len = (span.end - span.start).min(ample.into()) as u32;
        longest = longest.max(len << 16 | u32::from(!(index as u16)));
        tasks += len.min(stack.layout().batch);
        index += H::LANES;
    }
    let lanes = Narrow::whole(warp);
    (lanes.reduce(longest, u32::max), lanes.reduce(tasks, |a, b| a + b))
}

impl<H: Hardware> Warp<'_, H> {
    /// What a stack of the current phase can spare. Tasks that wait while another procedure runs
    /// come first: they have waited longest, and are often what makes that procedure's tasks.
    /// Short continuations come last, since their taker would be idle again at once.
    #[inline(always)]
    fn surplus(self) -> Option<Surplus> {
        let running = Stack { warp: self, id: self.state().running.get() };
        let (mut most, mut last, mut is_busy) = (None::<Surplus>, None, !running.is_empty());
        let is_slow = is_busy && running.is_heavy();
        for id in self.active_procedures().filter(|id| *id != running.id) {
            let stack = Stack { warp: self, id };
            let best = if stack.layout().is(StackLayout::CONTINUATION) && !stack.is_heavy() {
                &mut last
            } else {
                &mut most
            };
            if let Some(surplus) = stack.surplus(!is_busy, is_slow || stack.is_heavy())
                && best.is_none_or(|best| surplus.takers > best.takers)
            {
                *best = Some(surplus);
            }
            is_busy |= !stack.is_empty();
        }
        most.or_else(|| running.surplus(true, running.is_heavy())).or(last)
    }

    /// From any lane: claims up to `most` of a station's `idle` workers.
    #[inline(always)]
    pub fn claim_some(self, station: u32, idle: u64, most: u32) -> u64 {
        // Givers start at different bits, so that they seldom want the same worker.
        let turn = self.state().worker.get().wrapping_mul(23).wrapping_add(H::lane()) % u64::BITS;
        let mut unwanted = idle.rotate_right(turn);
        for _ in 0..most {
            unwanted &= unwanted.wrapping_sub(1);
        }
        self.exchange().claim(station, idle & !unwanted.rotate_left(turn))
    }

    /// Gives what it can spare to the workers that were `idle` at `station`.
    #[inline(never)]
    pub fn give(self, station: u32, idle: u64) {
        if let Some(surplus) = self.surplus() {
            self.give_away(surplus, station, idle);
        }
    }

    /// Shares out a range of warp-wide tasks before the next is run. Waiting for the look after it would
    /// cost a task's time at each level of the hand-overs.
    #[inline(never)]
    pub fn spread(self, id: u32) {
        for _ in 0..SPREAD_TRIES {
            let stack = Stack { warp: self, id };
            let Some(surplus) = stack.surplus(true, stack.is_heavy()) else { return };
            let [station, idle] = self.lead(|| {
                let station = &self.state().station;
                let station = station.replace(self.station_after(station.get(), 1));
                [station.into(), self.exchange().idle_at(station)]
            });
            if idle == 0 {
                return;
            }
            self.give_away(surplus, station as u32, idle);
        }
    }

    #[inline(always)]
    fn give_away(self, Surplus { id, form, takers }: Surplus, station: u32, idle: u64) {
        let takers = self.lead(|| {
            let bits = self.claim_some(station, idle, takers.min(H::LANES));
            let state = self.state();
            state.hand_overs.set(state.hand_overs.get() + u64::from(bits.count_ones()));
            Takers { bits, station, count: bits.count_ones() }
        });
        if takers.count == 0 {
            return;
        }
        let stack = Stack { warp: self, id };
        let chunk = match form {
            Form::Chunks => oldest_chunks(stack, takers.count),
            Form::Deal => deal(stack, takers.count),
            Form::Cut(slot) => cut(stack, slot, takers.count),
        };
        self.sync();
        if H::lane() < takers.count {
            let bit = (0..H::lane()).fold(takers.bits, |bits, _| bits & (bits - 1)).trailing_zeros();
            self.record_post(takers.station, bit);
            self.exchange().post(takers.station, bit, chunk);
        }
        self.record_hand_over();
    }

    /// An empty chunk for each of the first `count` lanes.
    #[inline(always)]
    fn empty_chunks(self, count: u32) -> u32 {
        let (state, lane) = (self.state(), H::lane());
        let spares = state.spares.get();
        let chunk = match spares.checked_sub(lane + 1) {
            _ if lane >= count => 0,
            Some(place) => state.spare[place as usize % state.spare.len()].get(),
            None => self.new_chunk(),
        };
        self.set(&state.spares, spares.saturating_sub(count));
        self.check_alive();
        chunk
    }
}

#[inline(always)]
fn oldest_chunks<H: Hardware>(stack: Stack<'_, H>, takers: u32) -> u32 {
    let mut mine = 0;
    for taker in 0..takers {
        let chunk = stack.warp.lead(|| stack.unlink(true));
        mine = if taker == H::lane() { chunk } else { mine };
    }
    mine
}

#[inline(always)]
fn deal<H: Hardware>(stack: Stack<'_, H>, takers: u32) -> u32 {
    let (warp, layout, top, hands) = (stack.warp, stack.layout(), stack.top(), takers + 1);
    let share = (top / hands).clamp(1, layout.per_chunk);
    let chunk = warp.empty_chunks(takers);
    for first in (0..top).step_by(H::LANES as usize) {
        let index = first + H::lane();
        let (round, hand) = (index / hands, index % hands);
        let taker = warp.shuffle(chunk, hand % H::LANES);
        let target = || match () {
            () if round >= share => stack.slot(index - takers * share),
            () if hand == takers => stack.slot(round),
            () => warp.chunk(taker).1.at(round * layout.slot_words),
        };
        warp.permute((index < top).then(|| (stack.slot(index), target())), layout.slot_words);
    }
    if H::lane() < takers {
        warp.label(chunk, stack.id, share);
    }
    warp.set(&stack.state().sorted, 0);
    stack.set_top(top - takers * share);
    chunk
}

#[inline(always)]
fn cut<H: Hardware>(stack: Stack<'_, H>, index: u32, takers: u32) -> u32 {
    let (warp, layout, lane) = (stack.warp, stack.layout(), H::lane());
    let (slot, span, span_word) = (stack.slot(index), stack.span(index), u32::from(layout.span_word));
    let batch = u64::from(layout.batch);
    let part = (span.end - span.start) / (u64::from(takers + 1) * batch) * batch;
    let chunk = warp.empty_chunks(takers);
    if lane < takers {
        let copy = warp.chunk(chunk).1;
        for word in 0..layout.slot_words {
            copy.set(word, slot.get(word));
        }
        let start = span.start + u64::from(lane) * part;
        copy.at(span_word).write(Span { start, end: start + part });
        warp.label(chunk, stack.id, 1);
    }
    warp.lead(|| {
        slot.at(span_word).write(span.start + u64::from(takers) * part);
        // Each part answers the range's reply, so its join must wait for that many more.
        let reply = slot.get(span_word + crate::layout::Shape::REPLY_AFTER_SPAN);
        warp.await_more(warp.launch(), warp.launch().block.frame_words, reply, takers);
    });
    chunk
}
