//! The hot loops: steps of one procedure, each a batch of its tasks, until something else is due.

use bytemuck::Zeroable;

use super::child::Outbox;
use super::context::Context;
use super::group::{Narrow, Team};
use super::pace::Pacer;
use super::stack::Stack;
use super::window::Window;
use super::worker::Worker;
use crate::hardware::Hardware;
use crate::layout::{Shape, StackLayout, WARP};
use crate::list::Visitor;
use crate::{Graph, Lists, Procedure};

pub struct Burst<'w, 'a, G: Graph, H: Hardware>(pub &'w Worker<'a, G, H>);

impl<G: Graph, H: Hardware> Visitor<G> for Burst<'_, '_, G, H> {
    #[inline(always)]
    fn visit<P: Procedure<Graph = G>>(self)
    where
        G: Lists<P>,
    {
        if const { G::OUTLINE.shapes[G::ID as usize].is_light() } {
            light::<P, H>(self.0);
        } else if const { H::LANES == 1 || !G::OUTLINE.shapes[G::ID as usize].is_wide() } {
            batched::<P, H>(self.0);
        }
    }
}

/// One-thread tasks, newest first. A lane goes on with its task's first child. Second children are
/// pushed, and lanes without a child pop, by ballot: nothing here touches global memory.
///
/// The loop has no call, since the assembler would keep its state in memory for one. It ends
/// instead when the stack must spill or refill, and always has room for two children of each lane.
#[inline(always)]
fn light<P: Procedure, H: Hardware>(worker: &Worker<'_, P::Graph, H>)
where
    P::Graph: Lists<P>,
{
    let (warp, id) = (worker.warp, <P::Graph as Lists<P>>::ID);
    let (shape, layout, deep) = worker.describe::<P>();
    let batch = if shape.has_scratch() { layout.batch } else { H::LANES };
    let (stack, room) = (Stack { warp, id }, layout.capacity - 2 * H::LANES);
    if warp.any(stack.top().wrapping_sub(batch) > room) {
        stack.fit(batch, room + batch);
    }
    H::meet::<P, 0>();
    // The shuffles keep the assembler from computing these anew at each step.
    let slots = warp.slots(&StackLayout { offset: warp.shuffle(layout.offset, 0), ..*layout }, deep);
    let ([below, lane], lanes) =
        (warp.shuffle([H::below(), H::lane()], H::lane()), warp.shuffle(H::LANES, 0));
    let (slot, rank) =
        (|index: u32| slots.at(index * shape.slot_words), |votes: u32| (votes & below).count_ones());
    let seated = !shape.has_scratch() || H::lane() < batch;

    let (mut task, mut busy) = (P::Payload::zeroed(), false);
    // Fills the `wanting` lanes, of which this is the `rank`th. The result is the new count, or
    // below zero by the lanes left idle.
    let pop = |top: u32, wanting: u32, rank: u32, task: &mut P::Payload, busy: &mut bool| {
        let index = top as i32 - 1 - rank as i32;
        if !*busy & seated & (index >= 0) {
            *task = slot(index as u32).read_payload::<P>();
        }
        *busy |= seated & (index >= 0);
        warp.sync();
        top as i32 - wanting as i32
    };

    let mut rest = pop(warp.shuffle(stack.top(), 0), batch, H::lane(), &mut task, &mut busy);
    // While the count is in a register, the stack's own counts the children after the second.
    stack.set_top(0);
    let (spilled, mut pacer, mut unfilled, mut late) = (warp.any(stack.has_chunks()), Pacer::START, 0, 0u32);
    loop {
        unfilled += rest.min(0).unsigned_abs();
        rest = rest.max(0);
        loop {
            let mut top = rest as u32;
            let alone = Narrow::<H, H>::new(warp, H::lane(), 1);
            let mut context = Context::<P, H, _>::new(worker, alone, worker.place, H::lane(), 0);
            context.outbox.above = top.wrapping_sub(late);
            context.outbox.first.child.set(task);
            context.outbox.second.child.set(task);
            if busy {
                P::run(task, &context);
            }
            H::meet::<P, 1>();
            let Outbox { first, second, more, .. } = context.outbox;
            let (has_first, has_second) = (first.is_full.get(), second.is_full.get());
            if !H::never(more.get()) {
                warp.sync();
                let before = core::mem::replace(&mut late, stack.top());
                top = (top + late.wrapping_sub(before)).min(room);
            }
            let pushing = if H::never(has_second) { 0 } else { warp.ballot(has_second) };
            if has_second {
                slot(top + rank(pushing)).write_payload::<P>(second.child.get());
            }
            // Where a task has two children or none, one vote tells both.
            let (wanting, place) = if H::never(shape.has_scratch() | (has_first != has_second)) {
                (lanes - pushing.count_ones(), lane - rank(pushing))
            } else {
                let wanting = warp.ballot(!has_first & seated);
                (wanting.count_ones(), rank(wanting))
            };
            warp.sync();
            (task, busy) = (first.child.get(), has_first);
            rest = pop(top + pushing.count_ones(), wanting, place, &mut task, &mut busy);
            worker.balance_frames();
            pacer.left -= 1;
            if (pacer.left == 0) | (rest as u32 > room) | warp.any(worker.unsettled.get()) {
                break;
            }
        }
        // Lanes may stay idle only if there is nothing else to fill them with.
        let filled = (batch as i32 + rest) as u32;
        let starved = rest < 0 && (filled == 0 || spilled || worker.has_fuller(id, filled));
        let can_give = || spilled || rest >= batch.div_ceil(2) as i32 || worker.others_wait(id);
        if starved || rest > room as i32 || warp.any(worker.unsettled.get()) || pacer.is_up(worker, can_give)
        {
            break;
        }
    }
    worker.tally_late(late);
    worker.count(id, pacer.steps(), pacer.steps() * batch - unfilled);
    let top = rest.max(0) as u32;
    let holding = warp.ballot(busy);
    if busy {
        slot(top + warp.rank(holding)).write_payload::<P>(task);
    }
    stack.set_top(top + holding.count_ones());
}

/// Every other procedure that needs no team: each step takes a batch from the stack.
#[inline(always)]
fn batched<P: Procedure, H: Hardware>(worker: &Worker<'_, P::Graph, H>)
where
    P::Graph: Lists<P>,
{
    let (warp, id) = (worker.warp, <P::Graph as Lists<P>>::ID);
    let (shape, layout, deep) = worker.describe::<P>();
    let stack = Stack { warp, id };
    let width = if H::LANES == 1 { 1 } else { shape.width().unwrap_or(1) };
    let seat = H::lane() / width;
    let batch = if shape.has_scratch() { layout.batch } else { H::LANES / width };
    if shape.is_range() && width == WARP {
        warp.spread(id);
    }
    let (mut pacer, mut tasks) = (Pacer::START, 0);
    loop {
        let window = Window::open(stack, shape, layout, deep);
        H::meet::<P, 0>();
        if window.len == 0 {
            break;
        }
        let assignment = window.assign(batch, seat);
        if tasks != 0 && assignment.tasks < batch && worker.has_fuller(id, assignment.tasks) {
            break;
        }
        let task = assignment.task.map(|(slot, index)| (slot.read_payload::<P>(), index));
        let reply = window.consume(&assignment);
        tasks += assignment.tasks;

        let lanes = |size| Narrow::<H, H>::new(warp, seat * width, size);
        if let Some((payload, index)) = task {
            if const { H::LANES == 1 && P::THREADS.exact && !matches!(P::THREADS.count, Some(1)) } {
                on_fibers::<P, H>(worker, shape, payload, index);
            } else {
                P::run(payload, &Context::<P, H, _>::new(worker, lanes(width), worker.place, seat, index));
                lanes(width).check_all_returned();
            }
        }
        H::meet::<P, 1>();
        warp.sync();
        if shape.is_range() && Worker::<P::Graph, H>::FRAME_WORDS != 0 {
            warp.check_alive();
            Context::<P, H, _>::new(worker, lanes(1), worker.place, 0, 0).answer(reply);
            warp.sync();
        }
        warp.check_alive();
        worker.balance_frames();
        // With priorities, another procedure may hold the best task after any step.
        let ranked = const { P::Graph::OUTLINE.has_priorities() } && worker.others_wait(id);
        pacer.left -= 1;
        if pacer.is_up(worker, || true) | warp.any(worker.unsettled.get()) || ranked {
            break;
        }
    }
    worker.count(id, pacer.steps(), tasks);
}

/// Runs a task of a fixed width on a CPU thread.
#[inline(always)]
fn on_fibers<P: Procedure, H: Hardware>(
    worker: &Worker<'_, P::Graph, H>,
    shape: &Shape,
    payload: P::Payload,
    index: u64,
) where
    P::Graph: Lists<P>,
{
    let (warp, threads) = (worker.warp, shape.width().unwrap_or(1));
    H::fork(threads, &|thread| {
        if const { matches!(P::THREADS.count, Some(..=WARP)) } {
            P::run(
                payload,
                &Context::<P, H, _>::new(worker, Narrow::<H, H::Fibers>::new(warp, 0, threads), 0, 0, index),
            );
        } else {
            let words = warp.team_words(worker.launch, 0, threads / WARP);
            let team = Team::<H, H::Fibers>::new(warp, words, 0, thread / WARP, threads / WARP);
            P::run(payload, &Context::<P, H, _>::new(worker, team, 0, 0, index));
        }
    });
}
