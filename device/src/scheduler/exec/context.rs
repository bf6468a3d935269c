//! The [`Task`] that a procedure's body is given.

use core::cell::Cell;
use core::marker::PhantomData;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;

use super::child::Child;
use super::outbox::{Held, Outbox};
use super::tables;
use super::worker::Worker;
use crate::abi::{Fault, Span, best_key, best_value, cause};
use crate::api::{
    Ballot, Bits, CounterId, EachOf, Graph, Group, Join, Kind, List, Lists, Needs, Payload, Procedure, Reply,
    Running, Scratch, SpanId, Spawns, Task, Visitor, same,
};
use crate::containers::Slots;
use crate::hardware::Hardware;
use crate::hardware::Scope::Device;
use crate::memory::{Address, Buffer, COUNT_CELL, COUNTER_LEN, Cells, Input, Number, Shared};
use crate::scheduler::alloc::JoinCounter;
use crate::scheduler::alloc::heap::{self, IfFull, OwnerCount};
use crate::scheduler::balance::{YieldCheck, host};
use crate::scheduler::sync::link;
use crate::sealed::Sealed;

/// One thread of a running task of `P`, whose threads together are `Threads`.
pub struct Context<'w, 'a, P: Procedure, H: Hardware, Threads> {
    worker: &'w Worker<'a, P::Graph, H>,
    threads: Threads,
    /// The task's first warp, and its position in that warp's batch. They say where its scratch is.
    first_warp: u32,
    position: u32,
    /// Its index in its range.
    index: u64,
    yield_check: YieldCheck,
    outbox: Outbox<P::Payload>,
}

impl<'w, 'a, P: Procedure<Graph: Lists<P>>, H: Hardware, Threads> Context<'w, 'a, P, H, Threads> {
    const FRAME_WORDS: u32 = P::Graph::INFO.frame_words();

    #[inline(always)]
    pub fn new(
        worker: &'w Worker<'a, P::Graph, H>,
        threads: Threads,
        first_warp: u32,
        position: u32,
        index: u64,
    ) -> Self {
        let outbox = Outbox {
            first: Held::empty(),
            second: Held::empty(),
            has_extra: Cell::new(false),
            extra_base: Cell::new(0),
        };
        Self { worker, threads, first_warp, position, index, yield_check: YieldCheck::default(), outbox }
    }

    #[inline(always)]
    pub fn outbox(&self) -> &Outbox<P::Payload> {
        &self.outbox
    }

    /// Whether children of the procedure `id` go to the outbox.
    const fn holds(id: u32) -> bool {
        id == Child::<P>::ID && Child::<P>::INFO.runs_in_registers()
    }

    /// Runs a task that was taken from its stack. The other items of an [`Each`](crate::Each) go back there.
    #[inline(always)]
    pub fn run(&self, payload: P::Payload)
    where
        Threads: Group,
    {
        if const { !matches!(P::THREADS.count, Some(1)) } {
            H::mark_task::<P>();
        }
        let rest = payload.without_first();
        if rest.has_items() && self.lane() == 0 {
            self.worker.push(&Child::<P>::single(rest));
        }
        P::run(payload, self);
    }

    /// Adds a child: to the outbox if it belongs there, and otherwise to its stack.
    #[inline(always)]
    fn push<Q: Procedure<Graph = P::Graph>>(&self, child: &Child<Q>)
    where
        P::Graph: Lists<Q>,
    {
        let (worker, id) = (self.worker, Child::<Q>::ID);
        if const { !Self::holds(Child::<Q>::ID) } {
            return worker.push(child);
        }
        worker.counters().count_spawn(id, None);
        let (outbox, payload) = (&self.outbox, same(child.payload()));
        if outbox.first.put(payload) || !P::Payload::IS_EACH && outbox.second.put(payload) {
            return;
        }
        outbox.has_extra.set(true);
        let index =
            outbox.extra_base.get().wrapping_add(H::increment_alone(&worker.warp().stack_state(id).top));
        worker.store(child, index, worker.describe::<Q>().1.capacity - Outbox::<P::Payload>::HELD * H::LANES);
    }

    /// Counts one answer to the join that `reply` points into. The last spawns the continuation, and frees the frame.
    #[inline(always)]
    #[track_caller]
    pub fn answer(&self, reply: u32) {
        let _call = self.worker.counters().scheduler_call();
        if let Some(counter) = self.worker.frames().counter(reply)
            && let Some(continuation) = counter.count_down()
        {
            let frame = reply / Self::FRAME_WORDS;
            <P::Graph as Graph>::Procedures::visit(continuation, SpawnContinuation { context: self, frame });
            self.worker.frame_cache().free(frame);
        }
    }

    #[inline(always)]
    fn allocate<T: Pod>(&self, len: usize, if_full: IfFull) -> Option<Buffer<T>> {
        if len == 0 {
            return Some(Buffer::EMPTY);
        }
        let bytes = len.saturating_mul(size_of::<T>()) as u64;
        let offset = heap::allocate(self.worker.warp(), bytes).or_else(|| {
            let offset = heap::search(self.worker.warp(), bytes, if_full);
            self.worker.yield_if_stopping();
            offset
        });
        offset.map(|offset| {
            Buffer::at(H::HOOKS.map_or(Address(offset), |hooks| hooks.allocate(offset, bytes)), len)
        })
    }

    /// Gives `block` a counter of its `owners`, unless it needs none.
    #[inline(always)]
    #[track_caller]
    fn count_owners<T: Pod>(&self, block: Buffer<T>, owners: u32, if_full: IfFull) -> Option<Shared<T>>
    where
        Self: Task<P>,
    {
        if block.is_empty() || owners == 0 {
            self.free(block);
            return Some(Shared::EMPTY);
        }
        let counter = self.allocate(COUNTER_LEN, if_full)?;
        self.cells(counter).set(COUNT_CELL, owners.into());
        Some(Shared::new(block, counter))
    }

    /// In the simulator, checks that the join of `reply` still waits, before anything is stored in its frame.
    #[inline(always)]
    #[track_caller]
    fn check_awaited(&self, reply: u32) {
        if H::HOOKS.is_some()
            && let Some(counter) = self.worker.frames().counter(reply)
        {
            counter.await_more(0);
        }
    }
}

struct SpawnContinuation<'c, 'w, 'a, P: Procedure, H: Hardware, Threads> {
    context: &'c Context<'w, 'a, P, H, Threads>,
    frame: u32,
}

impl<P: Procedure<Graph: Lists<P>>, H: Hardware, Threads> Visitor<P::Graph>
    for SpawnContinuation<'_, '_, '_, P, H, Threads>
{
    #[inline(always)]
    fn visit<C: Procedure<Graph = P::Graph>>(self)
    where
        P::Graph: Lists<C>,
    {
        if const { matches!(C::KIND, Kind::Continuation) } {
            let bits = self.context.worker.frames().read(self.frame);
            self.context.push(&Child::<C>::single(Payload::from_bits(bits)));
        }
    }
}

impl<P: Procedure, H: Hardware, Threads> Sealed for Context<'_, '_, P, H, Threads> {}

impl<P: Procedure, H: Hardware, Threads: Group> Group for Context<'_, '_, P, H, Threads> {
    #[inline(always)]
    fn lane(&self) -> u32 {
        // Values that are hoisted out of the scheduler's loop take registers from every procedure.
        if P::COLD { H::opaque(self.threads.lane()) } else { self.threads.lane() }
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
    fn any(&self, vote: bool) -> bool {
        self.threads.any(vote)
    }

    #[inline(always)]
    fn shuffle<T: Payload>(&self, value: T, from: u32) -> T {
        self.threads.shuffle(value, from)
    }

    #[inline(always)]
    fn scan<T: Payload>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        const {
            assert!(
                size_of::<Bits<T>>() <= 128 && align_of::<Bits<T>>() <= 16,
                "`scan` takes at most 128 bytes"
            )
        };
        self.threads.scan(value, combine)
    }

    #[inline(always)]
    fn reduce<T: Payload>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        const {
            assert!(
                size_of::<Bits<T>>() <= 128 && align_of::<Bits<T>>() <= 16,
                "`reduce` takes at most 128 bytes"
            )
        };
        self.threads.reduce(value, combine)
    }
}

impl<P: Procedure, H: Hardware, Threads> Running for Context<'_, '_, P, H, Threads> {
    type Procedure = P;
    type Graph = P::Graph;
}

impl<P: Procedure, H: Hardware, Threads: Group> Task<P> for Context<'_, '_, P, H, Threads>
where
    P::Graph: Lists<P>,
{
    #[inline(always)]
    fn env(&self) -> &<P::Graph as Graph>::Env {
        self.worker.env()
    }

    #[inline(always)]
    fn tables(&self) -> <P::Graph as Graph>::Tables<'_> {
        tables::view::<P::Graph, H>(self.worker.warp(), self.worker.env())
    }

    #[inline(always)]
    fn accumulate(&self, value: <P::Graph as Graph>::Totals) {
        self.worker.accumulate(value);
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
    fn spawn_each<Q: Procedure<Graph = P::Graph, Payload: EachOf>>(
        &self,
        shared: <Q::Payload as EachOf>::Shared,
        items: <Q::Payload as EachOf>::Items,
    ) where
        P::Graph: Lists<Q>,
    {
        () = Spawns::<P, Q>::ALLOWED;
        let (each, first) = (Q::Payload::of(shared, items), &self.outbox.first);
        // Even an empty one replaces the task's payload, whose registers are then free while the task runs.
        if const { Self::holds(Child::<Q>::ID) } && !first.is_full.get() {
            first.child.set(same(each));
        }
        if each.has_items() {
            self.push(&Child::<Q>::single(each));
        }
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
        self.check_awaited(reply.word());
        if range.is_empty() {
            self.answer(reply.word());
        } else {
            self.push(&Child::<Q>::range(payload, Span { start: range.start, end: range.end }, reply.word()));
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
        let _call = self.worker.counters().scheduler_call();
        let counter = JoinCounter::<H>::initial(Child::<C>::ID, replies);
        if replies == 0 {
            self.spawn::<C>(payload);
            return Join { frame: 0, continuation: PhantomData };
        }
        let frame = self.worker.frame_cache().allocate(|| self.worker.yield_if_stopping());
        self.worker.frames().write(frame, payload.to_bits(), counter);
        Join { frame: frame * Self::FRAME_WORDS, continuation: PhantomData }
    }

    #[inline(always)]
    #[track_caller]
    fn reply<T: Payload>(&self, reply: Reply<T>, value: T) {
        () = Needs::<P>::JOINS;
        self.check_awaited(reply.word());
        if size_of::<Bits<T>>() != 0 && Self::FRAME_WORDS != 0 && !reply.is_none() {
            self.worker.frames().answered(reply).set(0, value.to_bits());
        }
        self.answer(reply.word());
    }

    #[inline(always)]
    #[track_caller]
    fn contribute<T: Number>(&self, reply: Reply<T>, value: T) {
        () = Needs::<P>::JOINS;
        self.check_awaited(reply.word());
        if Self::FRAME_WORDS != 0 && !reply.is_none() {
            self.worker.frames().answered(reply).fetch_add(0, value);
        }
    }

    #[inline(always)]
    #[track_caller]
    fn share<T: Payload>(&self, reply: Reply<T>, more: u32) {
        () = Needs::<P>::JOINS;
        if let Some(counter) = self.worker.frames().counter(reply.word()) {
            counter.await_more(more);
        }
    }

    #[inline(always)]
    fn scratch(&self) -> Cells<'_, <P::Scratch as Scratch>::Item> {
        let (info, layout, _) = self.worker.describe::<P>();
        self.worker.warp().scratch(self.worker.launch(), info, layout, self.first_warp, self.position)
    }

    #[inline(always)]
    #[track_caller]
    fn read<T: Pod>(&self, input: Input<T>) -> &[T] {
        self.worker.warp().arrays(self.worker.origins()).input(input)
    }

    #[inline(always)]
    #[track_caller]
    fn cells<T: Pod>(&self, buffer: Buffer<T>) -> Cells<'_, T> {
        self.worker.warp().arrays(self.worker.origins()).buffer(buffer)
    }

    #[inline(always)]
    #[track_caller]
    fn container(&self, handle: Address) -> (Slots<'_>, impl Fn() + Copy) {
        let (worker, warp) = (self.worker, self.worker.warp());
        let (slots, can_grow) = warp.arrays(worker.origins()).container(handle);
        (slots, move || {
            if can_grow && warp.stop_signal().causes() & cause::CONTAINER_LOW == 0 {
                warp.stop(cause::CONTAINER_LOW);
                worker.request_yield();
            }
        })
    }

    #[inline(always)]
    fn alloc<T: Pod>(&self, len: usize) -> Buffer<T> {
        self.allocate(len, IfFull::Fails).unwrap_or_else(|| self.worker.warp().fail(Fault::HeapFull))
    }

    #[inline(always)]
    fn try_alloc<T: Pod>(&self, len: usize) -> Option<Buffer<T>> {
        self.allocate(len, IfFull::GoesOn)
    }

    #[inline(always)]
    #[track_caller]
    fn free<T: Pod>(&self, buffer: Buffer<T>) {
        let bytes = buffer.extent().bytes;
        if let Some(hooks) = H::HOOKS {
            hooks.free(buffer.extent());
        }
        assert!(
            bytes == 0 || heap::free(self.worker.warp(), buffer.offset(), bytes),
            "this `Buffer` is not from the heap"
        );
    }

    #[inline(always)]
    #[track_caller]
    fn share_block<T: Pod>(&self, block: Buffer<T>, owners: u32) -> Shared<T> {
        let shared = self.count_owners(block, owners, IfFull::Fails);
        shared.unwrap_or_else(|| self.worker.warp().fail(Fault::HeapFull))
    }

    #[inline(always)]
    #[track_caller]
    fn try_share_block<T: Pod>(&self, block: Buffer<T>, owners: u32) -> Option<Shared<T>> {
        self.count_owners(block, owners, IfFull::GoesOn)
    }

    #[inline(always)]
    #[track_caller]
    fn retain<T: Pod>(&self, block: Shared<T>, more: u32) {
        if !block.is_empty() {
            OwnerCount::<H>::new(self.cells(block.counter()).atomic(COUNT_CELL)).retain(more);
        }
    }

    #[inline(always)]
    #[track_caller]
    fn release<T: Pod>(&self, block: Shared<T>) {
        if !block.is_empty() && OwnerCount::<H>::new(self.cells(block.counter()).atomic(COUNT_CELL)).release()
        {
            self.free(block.block());
            self.free(block.counter());
        }
    }

    #[inline(always)]
    fn emit(&self, output: <P::Graph as Graph>::Output) {
        host::emit(self.worker.warp(), output.to_bits());
        self.worker.yield_if_stopping();
    }

    #[inline(always)]
    fn best(&self) -> i64 {
        best_value(
            H::load(&self.worker.warp().own_shard().best, Relaxed, Device).max(self.worker.launch().best),
        )
    }

    #[inline(always)]
    fn improve(&self, value: i64) -> bool {
        value < self.best() && link::raise_best(self.worker.warp(), best_key(value))
    }

    #[inline(always)]
    fn cancel(&self) {
        self.worker.warp().stop(cause::CANCELLED);
        self.worker.yield_if_stopping();
    }

    #[inline(always)]
    fn pause(&self) {
        self.worker.warp().stop(cause::PAUSED_BY_TASK);
        self.worker.yield_if_stopping();
    }

    #[inline(always)]
    fn phase(&self) -> u64 {
        self.worker.phase()
    }

    #[inline(always)]
    fn device(&self) -> u32 {
        self.worker.launch().device as u32
    }

    #[inline(always)]
    fn nanos(&self) -> u64 {
        H::nanos()
    }

    #[inline(always)]
    fn span(&self, span: SpanId<P::Graph>) -> impl Sized {
        self.worker.counters().span(span.index())
    }

    #[inline(always)]
    fn add_to_counter(&self, counter: CounterId<P::Graph>, amount: u64) {
        self.worker.counters().count(counter.index(), amount);
    }

    #[inline(always)]
    fn pause_wanted(&self) -> bool {
        let wanted =
            self.any(self.lane().is_multiple_of(32) && self.yield_check.pause_wanted(self.worker.warp()));
        if wanted {
            self.worker.request_yield();
        }
        wanted
    }

    #[inline(always)]
    fn work_wanted(&self) -> bool {
        let warp = self.worker.warp();
        // Another device can only get tasks once this one has paused.
        let elsewhere =
            || self.worker.must_yield() && warp.stop_signal().causes() & cause::STEAL_REQUEST != 0;
        self.any(self.lane() == 0 && (self.yield_check.sees_idle_worker(warp) || elsewhere()))
    }

    #[inline(always)]
    fn hand_over<Q: Procedure<Graph = P::Graph>>(&self, payload: Q::Payload)
    where
        P::Graph: Lists<Q>,
    {
        ((), ()) = (Needs::<Q>::NO_RANGE, Spawns::<P, Q>::ALLOWED);
        let (worker, warp, child) = (self.worker, self.worker.warp(), Child::<Q>::single(payload));
        let key = child.key(worker.env(), || worker.phase());
        let handed = self.yield_check.hand_over(warp, Child::<Q>::ID, |slot| child.write(slot, key));
        if handed {
            worker.counters().count_spawn(Child::<Q>::ID, None);
        } else {
            self.push(&child);
        }
        worker.yield_if_stopping();
    }
}
