//! Where a running task's children go.

use super::child::Child;
use super::context::Context;
use super::worker::Worker;
use crate::hardware::Hardware;
use crate::{Graph, Group, Lists, Procedure};

/// What takes new tasks, from any lane.
pub trait Spawner<G: Graph> {
    fn push<Q: Procedure<Graph = G>>(&self, child: &Child<Q>)
    where
        G: Lists<Q>;
}

impl<G: Graph, H: Hardware> Spawner<G> for Worker<'_, G, H> {
    #[inline(always)]
    fn push<Q: Procedure<Graph = G>>(&self, child: &Child<Q>)
    where
        G: Lists<Q>,
    {
        let (id, (shape, layout, _)) = (Child::<Q>::ID, self.describe::<Q>());
        self.tally_spawn(id, shape.is_range().then_some(child.span));
        let index = H::increment(&self.warp.stack_state(id).top);
        if index >= layout.crowded {
            self.unsettled.set(true);
        }
        self.store(child, index, layout.capacity);
    }
}

impl<P: Procedure, H: Hardware, Threads: Group> Spawner<P::Graph> for Context<'_, '_, P, H, Threads>
where
    P::Graph: Lists<P>,
{
    #[inline(always)]
    fn push<Q: Procedure<Graph = P::Graph>>(&self, child: &Child<Q>)
    where
        P::Graph: Lists<Q>,
    {
        let (worker, id) = (self.worker, Child::<Q>::ID);
        if const { Child::<Q>::ID != Child::<P>::ID || !Child::<P>::SHAPE.is_light() } {
            return worker.push(child);
        }
        worker.tally_spawn(id, None);
        let (outbox, payload) = (&self.outbox, bytemuck::cast(child.payload));
        if outbox.first.put(payload) || outbox.second.put(payload) {
            return;
        }
        outbox.more.set(true);
        let index = outbox.above.wrapping_add(H::increment_alone(&worker.warp.stack_state(id).top));
        // The first two children of all lanes may still need slots.
        worker.store(child, index, worker.describe::<Q>().1.capacity - 2 * H::LANES);
    }
}

impl<G: Graph, H: Hardware> Worker<'_, G, H> {
    /// Writes a task to the slot `index` of its stack, or from `limit` on to this lane's log.
    #[inline(always)]
    fn store<Q: Procedure<Graph = G>>(&self, child: &Child<Q>, index: u32, limit: u32)
    where
        G: Lists<Q>,
    {
        let (warp, id, (shape, layout, deep)) = (self.warp, Child::<Q>::ID, self.describe::<Q>());
        let key = child.key(self.env, || self.phase());
        if index < limit {
            child.write(warp.slots(layout, deep).at(index * shape.slot_words), key);
        } else {
            self.unsettled.set(true);
            self.log.set(self.log.get().extended(warp, id));
            child.write(self.log.get().last_slot(warp, id), key);
            // Or the compiler would merge the two writes, into a slower one that reaches any memory.
            core::hint::black_box(());
        }
    }
}
