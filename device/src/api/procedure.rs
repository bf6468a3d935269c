//! What an author says about one kind of task.

use bytemuck::Pod;

use super::{Graph, Payload, Task};
use crate::memory::{Address, Buffer, Shared};
use crate::sealed::Sealed;

/// One kind of task: its payload, its threads and its body. [`#[procedure]`](crate::procedure) implements it
/// from a function.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a procedure",
    note = "put `#[procedure(..)]` on a function, or write `impl Procedure for {Self}`"
)]
pub trait Procedure: Sized + 'static {
    /// The graph that lists this procedure.
    type Graph: Graph;
    /// What a task carries: at most 1024 bytes.
    type Payload: Payload;
    /// Fast memory that the threads of one task share: `()`, `[T; N]`, or `[T]` to let each job
    /// choose the length.
    type Scratch: Scratch + ?Sized;

    /// How many threads run one task together.
    const THREADS: Threads = Threads::exactly(1);
    /// Which waiting task a worker takes next.
    const ORDER: Order = Order::NewestFirst;
    /// How tasks of this procedure are made.
    const KIND: Kind = Kind::Single;
    /// Whether a waiting task may move to another device.
    ///
    /// Such a task takes no part in joins, and spawns only self-contained tasks. Each device has its
    /// own copy of the buffers, and the host reads only the first's, so results travel as totals and
    /// outputs: a write to a buffer on another device fails the job. Heap blocks that a payload owns travel with it: see [`pack`](Self::pack).
    const SELF_CONTAINED: bool = false;
    /// Whether its tasks are rare, like a `#[cold]` function's calls, so that the others should not pay for it.
    ///
    /// A GPU's resident warps then depend only on the other procedures. This one has its scratch and its waiting
    /// tasks in global memory, and spills whatever does not fit in their registers.
    const COLD: bool = false;

    /// The body. Each of the task's threads calls it with the same payload.
    fn run(payload: Self::Payload, task: &impl Task<Self>);

    /// With [`Order::Priority`] or [`Order::Buckets`], smaller values run first. It is computed once, at the spawn,
    /// for the phase in which the task will run.
    fn priority(_payload: &Self::Payload, _env: &<Self::Graph as Graph>::Env, _phase: u64) -> u32 {
        0
    }

    /// Names the heap blocks that a waiting task owns, so that they can travel with it. The host
    /// calls it if all the graph's procedures are self-contained, as the task leaves a device and as
    /// it arrives, more than once each time. To drop a block, name it and then clear its handle.
    ///
    /// If any live block is not named, the tasks stay on their device, and a checkpoint keeps the whole heap.
    ///
    /// The default names those that `#[derive(Payload)]` has found. Write it only for a `Pod` payload, or to
    /// drop or to reserve something.
    fn pack(payload: &mut Self::Payload, _env: &<Self::Graph as Graph>::Env, luggage: &mut impl Luggage) {
        payload.pack_parts(luggage);
    }
}

/// What a task takes from one device's heap to another's. See [`Procedure::pack`].
pub trait Luggage: Sealed {
    /// Takes a whole allocation along. On arrival, `block` is changed to name the copy. A buffer that is not in the
    /// heap is on every device, and is left as it is.
    fn carry<T: Pod>(&mut self, block: &mut Buffer<T>);

    /// Takes a shared block along, for one of its owners. On arrival, that is the only owner of a copy.
    fn carry_shared<T: Pod>(&mut self, block: &mut Shared<T>);

    /// Says that the task will allocate about `bytes` more. Tasks arrive only as fast as half the
    /// heap has room for them.
    fn reserve(&mut self, bytes: u64);
}

/// What a block that travels is to its task.
#[doc(hidden)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum BlockRole {
    Owned,
    /// These are the two blocks of a [`Shared`].
    Shared,
    Counter,
}

/// The host's side of [`Luggage`].
#[doc(hidden)]
pub trait Packer {
    /// Takes a block's offset and size, and returns the offset that the payload is to have.
    fn carry(&mut self, offset: u64, bytes: u64, role: BlockRole) -> u64;
    fn reserve(&mut self, bytes: u64);
}

impl Sealed for &mut dyn Packer {}

/// A handle that does not move keeps its tag.
fn carried<T>(packer: &mut dyn Packer, block: Buffer<T>, role: BlockRole) -> Buffer<T> {
    let bytes = block.extent().bytes;
    let offset = if bytes == 0 { block.offset() } else { packer.carry(block.offset(), bytes, role) };
    if offset == block.offset() { block } else { Buffer::at(Address(offset), block.len()) }
}

impl Luggage for &mut dyn Packer {
    fn carry<T: Pod>(&mut self, block: &mut Buffer<T>) {
        *block = carried(*self, *block, BlockRole::Owned);
    }

    fn carry_shared<T: Pod>(&mut self, shared: &mut Shared<T>) {
        if !shared.is_empty() {
            let block = carried(*self, shared.block(), BlockRole::Shared);
            *shared = Shared::new(block, carried(*self, shared.counter(), BlockRole::Counter));
        }
    }

    fn reserve(&mut self, bytes: u64) {
        Packer::reserve(*self, bytes);
    }
}

/// How many threads run one task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threads {
    /// `None` stands for the whole block.
    pub(crate) count: Option<u32>,
    pub(crate) exact: bool,
}

impl Threads {
    /// The whole block, whose size the layout picks. The CPU runs such a task as one thread.
    pub const BLOCK: Self = Self { count: None, exact: false };

    /// Exactly `count` threads on every executor: 1 to 32, or a multiple of 32 up to 1024.
    pub const fn exactly(count: u32) -> Self {
        Self { count: Some(count), exact: true }
    }

    /// For a body that works at any [`size`](crate::Group::size): `count` threads on the GPU, and
    /// one on the CPU, at native speed.
    pub const fn preferably(count: u32) -> Self {
        Self { count: Some(count), exact: false }
    }
}

/// Which of a procedure's waiting tasks a worker takes next. Only `Buckets` orders the tasks of different workers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Depth first, which keeps the backlog small.
    NewestFirst,
    /// Breadth first.
    OldestFirst,
    /// Smallest [`Procedure::priority`] first.
    Priority,
    /// [`Procedure::priority`] is the task's *bucket*. A task waits until its bucket is within three of the lowest
    /// that has a task anywhere on the device, even if its worker is idle meanwhile. That saves work in searches such as
    /// Dijkstra's. Workers learn of the lowest bucket with some delay, so the answer must not depend on the order.
    Buckets,
}

/// How the tasks of a procedure are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// One at a time, by [`Task::spawn`].
    Single,
    /// A range at a time, by [`Task::spawn_range`]. Each task reads its own [`Task::index`].
    Range,
    /// By [`Task::join`], once all of its children have replied. It may be spawned too.
    Continuation,
}

/// The types that describe a procedure's scratch: `()`, `[T; N]` and `[T]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a procedure's scratch",
    note = "use `()` for none, `[T; N]` for a fixed length, or `[T]` for a length that the job sets; `T` must be `Pod`"
)]
pub trait Scratch: Sealed {
    /// The type of one cell.
    type Item: Pod;
    /// The number of cells, unless the job sets it.
    const LEN: Option<usize>;
}

impl Sealed for () {}
impl Scratch for () {
    type Item = u32;
    const LEN: Option<usize> = Some(0);
}

impl<T: Pod, const N: usize> Sealed for [T; N] {}
impl<T: Pod, const N: usize> Scratch for [T; N] {
    type Item = T;
    const LEN: Option<usize> = Some(N);
}

impl<T: Pod> Sealed for [T] {}
impl<T: Pod> Scratch for [T] {
    type Item = T;
    const LEN: Option<usize> = None;
}
