//! The hot loops: batch after batch of one procedure, until something else is due.

use super::child::Child;
use super::context::Context;
use super::outbox::Outbox;
use super::timer::SliceTimer;
use super::worker::Worker;
use crate::abi::StackLayout;
use crate::api::{Graph, List, Lists, Order, Payload, Procedure, Visitor, blank, without_padding};
use crate::hardware::Hardware;
use crate::limits::WARP;
use crate::scheduler::balance::{donation, lowest_bucket};
use crate::scheduler::queue::{Stack, Window, choice};
use crate::scheduler::sync::{Team, Tile};

/// From all lanes: runs a time slice of the procedure `id`, which needs no team.
#[inline(always)]
pub fn run<G: Graph, H: Hardware>(worker: &Worker<'_, G, H>, id: u32) {
    worker.begin_slice(Some(id));
    G::Procedures::visit(id, Run(worker));
    worker.counters().record::<G>(id);
}

struct Run<'w, 'a, G: Graph, H: Hardware>(&'w Worker<'a, G, H>);

impl<G: Graph, H: Hardware> Visitor<G> for Run<'_, '_, G, H> {
    #[inline(always)]
    fn visit<P: Procedure<Graph = G>>(self)
    where
        G: Lists<P>,
    {
        if const { Child::<P>::INFO.runs_in_registers() } {
            run_in_registers::<P, H>(self.0);
        } else if const { H::LANES == 1 || !Child::<P>::INFO.needs_team() } {
            run_from_stack::<P, H>(self.0);
        }
    }
}

/// One-thread tasks, newest first. A lane goes on with its task's first child. Second children are
/// pushed, and lanes without a child pop, by ballot, so no atomic in global memory is needed. The rest of an
/// [`Each`](crate::Each) is pushed before its first task runs, so that it takes no registers meanwhile.
///
/// The loop has no call, since the assembler would keep its state in memory for one. It ends
/// instead when the stack must spill or refill, and always has room for two children of each lane.
#[inline(always)]
fn run_in_registers<P: Procedure<Graph: Lists<P>>, H: Hardware>(worker: &Worker<'_, P::Graph, H>) {
    let (warp, id) = (worker.warp(), Child::<P>::ID);
    let (info, layout, is_global) = worker.describe::<P>();
    let batch = if info.has_scratch() { layout.batch } else { H::LANES };
    let (stack, room) = (Stack::of(warp, id), layout.capacity - 2 * H::LANES);
    if warp.any(stack.top().wrapping_sub(batch) > room) {
        stack.resize(batch, room + batch);
    }
    H::mark_converged::<P, 0>();
    // The shuffles keep the assembler from computing these anew in each batch.
    let slots = warp.slots(&StackLayout { offset: warp.shuffle(layout.offset, 0), ..*layout }, is_global);
    let ([below, lane], lanes) =
        (warp.shuffle([H::below(), H::lane()], H::lane()), warp.shuffle(H::LANES, 0));
    let (slot, rank) =
        (|index: u32| slots.at(index * info.slot_words), |votes: u32| (votes & below).count_ones());
    // Scratch may leave room for fewer tasks than lanes.
    let is_used = !info.has_scratch() || H::lane() < batch;

    let (mut task, mut busy) = (blank::<P::Payload>(), false);
    // Pops a task for each of the `wanting` lanes, of which this is the `rank`th. The result is the number of
    // tasks left on the stack, or if it is negative, of lanes left without one.
    let pop = |top: u32, wanting: u32, rank: u32, task: &mut P::Payload, busy: &mut bool| {
        let index = top as i32 - 1 - rank as i32;
        if !*busy & is_used & (index >= 0) {
            *task = slot(index as u32).read_payload::<P>();
        }
        *busy |= is_used & (index >= 0);
        warp.sync();
        top as i32 - wanting as i32
    };

    let mut left = pop(warp.shuffle(stack.top(), 0), batch, H::lane(), &mut task, &mut busy);
    // The stack's size is now in a register. Its counter in shared memory counts the *extra* children instead:
    // those after a task's second.
    stack.set_top(0);
    let (has_chunks, mut timer, mut unfilled, mut extra) =
        (warp.any(stack.has_chunks()), SliceTimer::START, 0, 0u32);
    loop {
        unfilled += left.min(0).unsigned_abs();
        left = left.max(0);
        worker.counters().scheduled();
        loop {
            let mut top = left as u32;
            if P::Payload::IS_EACH {
                let rest = task.without_first();
                let has_rest = busy & rest.has_items();
                let pushing = warp.ballot(has_rest);
                if has_rest {
                    worker.counters().count_spawn(id, None);
                    slot(top + rank(pushing)).write_payload::<P>(rest);
                }
                top += pushing.count_ones();
            }
            let alone = Tile::<H>::new(warp, H::lane(), 1);
            let context = Context::<P, H, _>::new(worker, alone, worker.index(), H::lane(), 0);
            let Outbox { first, second, has_extra, extra_base } = context.outbox();
            extra_base.set(top.wrapping_sub(extra));
            // The task's own payload stands in for missing children, since it is in registers already.
            first.child.set(task);
            second.child.set(task);
            worker.counters().before_batch();
            if busy {
                P::run(task, &context);
            }
            H::mark_converged::<P, 1>();
            worker.counters().after_batch(busy);
            let (has_first, has_second) = (first.is_full.get(), second.is_full.get());
            if !H::never(has_extra.get()) {
                warp.sync();
                let before = core::mem::replace(&mut extra, stack.top());
                top = (top + extra.wrapping_sub(before))
                    .min(layout.capacity - Outbox::<P::Payload>::HELD * H::LANES);
            }
            let pushing = if H::never(has_second) { 0 } else { warp.ballot(has_second) };
            if has_second {
                slot(top + rank(pushing)).write_payload::<P>(second.child.get());
            }
            // Where a task has two children or none, one vote tells both who pushes and who pops.
            let (wanting, own_rank) = if H::never(info.has_scratch() | (has_first != has_second)) {
                (lanes - pushing.count_ones(), lane - rank(pushing))
            } else {
                let wanting = warp.ballot(!has_first & is_used);
                (wanting.count_ones(), rank(wanting))
            };
            warp.sync();
            (task, busy) = (without_padding(first.child.get()), has_first);
            left = pop(top + pushing.count_ones(), wanting, own_rank, &mut task, &mut busy);
            worker.frame_cache().rebalance();
            // The cast makes a negative `left` large.
            if timer.count_batch() | (left as u32 > room) | warp.any(worker.must_yield()) {
                break;
            }
        }
        worker.counters().scheduled_up_to(timer.batches());
        worker.counters().sample_lanes(timer.finished_stride());
        // Lanes may stay idle only if there is nothing else to fill them with.
        let filled = (batch as i32 + left) as u32;
        let is_starved = left < 0
            && (filled == 0 || has_chunks || choice::other_is_fuller::<P::Graph, H>(warp, id, filled));
        let can_donate =
            || has_chunks || left >= batch.div_ceil(2) as i32 || choice::others_wait::<P::Graph, H>(warp, id);
        if is_starved
            || left > room as i32
            || warp.any(worker.must_yield())
            || timer.is_up::<P::Graph, H>(warp, can_donate)
        {
            break;
        }
    }
    worker.counters().count_extra_children(extra);
    worker.end_slice(id, timer.batches(), timer.batches() * batch - unfilled);
    let (top, holding) = (left.max(0) as u32, warp.ballot(busy));
    if busy {
        slot(top + warp.rank(holding)).write_payload::<P>(task);
    }
    stack.set_top(top + holding.count_ones());
}

/// Every other procedure that needs no team: each batch is taken from the stack.
#[inline(always)]
fn run_from_stack<P: Procedure<Graph: Lists<P>>, H: Hardware>(worker: &Worker<'_, P::Graph, H>) {
    let (warp, id) = (worker.warp(), Child::<P>::ID);
    let (info, layout, is_global) = worker.describe::<P>();
    let stack = Stack::of(warp, id);
    let width = if H::LANES == 1 { 1 } else { info.width().unwrap_or(1) };
    let position = if (2..WARP).contains(&width) { H::uniform(H::lane() / width) } else { H::lane() / width };
    let batch = if info.has_scratch() { layout.batch } else { H::LANES / width };
    if info.is_range() && width == WARP {
        donation::spread(stack);
    }
    let (mut timer, mut tasks, has_buckets) = (SliceTimer::START, 0, P::ORDER == Order::Buckets);
    loop {
        let window = Window::open(stack, info, layout, is_global);
        H::mark_converged::<P, 0>();
        if window.is_empty() {
            break;
        }
        let lowest = has_buckets.then(|| {
            lowest_bucket::announce(warp, window.own_key());
            lowest_bucket::read(warp)
        });
        let assignment = window.assign(batch, position);
        if tasks != 0
            && assignment.tasks < batch
            && choice::other_is_fuller::<P::Graph, H>(warp, id, assignment.tasks)
        {
            break;
        }
        let (payload, index) = (assignment.slot.read_payload::<P>(), assignment.index);
        let range_reply = window.consume(&assignment);
        tasks += assignment.tasks;

        let tile = |size| Tile::<H>::new(warp, position * width, size);
        worker.counters().scheduled();
        worker.counters().before_batch();
        if position < assignment.tasks {
            if const { H::LANES == 1 && P::THREADS.exact && !matches!(P::THREADS.count, Some(1)) } {
                run_on_fibers::<P, H>(worker, payload, index);
            } else {
                Context::<P, H, _>::new(worker, tile(width), worker.index(), position, index).run(payload);
                tile(width).check_all_returned();
            }
        }
        H::mark_converged::<P, 1>();
        worker.counters().after_batch(position < assignment.tasks);
        warp.sync();
        if info.is_range() && Worker::<P::Graph, H>::FRAME_WORDS != 0 {
            warp.check_alive();
            Context::<P, H, _>::new(worker, tile(1), worker.index(), 0, 0).answer(range_reply);
            warp.sync();
        }
        warp.check_alive();
        worker.frame_cache().rebalance();
        lowest.inspect(|bucket| lowest_bucket::note(warp, *bucket));
        // With priorities, another procedure may hold the best task after any batch.
        let must_choose = const { P::Graph::INFO.has_order(Order::Priority) }
            && choice::others_wait::<P::Graph, H>(warp, id);
        timer.count_batch();
        worker.counters().sample_lanes(timer.finished_stride());
        // The few due tasks are the job's critical path, so they do not wait for a poll that would be in vain.
        let can_donate = || {
            !has_buckets
                || info.is_range()
                || stack.has_chunks()
                || stack.top() > batch + batch / 2
                || choice::others_wait::<P::Graph, H>(warp, id)
        };
        if timer.is_up::<P::Graph, H>(warp, can_donate) | warp.any(worker.must_yield()) || must_choose {
            break;
        }
    }
    worker.end_slice(id, timer.batches(), tasks);
}

/// Runs a task of several threads on a CPU thread.
#[inline(always)]
fn run_on_fibers<P: Procedure<Graph: Lists<P>>, H: Hardware>(
    worker: &Worker<'_, P::Graph, H>,
    payload: P::Payload,
    index: u64,
) {
    let (warp, threads) = (worker.warp(), Child::<P>::INFO.width().unwrap_or(1));
    H::fork(threads, &|thread| {
        if const { Child::<P>::INFO.needs_team() } {
            let words = warp.team_words(worker.launch(), 0, threads / WARP);
            let team = Team::<H, H::Fibers>::new(warp, words, 0, thread / WARP, threads / WARP);
            Context::<P, H, _>::new(worker, team, 0, 0, index).run(payload);
        } else {
            let tile = Tile::<H, H::Fibers>::new(warp, 0, threads);
            Context::<P, H, _>::new(worker, tile, 0, 0, index).run(payload);
        }
    });
}
