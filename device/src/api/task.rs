//! What a running task can do.

use core::ops::Range;

use bytemuck::Pod;

use super::{
    CounterId, EachOf, Graph, Group, Join, Lists, MapView, Needs, Payload, Procedure, Reply, Scratch,
    SetView, SpanId, VectorView,
};
use crate::containers::Slots;
use crate::memory::{Address, Buffer, Cells, Input, Map, Number, Set, Shared, SharedView, Vector};

/// Names the procedure and the graph of a [`Task`]. A bound on these holds wherever a task is at hand, which
/// a `where` clause would not. So a generic procedure can spawn itself without saying that its graph lists it.
pub trait Running {
    type Procedure;
    type Graph;
}

/// A running task of any procedure of the graph `G`, for a function that several procedures call:
/// `fn report(task: &impl TaskOf<Search>)`. It has all the methods of [`Task`].
pub trait TaskOf<G: Graph>: Task<<Self as TaskOf<G>>::Own> {
    /// Its procedure.
    type Own: Procedure<Graph = G>;
}

impl<G: Graph, P: Procedure<Graph = G>, T: Task<P> + Running<Procedure = P>> TaskOf<G> for T {
    type Own = P;
}

/// A running task of the procedure `P`, as one of its threads sees it.
///
/// Each thread acts for itself: if all eight threads of a task call [`spawn`](Self::spawn), there
/// are eight children. Only the [`Group`] operations, [`pause_wanted`](Self::pause_wanted) and
/// [`work_wanted`](Self::work_wanted) are called by all threads together.
pub trait Task<P: Procedure>:
    Group + Running<Procedure = P, Graph = P::Graph> + Running<Graph: Lists<P>>
{
    /// The job's environment.
    fn env(&self) -> &<P::Graph as Graph>::Env;

    /// This block's copies of the inputs that [`graph!`](crate::graph!) lists as `tables`: a struct with a slice
    /// for each, under its name. They are in shared memory.
    fn tables(&self) -> <P::Graph as Graph>::Tables<'_>;

    /// Merges `value` into the job's totals.
    fn accumulate(&self, value: <P::Graph as Graph>::Totals);

    /// Adds a task. It sees whatever this thread wrote before the call.
    fn spawn<Q: Procedure<Graph = P::Graph>>(&self, payload: Q::Payload)
    where
        P::Graph: Lists<Q>;

    /// Adds a task for each of the `items`, at the cost of one. `Q`'s payload is an [`Each`](crate::Each). Unlike a
    /// loop of spawns, this takes as long in every lane, however many children each has.
    fn spawn_each<Q: Procedure<Graph = P::Graph, Payload: EachOf>>(
        &self,
        shared: <Q::Payload as EachOf>::Shared,
        items: <Q::Payload as EachOf>::Items,
    ) where
        P::Graph: Lists<Q>;

    /// Adds one task for each index of `range`, at the cost of one. `Q` has
    /// [`Kind::Range`](crate::Kind::Range).
    #[inline(always)]
    fn spawn_range<Q: Procedure<Graph = P::Graph>>(&self, payload: Q::Payload, range: Range<u64>)
    where
        P::Graph: Lists<Q>,
    {
        () = Needs::<Q>::RANGE;
        self.spawn_range_then::<Q>(payload, range, Reply::NONE);
    }

    /// Like [`spawn_range`](Self::spawn_range), and answers `reply` once all of those tasks have
    /// returned.
    fn spawn_range_then<Q: Procedure<Graph = P::Graph>>(
        &self,
        payload: Q::Payload,
        range: Range<u64>,
        reply: Reply<()>,
    ) where
        P::Graph: Lists<Q>;

    /// This task's index in its range. `P` has [`Kind::Range`](crate::Kind::Range).
    fn index(&self) -> u64;

    /// Makes a task of `C` that runs after `replies` answers, at most 2^26 − 1. It sees whatever
    /// the answering threads wrote. `C` has [`Kind::Continuation`](crate::Kind::Continuation).
    fn join<C: Procedure<Graph = P::Graph>>(&self, payload: C::Payload, replies: u32) -> Join<C>
    where
        P::Graph: Lists<C>;

    /// Answers `reply`: stores `value` in its field, and counts one answer.
    fn reply<T: Payload>(&self, reply: Reply<T>, value: T);

    /// Adds `value` to the field of a reply that is still unanswered, without answering it. This is
    /// how the many tasks of a range return one sum.
    fn contribute<T: Number>(&self, reply: Reply<T>, value: T);

    /// Makes the continuation behind an unanswered `reply` wait for `more` further answers, so
    /// that the reply can be passed to several children.
    fn share<T: Payload>(&self, reply: Reply<T>, more: u32);

    /// This task's scratch. Its contents are unspecified when the task starts.
    fn scratch(&self) -> Cells<'_, <P::Scratch as Scratch>::Item>;

    /// The elements of an input.
    ///
    /// # Panics
    /// If the handle does not lie within the runtime's inputs; in the simulator, also if it is stale or foreign.
    fn read<T: Pod>(&self, input: Input<T>) -> &[T];

    /// The elements of a buffer.
    ///
    /// # Panics
    /// If the handle does not lie within the runtime's buffers; in the simulator, also if it is stale or foreign.
    fn cells<T: Pod>(&self, buffer: Buffer<T>) -> Cells<'_, T>;

    /// A set, to add keys to and to look them up in.
    ///
    /// # Panics
    /// If it is freed, or another runtime's. So do [`map`](Self::map) and [`vector`](Self::vector).
    #[inline(always)]
    #[track_caller]
    fn set<K: Payload>(&self, set: Set<K>) -> SetView<'_, K, impl Fn() + Copy> {
        SetView::new(self.container(set.start()))
    }

    /// A map, to add entries to and to look them up in.
    #[inline(always)]
    #[track_caller]
    fn map<K: Payload, V: Payload>(&self, map: Map<K, V>) -> MapView<'_, K, V, impl Fn() + Copy> {
        MapView::new(self.container(map.start()))
    }

    /// A vector, to append to and to read.
    #[inline(always)]
    #[track_caller]
    fn vector<T: Payload>(&self, vector: Vector<T>) -> VectorView<'_, T, impl Fn() + Copy> {
        VectorView::new(self.container(vector.start()))
    }

    /// A container's memory, and a function that asks the host to grow it.
    #[doc(hidden)]
    #[track_caller]
    fn container(&self, handle: Address) -> (Slots<'_>, impl Fn() + Copy);

    /// Takes `len` elements, of unspecified contents, from the job's heap. The block's size is
    /// rounded up to a power of two. The heap grows by itself; if it still has no room, the job fails.
    fn alloc<T: Pod>(&self, len: usize) -> Buffer<T>;

    /// Like [`alloc`](Self::alloc), but gives `None` if the heap has no room now. If it can grow, it then does, so
    /// a task may spawn itself and try again.
    fn try_alloc<T: Pod>(&self, len: usize) -> Option<Buffer<T>>;

    /// Returns a whole allocation to the heap. One thread does that, once. The simulator reports a
    /// second time, a slice, and any later use.
    fn free<T: Pod>(&self, buffer: Buffer<T>);

    /// Gives a whole allocation so many `owners`, each of which [releases](Self::release) it once. With none, it is
    /// freed. The count takes 16 bytes of the heap, as by [`alloc`](Self::alloc).
    fn share_block<T: Pod>(&self, block: Buffer<T>, owners: u32) -> Shared<T>;

    /// Like [`share_block`](Self::share_block), but gives `None` where [`try_alloc`](Self::try_alloc) would. The
    /// block is then still the caller's.
    fn try_share_block<T: Pod>(&self, block: Buffer<T>, owners: u32) -> Option<Shared<T>>;

    /// From an owner of `block`: adds `more` owners.
    fn retain<T: Pod>(&self, block: Shared<T>, more: u32);

    /// Takes one owner from `block`, and frees it if that was the last. The simulator reports any later use.
    fn release<T: Pod>(&self, block: Shared<T>);

    /// The elements of a shared block, for an owner to read.
    #[inline(always)]
    #[track_caller]
    fn shared<T: Pod>(&self, block: Shared<T>) -> SharedView<'_, T> {
        SharedView::new(self.cells(block.block()))
    }

    /// The same, to write too. `P` is not [self-contained](Procedure::SELF_CONTAINED), since an owner that moves to
    /// another device takes a copy along.
    #[inline(always)]
    #[track_caller]
    fn shared_cells<T: Pod>(&self, block: Shared<T>) -> Cells<'_, T> {
        const {
            assert!(
                !P::SELF_CONTAINED,
                "a self-contained procedure only reads a shared block: use `Task::shared`"
            )
        };
        self.cells(block.block())
    }

    /// Sends a result to the host while the job runs. It waits if the host is behind.
    fn emit(&self, output: <P::Graph as Graph>::Output);

    /// The smallest value that any task has offered to [`improve`](Self::improve) lately;
    /// `i64::MAX` or the job's starting value before that.
    fn best(&self) -> i64;

    /// Lowers the shared best value to `value`. True for exactly the calls that lowered it.
    fn improve(&self, value: i64) -> bool;

    /// Ends the job soon. Waiting tasks are dropped, and running ones finish.
    fn cancel(&self);

    /// Ends the run soon, as `End::Paused`. Running tasks finish, and waiting ones are kept.
    fn pause(&self);

    /// How many phases have ended. Modulo the graph's number of phases, it is the current one.
    fn phase(&self) -> u64;

    /// Which of the runtime's devices runs this task. The host reads the buffers of device 0.
    fn device(&self) -> u32;

    /// Nanoseconds from an arbitrary start, for a task's own statistics. A GPU's clock may step by
    /// a microsecond at a time, and the simulator's follows its seed.
    fn nanos(&self) -> u64;

    /// In a profile, this thread's time counts for one of the graph's `spans` until the result is dropped:
    /// `let _span = task.span(Search::BOUND);`. Without a profile it compiles to nothing.
    #[must_use = "the span ends when this is dropped"]
    fn span(&self, span: SpanId<P::Graph>) -> impl Sized;

    /// In a profile, adds `amount` to one of the graph's `counters`. Without a profile it compiles to nothing.
    fn add_to_counter(&self, counter: CounterId<P::Graph>, amount: u64);

    /// Whether a long task should spawn what is left of itself and return: the job is stopping,
    /// or other tasks are stuck behind this one. All threads call it together, and get one answer.
    fn pause_wanted(&self) -> bool;

    /// Whether an idle worker was seen or, once [`pause_wanted`](Self::pause_wanted) has been true, an
    /// idle device. All threads call it together, and get one answer.
    fn work_wanted(&self) -> bool;

    /// Like [`spawn`](Self::spawn), but an idle worker can start the child before this task
    /// returns. It costs microseconds: long tasks use it when [`work_wanted`](Self::work_wanted).
    fn hand_over<Q: Procedure<Graph = P::Graph>>(&self, payload: Q::Payload)
    where
        P::Graph: Lists<Q>;
}
