//! The hot loops: steps of one procedure, each a batch of its tasks, until something else is due.

use bytemuck::Zeroable;

use super::context::Context;
use super::group::{Narrow, Team};
use super::pace::LAZY_TICKS;
use super::stack::Stack;
use super::window::Window;
use super::worker::Worker;
use crate::hardware::Hardware;
use crate::layout::{Shape, WARP};
use crate::list::Visitor;
use crate::{Graph, Lists, Procedure};

pub struct Burst<'w, 'a, G: Graph, H>(pub &'w Worker<'a, G, H>);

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

/// Reads the clock after 1, 2, 4 and so on steps, since a step may take nanoseconds or milliseconds.
struct Pacer {
    left: u32,
    stride: u32,
}

impl Pacer {
    const START: Self = Self { left: 1, stride: 1 };

    /// Whether the burst should end after this step. `can_give` is only asked when the clock is.
    #[inline(always)]
    fn is_up<G: Graph, H: Hardware>(&mut self, worker: &Worker<'_, G, H>, can_give: impl FnOnce() -> bool) -> bool {
        self.left -= 1;
        if self.left != 0 {
            return false;
        }
        let (warp, state) = (worker.warp, worker.warp.state());
        worker.steps.set(worker.steps.get() + self.stride);
        let (elapsed, patience) = (H::clock().wrapping_sub(state.looked.get()), state.patience.get());
        let summoned = Worker::<G, H>::TEAMS && warp.summons() != 0;
        let most = if Worker::<G, H>::TEAMS { 4 } else { H::STRIDE };
        self.stride = if warp.any(elapsed >= patience / 2) { self.stride.div_ceil(2) } else { (2 * self.stride).min(most) };
        self.left = self.stride;
        warp.any(summoned || elapsed >= LAZY_TICKS || elapsed >= patience && can_give())
    }

    #[inline(always)]
    fn finish<G: Graph, H: Hardware>(self, worker: &Worker<'_, G, H>) {
        worker.steps.set(worker.steps.get() + self.stride - self.left);
    }
}

/// One-thread tasks, newest first. A lane goes on with its task's first child. Second children are
/// pushed, and lanes without a child pop, by ballot: nothing here touches global memory.
#[inline(always)]
fn light<P: Procedure, H: Hardware>(worker: &Worker<'_, P::Graph, H>)
where
    P::Graph: Lists<P>,
{
    let (warp, id) = (worker.warp, <P::Graph as Lists<P>>::ID);
    let (shape, layout, deep) = worker.describe::<P>();
    let (stack, slots) = (Stack { warp, id }, warp.slots(layout, deep));
    let slot = |index: u32| slots.at(index * shape.slot_words);
    let batch = if shape.has_scratch() { layout.batch } else { H::LANES };
    let seated = !shape.has_scratch() || H::lane() < batch;
    // While the count is in a register, the stack's own counts the children after the second.
    let take_top = || {
        let top = stack.top();
        stack.set_top(0);
        top
    };

    let (mut top, mut task, mut busy) = (take_top(), P::Payload::zeroed(), false);
    let (mut pacer, mut tasks, mut ran) = (Pacer::START, 0, false);
    let mut most = layout.capacity - H::LANES;
    loop {
        let wanting = warp.ballot(!busy && seated);
        let mut filled = batch;
        if top.wrapping_sub(wanting.count_ones()) > most {
            if top >= wanting.count_ones() || stack.has_chunks() {
                stack.set_top(top);
                if top < wanting.count_ones() { stack.refill() } else { stack.spill() };
                top = take_top();
                if ran && warp.state().alarm.get() != 0 {
                    break;
                }
                continue;
            }
            filled -= wanting.count_ones() - top;
            if filled == 0 || ran && worker.has_fuller(id, filled) {
                break;
            }
            if !busy && seated && warp.rank(wanting) < top {
                (task, busy) = (slot(warp.rank(wanting)).read(shape.slot_align()), true);
            }
            top = 0;
        } else {
            top -= wanting.count_ones();
            if !busy && seated {
                task = slot(top + warp.rank(wanting)).read(shape.slot_align());
            }
            busy = seated;
        }
        warp.sync();

        let mut context = Context::<P, H, _>::new(worker, Narrow::<H, H>::new(warp, H::lane(), 1), worker.place, H::lane(), 0);
        context.outbox.top = top;
        if busy {
            P::run(task, &context);
        }
        (tasks, ran) = (tasks + filled, true);
        let outbox = context.outbox;
        if warp.any(outbox.more.get()) {
            warp.sync();
            top = (top + take_top()).min(layout.capacity - H::LANES);
            most = layout.crowded.min(layout.capacity - H::LANES) - layout.capacity / 8;
        }
        if !H::never(outbox.second.get().is_some()) {
            let pushing = warp.ballot(outbox.second.get().is_some());
            if let Some(child) = outbox.second.get() {
                slot(top + warp.rank(pushing)).write(shape.slot_align(), child);
            }
            top += pushing.count_ones();
        }
        (task, busy) = (outbox.first.get().unwrap_or(task), outbox.first.get().is_some());
        warp.sync();
        worker.balance_frames();
        if pacer.is_up(worker, || top >= batch.div_ceil(2) || Worker::<P::Graph, H>::COUNT > 1) | warp.any(worker.unsettled.get()) {
            break;
        }
    }
    pacer.finish(worker);
    worker.tasks.set(worker.tasks.get() + tasks);

    let holding = warp.ballot(busy);
    stack.set_top(top);
    while stack.top() + holding.count_ones() > layout.capacity {
        stack.spill();
    }
    let top = stack.top();
    if busy {
        slot(top + warp.rank(holding)).write(shape.slot_align(), task);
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
    let (mut pacer, mut ran) = (Pacer::START, false);
    loop {
        let window = Window::open(stack, shape, layout, deep);
        if window.len == 0 {
            break;
        }
        let assignment = window.assign(batch, seat);
        if ran && assignment.tasks < batch && worker.has_fuller(id, assignment.tasks) {
            break;
        }
        let task = assignment.task.map(|(slot, index)| (slot.read::<P::Payload>(shape.slot_align()), index));
        let reply = window.consume(&assignment);
        worker.tasks.set(worker.tasks.get() + assignment.tasks);

        let lanes = |size| Narrow::<H, H>::new(warp, seat * width, size);
        if let Some((payload, index)) = task {
            if const { H::LANES == 1 && P::THREADS.exact && !matches!(P::THREADS.count, Some(1)) } {
                on_fibers::<P, H>(worker, shape, payload, index);
            } else {
                P::run(payload, &Context::<P, H, _>::new(worker, lanes(width), worker.place, seat, index));
            }
        }
        warp.sync();
        if shape.is_range() && Worker::<P::Graph, H>::FRAME_WORDS != 0 {
            warp.check_alive();
            Context::<P, H, _>::new(worker, lanes(1), worker.place, 0, 0).answer(reply);
            warp.sync();
        }
        warp.check_alive();
        worker.balance_frames();
        ran = true;
        // With priorities, another procedure may hold the best task after any step.
        let ranked = const { P::Graph::OUTLINE.has_priorities() } && worker.others_wait(id);
        if pacer.is_up(worker, || true) | warp.any(worker.unsettled.get()) || ranked {
            break;
        }
    }
    pacer.finish(worker);
}

/// Runs a task of a fixed width on a CPU thread.
#[inline(always)]
fn on_fibers<P: Procedure, H: Hardware>(worker: &Worker<'_, P::Graph, H>, shape: &Shape, payload: P::Payload, index: u64)
where
    P::Graph: Lists<P>,
{
    let (warp, threads) = (worker.warp, shape.width().unwrap_or(1));
    H::fork(threads, &|thread| {
        if const { matches!(P::THREADS.count, Some(..=WARP)) } {
            P::run(payload, &Context::<P, H, _>::new(worker, Narrow::<H, H::Fibers>::new(warp, 0, threads), 0, 0, index));
        } else {
            let words = warp.team_words(worker.launch, 0, threads / WARP);
            let team = Team::<H, H::Fibers>::new(warp, words, 0, thread / WARP, threads / WARP);
            P::run(payload, &Context::<P, H, _>::new(worker, team, 0, 0, index));
        }
    });
}
