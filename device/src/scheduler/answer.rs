//! Counts the answers to a join. The last spawns the continuation, and frees the frame.

use super::child::Child;
use super::frames::{AWAITED, ID_SHIFT, SHARED, Small};
use super::overflow::settle;
use super::pairs::Turn;
use super::spawn::Spawner;
use super::worker::Worker;
use crate::hardware::Hardware;
use crate::layout::Span;
use crate::list::{List, Visitor};
use crate::{Graph, Kind, Lists, Procedure};

/// A join that has all its answers.
struct Ready {
    frame: u32,
    counter: u32,
    /// Where there are patches, the whole frame.
    quads: Small,
}

impl<G: Graph, H: Hardware> Worker<'_, G, H> {
    /// From any lane: counts one answer to the frame that `reply` points into.
    #[inline(always)]
    #[track_caller]
    pub fn answer(&self, reply: u32, spawner: &impl Spawner<G>) {
        if Self::FRAME_WORDS == 0 || reply == 0 {
            return;
        }
        let frame = reply / Self::FRAME_WORDS;
        let (mut ready, mut answers) = (None, 1);
        if let Some(place) = self.own_place(frame) {
            let turn = self.pairs().answer::<H>(place);
            assert!(turn != Turn::TooMany, "this reply was already answered");
            if turn == Turn::First {
                return;
            }
            if turn == Turn::Second {
                (ready, answers) = (self.if_only_awaited(frame), 2);
                assert!(ready.is_none() || self.pairs().close(place), "this reply was already answered");
            }
        }
        if ready.is_none() {
            ready = self.count_down(frame, answers);
        }
        if let Some(ready) = ready {
            self.complete(&ready, spawner);
        }
    }

    /// The join, if nobody else can have answered it, or has yet to.
    #[inline(always)]
    fn if_only_awaited(&self, frame: u32) -> Option<Ready> {
        let quads = self.read_whole(frame);
        let counter = quads[(Self::FRAME_WORDS as usize / 4).clamp(1, quads.len()) - 1].0[3];
        (counter & (SHARED | AWAITED) == 2).then_some(Ready { frame, counter, quads })
    }

    #[inline(always)]
    #[track_caller]
    fn count_down(&self, frame: u32, answers: u32) -> Option<Ready> {
        let last = (frame * Self::FRAME_WORDS) | Self::FRAME_WORDS.wrapping_sub(1);
        let counter = H::add_ordered(
            self.warp.frame_counter(self.launch, Self::FRAME_WORDS, last),
            answers.wrapping_neg(),
        );
        assert!(counter & AWAITED >= answers, "this reply was already answered");
        (counter & AWAITED == answers).then(|| Ready {
            frame,
            counter,
            quads: if Self::PATCHES { self.read_whole(frame) } else { Small::default() },
        })
    }

    #[inline(always)]
    fn complete(&self, ready: &Ready, spawner: &impl Spawner<G>) {
        G::Procedures::visit(ready.counter >> ID_SHIFT, Continue { worker: self, ready, spawner });
        self.release_frame(ready.frame);
    }

    /// From all lanes: whether any answer is only noted.
    #[inline(always)]
    pub fn owes(&self) -> bool {
        Self::PATCHES && self.warp.any(self.pairs().owed::<H>().is_some())
    }

    /// From all lanes, between bursts: counts the answers that are only noted.
    #[inline(always)]
    pub fn pay(&self) {
        while self.owes() {
            if let Some(place) = self.pairs().owed::<H>() {
                self.pairs().forget(place);
                if let Some(ready) = self.count_down(self.patch().first + place, 1) {
                    self.complete(&ready, self);
                }
            }
            self.warp.sync();
            self.warp.check_alive();
            if self.warp.any(self.unsettled.replace(false)) {
                settle(self.warp, self.log.take());
            }
        }
    }
}

/// Spawns the continuation that waits in a frame.
struct Continue<'c, 'a, G: Graph, H: Hardware, S> {
    worker: &'c Worker<'a, G, H>,
    ready: &'c Ready,
    spawner: &'c S,
}

impl<G: Graph, H: Hardware, S: Spawner<G>> Visitor<G> for Continue<'_, '_, G, H, S> {
    #[inline(always)]
    fn visit<C: Procedure<Graph = G>>(self)
    where
        G: Lists<C>,
    {
        if const { matches!(C::KIND, Kind::Continuation) } {
            let payload = if Worker::<G, H>::PATCHES {
                bytemuck::pod_read_unaligned(
                    &bytemuck::bytes_of(&self.ready.quads)[..size_of::<C::Payload>()],
                )
            } else {
                self.worker.read_frame(self.ready.frame)
            };
            self.spawner.push(&Child::<C> { payload, span: Span { start: 0, end: 0 }, reply: 0 });
        }
    }
}
