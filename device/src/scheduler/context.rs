//! The [`Task`] that a procedure's body is given.

use core::cell::Cell;
use core::marker::PhantomData;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;

use super::child::{Child, Held, Outbox};
use super::frames::{AWAITED, ID_SHIFT};
use super::heap;
use super::spawn::Spawner;
use super::vigil::Vigil;
use super::worker::Worker;
use crate::abi::{Fault, best_key, best_value, cause};
use crate::handle::Address;
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update};
use crate::layout::{Needs, Span, Spawns};
use crate::sealed::Sealed;
use crate::{
    Ballot, Buffer, Cells, Graph, Group, Input, Join, Lists, Number, Procedure, Reply, Scratch, Task, Totals,
};

pub struct Context<'w, 'a, P: Procedure, H: Hardware, Threads> {
    pub worker: &'w Worker<'a, P::Graph, H>,
    threads: Threads,
    /// The task's first warp, and its place among that warp's tasks.
    place: u32,
    seat: u32,
    index: u64,
    vigil: Vigil,
    pub outbox: Outbox<P::Payload>,
}

impl<'w, 'a, P: Procedure, H: Hardware, Threads: Group> Context<'w, 'a, P, H, Threads>
where
    P::Graph: Lists<P>,
{
    pub const FRAME_WORDS: u32 = P::Graph::OUTLINE.frame_words();

    #[inline(always)]
    pub fn new(
        worker: &'w Worker<'a, P::Graph, H>,
        threads: Threads,
        place: u32,
        seat: u32,
        index: u64,
    ) -> Self {
        let outbox = Outbox { first: Held::empty(), second: Held::empty(), more: Cell::new(false), above: 0 };
        Self { worker, threads, place, seat, index, vigil: Vigil::default(), outbox }
    }

    /// Counts one answer to the frame that `reply` points into.
    #[inline(always)]
    #[track_caller]
    pub fn answer(&self, reply: u32) {
        self.worker.answer(reply, self);
    }
}

impl<P: Procedure, H: Hardware, Threads> Sealed for Context<'_, '_, P, H, Threads> {}

impl<P: Procedure, H: Hardware, Threads: Group> Group for Context<'_, '_, P, H, Threads> {
    #[inline(always)]
    fn lane(&self) -> u32 {
        self.threads.lane()
    }

    #[inline(always)]
    fn size(&self) -> u32 {
        self.threads.size()
    }

    #[inline(always)]
    fn sync(&self) {
        self.threads.sync();
    }

    #[inline(always)]
    fn ballot(&self, vote: bool) -> Ballot {
        self.threads.ballot(vote)
    }

    #[inline(always)]
    fn shuffle<T: Pod>(&self, value: T, from: u32) -> T {
        self.threads.shuffle(value, from)
    }

    #[inline(always)]
    fn scan<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        const { assert!(size_of::<T>() <= 128 && align_of::<T>() <= 16, "`scan` takes at most 128 bytes") };
        self.threads.scan(value, combine)
    }

    #[inline(always)]
    fn reduce<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        const { assert!(size_of::<T>() <= 128 && align_of::<T>() <= 16, "`reduce` takes at most 128 bytes") };
        self.threads.reduce(value, combine)
    }
}

impl<P: Procedure, H: Hardware, Threads: Group> Task<P> for Context<'_, '_, P, H, Threads>
where
    P::Graph: Lists<P>,
{
    #[inline(always)]
    fn env(&self) -> &<P::Graph as Graph>::Env {
        self.worker.env
    }

    #[inline(always)]
    fn accumulate(&self, value: <P::Graph as Graph>::Totals) {
        self.worker.totals.set(self.worker.totals.get().merge(value));
    }

    #[inline(always)]
    fn spawn<Q: Procedure<Graph = P::Graph>>(&self, payload: Q::Payload)
    where
        P::Graph: Lists<Q>,
    {
        ((), ()) = (Needs::<Q>::NO_RANGE, Spawns::<P, Q>::ALLOWED);
        self.push(&Child::<Q>::single(payload));
    }

    #[inline(always)]
    #[track_caller]
    fn spawn_range_then<Q: Procedure<Graph = P::Graph>>(
        &self,
        payload: Q::Payload,
        range: Range<u64>,
        reply: Reply<()>,
    ) where
        P::Graph: Lists<Q>,
    {
        ((), ()) = (Needs::<Q>::RANGE, Spawns::<P, Q>::ALLOWED);
        self.worker.check_awaited(reply.0);
        if range.is_empty() {
            self.answer(reply.0);
        } else {
            self.push(&Child::<Q> {
                payload,
                span: Span { start: range.start, end: range.end },
                reply: reply.0,
            });
        }
    }

    #[inline(always)]
    fn index(&self) -> u64 {
        () = Needs::<P>::RANGE;
        self.index
    }

    #[inline(always)]
    #[track_caller]
    fn join<C: Procedure<Graph = P::Graph>>(&self, payload: C::Payload, replies: u32) -> Join<C>
    where
        P::Graph: Lists<C>,
    {
        ((), ()) = (Needs::<C>::CONTINUATION, Needs::<P>::JOINS);
        assert!(replies <= AWAITED, "a join waits for at most 2^26 - 1 replies");
        if replies == 0 {
            self.spawn::<C>(payload);
            return Join { frame: 0, continuation: PhantomData };
        }
        let frame = self.worker.take_frame();
        self.worker.fill_frame(frame, payload, Child::<C>::ID << ID_SHIFT | replies);
        Join { frame: frame * Self::FRAME_WORDS, continuation: PhantomData }
    }

    #[inline(always)]
    #[track_caller]
    fn reply<T: Pod>(&self, reply: Reply<T>, value: T) {
        () = Needs::<P>::JOINS;
        self.worker.check_awaited(reply.0);
        if size_of::<T>() != 0 && Self::FRAME_WORDS != 0 && !reply.is_none() {
            self.worker.in_frame(reply.0).set(0, value);
        }
        self.answer(reply.0);
    }

    #[inline(always)]
    #[track_caller]
    fn contribute<T: Number>(&self, reply: Reply<T>, value: T) {
        () = Needs::<P>::JOINS;
        self.worker.check_awaited(reply.0);
        if Self::FRAME_WORDS != 0 && !reply.is_none() {
            self.worker.in_frame(reply.0).fetch_add(0, value);
        }
    }

    #[inline(always)]
    #[track_caller]
    fn share<T>(&self, reply: Reply<T>, more: u32) {
        () = Needs::<P>::JOINS;
        self.worker.warp.await_more(self.worker.launch, Self::FRAME_WORDS, reply.0, more);
    }

    #[inline(always)]
    fn scratch(&self) -> Cells<'_, <P::Scratch as Scratch>::Item> {
        let (shape, layout, _) = self.worker.describe::<P>();
        self.worker.warp.scratch(self.worker.launch, shape, layout, self.place, self.seat)
    }

    #[inline(always)]
    #[track_caller]
    fn read<T: Pod>(&self, input: Input<T>) -> &[T] {
        self.worker.warp.input(&self.worker.launch.inputs, input)
    }

    #[inline(always)]
    #[track_caller]
    fn cells<T: Pod>(&self, buffer: Buffer<T>) -> Cells<'_, T> {
        self.worker.warp.buffer(&self.worker.launch.buffers, buffer)
    }

    #[inline(always)]
    fn alloc<T: Pod>(&self, len: usize) -> Buffer<T> {
        self.try_alloc(len).unwrap_or_else(|| self.worker.warp.run_out(Fault::HeapFull))
    }

    #[inline(always)]
    fn try_alloc<T: Pod>(&self, len: usize) -> Option<Buffer<T>> {
        if len == 0 {
            return Some(Buffer::EMPTY);
        }
        let bytes = len.saturating_mul(size_of::<T>()) as u64;
        let offset = heap::allocate(self.worker.warp, bytes)?;
        Some(Buffer::at(H::HOOKS.map_or(Address(offset), |hooks| hooks.allocate(offset, bytes)), len))
    }

    #[inline(always)]
    #[track_caller]
    fn free<T: Pod>(&self, buffer: Buffer<T>) {
        let bytes = buffer.extent().bytes;
        if let Some(hooks) = H::HOOKS {
            hooks.free(buffer.extent());
        }
        assert!(
            bytes == 0 || heap::release(self.worker.warp, buffer.offset(), bytes),
            "this `Buffer` is not from the heap"
        );
    }

    #[inline(always)]
    fn emit(&self, output: <P::Graph as Graph>::Output) {
        self.worker.warp.emit(output);
        self.worker.heed_alarm();
    }

    #[inline(always)]
    fn best(&self) -> i64 {
        best_value(H::load(&self.worker.warp.home().best, Relaxed, Device).max(self.worker.launch.best))
    }

    #[inline(always)]
    fn improve(&self, value: i64) -> bool {
        let (warp, key) = (self.worker.warp, best_key(value));
        if value >= self.best() {
            return false;
        }
        let improved = H::update(&warp.control().best, Update::Max(key), Relaxed, Device) < key;
        // The loser of a race must see at least its own value from now on, too.
        for station in if improved { warp.stations() } else { core::slice::from_ref(warp.home()) } {
            H::update(&station.best, Update::Max(key), Relaxed, Device);
        }
        improved
    }

    #[inline(always)]
    fn cancel(&self) {
        self.worker.warp.stop(cause::CANCELLED);
        self.worker.heed_alarm();
    }

    #[inline(always)]
    fn pause(&self) {
        self.worker.warp.stop(cause::HALTED);
        self.worker.heed_alarm();
    }

    #[inline(always)]
    fn phase(&self) -> u64 {
        self.worker.phase()
    }

    #[inline(always)]
    fn device(&self) -> u32 {
        self.worker.launch.device as u32
    }

    #[inline(always)]
    fn nanos(&self) -> u64 {
        H::nanos()
    }

    #[inline(always)]
    fn pause_wanted(&self) -> bool {
        let wanted = self.any(self.lane().is_multiple_of(32) && self.vigil.pause_wanted(self.worker.warp));
        if wanted {
            self.worker.unsettled.set(true);
        }
        wanted
    }

    #[inline(always)]
    fn work_wanted(&self) -> bool {
        let warp = self.worker.warp;
        let elsewhere = || self.worker.unsettled.get() && warp.exchange().causes() & cause::WANTED != 0;
        self.any(self.lane() == 0 && (self.vigil.idle(warp).1 != 0 || elsewhere()))
    }

    #[inline(always)]
    fn hand_over<Q: Procedure<Graph = P::Graph>>(&self, payload: Q::Payload)
    where
        P::Graph: Lists<Q>,
    {
        ((), ()) = (Needs::<Q>::NO_RANGE, Spawns::<P, Q>::ALLOWED);
        let (worker, warp, child) = (self.worker, self.worker.warp, Child::<Q>::single(payload));
        let key = child.key(worker.env, || worker.phase());
        let handed = self.vigil.hand_over(warp, Child::<Q>::ID, |slot| child.write(slot, key));
        if handed {
            worker.tally_spawn(Child::<Q>::ID, None);
        } else {
            self.push(&child);
        }
        worker.heed_alarm();
    }
}
