//! Counts the answers to a join. The last spawns the continuation, and frees the frame.

use super::child::Child;
use super::frames::{AWAITED, ID_SHIFT};
use super::spawn::Spawner;
use super::worker::Worker;
use crate::hardware::Hardware;
use crate::layout::Span;
use crate::list::{List, Visitor};
use crate::{Graph, Kind, Lists, Procedure};

impl<G: Graph, H: Hardware> Worker<'_, G, H> {
    /// From any lane: counts one answer to the frame that `reply` points into.
    #[inline(always)]
    #[track_caller]
    pub fn answer(&self, reply: u32, spawner: &impl Spawner<G>) {
        if Self::FRAME_WORDS == 0 || reply == 0 {
            return;
        }
        let last = reply | Self::FRAME_WORDS.wrapping_sub(1);
        let counter = H::add_ordered(self.warp.frame_counter(self.launch, Self::FRAME_WORDS, last), u32::MAX);
        assert!(counter & AWAITED != 0, "this reply was already answered");
        if counter & AWAITED == 1 {
            let frame = reply / Self::FRAME_WORDS;
            G::Procedures::visit(counter >> ID_SHIFT, Continue { worker: self, frame, spawner });
            self.release_frame(frame);
        }
    }
}

/// Spawns the continuation that waits in a frame.
struct Continue<'c, 'a, G: Graph, H: Hardware, S> {
    worker: &'c Worker<'a, G, H>,
    frame: u32,
    spawner: &'c S,
}

impl<G: Graph, H: Hardware, S: Spawner<G>> Visitor<G> for Continue<'_, '_, G, H, S> {
    #[inline(always)]
    fn visit<C: Procedure<Graph = G>>(self)
    where
        G: Lists<C>,
    {
        if const { matches!(C::KIND, Kind::Continuation) } {
            let payload = self.worker.read_frame(self.frame);
            self.spawner.push(&Child::<C> { payload, span: Span { start: 0, end: 0 }, reply: 0 });
        }
    }
}
