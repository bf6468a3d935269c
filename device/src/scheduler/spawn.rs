//! Where a running task's children go, and the continuations that its answers complete.

use super::child::Child;
use super::context::Context;
use super::frames::{AWAITED, AWAITED_BITS};
use crate::hardware::Hardware;
use crate::layout::Span;
use crate::list::{List, Visitor};
use crate::{Graph, Group, Kind, Lists, Procedure};

impl<P: Procedure, H: Hardware, Threads: Group> Context<'_, '_, P, H, Threads>
where
    P::Graph: Lists<P>,
{
    #[inline(always)]
    pub fn push<Q: Procedure<Graph = P::Graph>>(&self, child: &Child<Q>)
    where
        P::Graph: Lists<Q>,
    {
        let (worker, warp, id) = (self.worker, self.worker.warp, Child::<Q>::ID);
        let (shape, layout, deep) = worker.describe::<Q>();
        worker.tally_spawn(id, shape.is_range().then_some(child.span));
        let (counter, is_light) = (
            &warp.stack_state(id).top,
            const { Child::<Q>::ID == Child::<P>::ID && Child::<P>::SHAPE.is_light() },
        );
        let (index, limit) = if is_light {
            let (outbox, payload) = (&self.outbox, bytemuck::cast(child.payload));
            if outbox.first.put(payload) || outbox.second.put(payload) {
                return;
            }
            outbox.more.set(true);
            // The first two children of all lanes may still need slots.
            (outbox.above.wrapping_add(H::increment_alone(counter)), layout.capacity - 2 * H::LANES)
        } else {
            (H::increment(counter), layout.capacity)
        };
        let key = child.key(worker.env, || worker.phase());
        if !is_light && index >= layout.crowded {
            worker.unsettled.set(true);
        }
        if index < limit {
            child.write(warp.slots(layout, deep).at(index * shape.slot_words), key);
        } else {
            worker.unsettled.set(true);
            worker.log.set(worker.log.get().extended(warp, id));
            child.write(worker.log.get().last_slot(warp, id), key);
            // Or the compiler would merge the two writes, into a slower one that reaches any memory.
            core::hint::black_box(());
        }
    }

    /// Counts one answer to the frame that `reply` points into. The last spawns the continuation.
    #[inline(always)]
    #[track_caller]
    pub fn answer(&self, reply: u32) {
        if Self::FRAME_WORDS == 0 || reply == 0 {
            return;
        }
        let worker = self.worker;
        let counter =
            worker.warp.frame_counter(worker.launch, Self::FRAME_WORDS, reply | (Self::FRAME_WORDS - 1));
        let before = H::add_ordered(counter, u32::MAX);
        assert!(before & AWAITED != 0, "this reply was already answered");
        if before & AWAITED == 1 {
            let frame = reply / Self::FRAME_WORDS;
            <P::Graph as Graph>::Procedures::visit(before >> AWAITED_BITS, Continue(self, frame));
            worker.release_frame(frame);
        }
    }
}

/// Spawns the continuation that waits in a frame.
struct Continue<'c, C>(&'c C, u32);

impl<P: Procedure, H: Hardware, Threads: Group> Visitor<P::Graph>
    for Continue<'_, Context<'_, '_, P, H, Threads>>
where
    P::Graph: Lists<P>,
{
    #[inline(always)]
    fn visit<C: Procedure<Graph = P::Graph>>(self)
    where
        P::Graph: Lists<C>,
    {
        if const { matches!(C::KIND, Kind::Continuation) } {
            let payload = self.0.worker.read_frame(self.1);
            self.0.push(&Child::<C> { payload, span: Span { start: 0, end: 0 }, reply: 0 });
        }
    }
}
