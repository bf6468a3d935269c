//! Tasks that pass tables of random sizes through the heap.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Lists, Procedure, Task, Threads, graph};

use super::{Exactly, Ids, Preferably, Setup, Width, hash, mark};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Parcel {
    pub table: Buffer<u32>,
    pub ids: Ids,
}

/// Checks and frees its table, and makes one of fewer than `knob` cells for its only child. The
/// totals count the bytes.
pub struct Relay<W>(PhantomData<W>);

impl<W: Width> Procedure for Relay<W>
where
    Heap: Lists<Self>,
{
    type Graph = Heap;
    type Payload = Parcel;
    type Scratch = ();
    const THREADS: Threads = W::THREADS;

    fn run(Parcel { table, ids }: Parcel, task: &impl Task<Self>) {
        let own = |table: Buffer<u32>| (task.lane() as usize..table.len()).step_by(task.size() as usize);
        own(table).for_each(|index| assert!(task.cells(table).get(index) == hash(ids.first, index as u32)));
        mark(task, ids.first);
        task.sync();
        let (ids, leads) = (ids.rest(), task.lane() == 0);
        if leads {
            task.free(table);
        }
        if ids.is_empty() {
            return;
        }
        let len = hash(ids.first, task.env().seed) % task.env().knob;
        let table = task.broadcast(if leads { task.alloc(len as usize) } else { Buffer::EMPTY });
        task.sync();
        own(table).for_each(|index| task.cells(table).set(index, hash(ids.first, index as u32)));
        task.sync();
        if leads {
            task.accumulate(4 * u64::from(len));
            task.spawn::<Self>(Parcel { table, ids });
        }
    }
}

/// Takes blocks of its payload's bytes until there is none, and counts them.
pub struct Hoard;

impl Procedure for Hoard {
    type Graph = Heap;
    type Payload = u32;
    type Scratch = ();

    fn run(bytes: u32, task: &impl Task<Self>) {
        if task.try_alloc::<u8>(bytes as usize).is_some() {
            task.accumulate(u64::from(bytes));
            task.spawn::<Self>(bytes);
        }
    }
}

/// Frees one block of `knob` bytes, and then lets hoarders of its payload's bytes loose.
pub struct Return;

impl Procedure for Return {
    type Graph = Heap;
    type Payload = u32;
    type Scratch = ();

    fn run(bytes: u32, task: &impl Task<Self>) {
        task.free(task.alloc::<u8>(task.env().knob as usize));
        (0..40).for_each(|_| task.spawn::<Hoard>(bytes));
    }
}

graph! {
    pub Heap { env: Setup, totals: u64, procedures: [Relay<Exactly<1>>, Relay<Preferably<32>>, Hoard, Return] }
}
