//! Tasks that move between devices. Buffers stay behind, so each task's mark is an output.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Kind, Luggage, Procedure, Task, graph};

use super::{Ids, Setup, hash};

/// That a task has run, and where.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Visit {
    pub id: u32,
    pub device: u32,
}

/// A random tree. The task whose id is the knob panics.
pub struct Roam;

impl Procedure for Roam {
    type Graph = Travel;
    type Payload = Ids;
    type Scratch = ();
    const SELF_CONTAINED: bool = true;

    fn run(ids: Ids, task: &impl Task<Self>) {
        assert!(ids.first != task.env().knob, "the knob's task fails");
        task.emit(Visit { id: ids.first, device: task.device() });
        task.accumulate(ids.first.into());
        ids.subtrees(task.env().seed).for_each(|ids| task.spawn::<Self>(ids));
    }
}

pub struct Sweep;

impl Procedure for Sweep {
    type Graph = Travel;
    type Payload = ();
    type Scratch = ();
    const KIND: Kind = Kind::Range;
    const SELF_CONTAINED: bool = true;

    fn run((): (), task: &impl Task<Self>) {
        task.emit(Visit { id: task.index() as u32, device: task.device() });
        task.accumulate(task.index());
    }
}

/// Goes on until some device has offered a best value of 0. Its payload is one of these three.
pub struct Linger;

impl Linger {
    pub const IMPROVE: u32 = 0;
    pub const CANCEL: u32 = 1;
    pub const PAUSE: u32 = 2;
}

impl Procedure for Linger {
    type Graph = Travel;
    type Payload = u32;
    type Scratch = ();
    const SELF_CONTAINED: bool = true;

    fn run(action: u32, task: &impl Task<Self>) {
        match action {
            _ if task.best() == 0 => return task.accumulate(1),
            _ if task.device() != task.env().knob => {}
            Self::IMPROVE => _ = task.improve(0),
            Self::CANCEL => task.cancel(),
            _ => task.pause(),
        }
        task.spawn::<Self>(action);
    }
}

/// Waits for a sweep over the first half of its ids, and then lets the others roam.
pub struct Anchor;

impl Procedure for Anchor {
    type Graph = Travel;
    type Payload = [u32; 2];
    type Scratch = ();
    const KIND: Kind = Kind::Continuation;

    fn run([first, end]: [u32; 2], task: &impl Task<Self>) {
        if first != 0 {
            return task.spawn::<Roam>(Ids { first, end });
        }
        let swept = task.join::<Self>([end / 2, end], 1).done();
        task.spawn_range_then::<Sweep>((), 0..u64::from(end / 2), swept);
    }
}

graph! { pub Travel { env: Setup, totals: u64, output: Visit, procedures: [Roam, Sweep, Linger, Anchor] } }

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Laden {
    pub table: Buffer<u32>,
    pub ids: Ids,
}

/// A random tree whose tasks each own a table in the heap.
pub struct Carry;

impl Procedure for Carry {
    type Graph = Caravan;
    type Payload = Laden;
    type Scratch = ();
    const SELF_CONTAINED: bool = true;

    fn run(Laden { table, ids }: Laden, task: &impl Task<Self>) {
        (0..table.len()).for_each(|at| assert!(task.cells(table).get(at) == hash(ids.first, at as u32)));
        task.free(table);
        task.emit(Visit { id: ids.first, device: task.device() });
        task.accumulate(ids.first.into());
        for ids in ids.subtrees(task.env().seed) {
            let table = task.alloc(hash(ids.end, ids.first) as usize % 20);
            (0..table.len()).for_each(|at| task.cells(table).set(at, hash(ids.first, at as u32)));
            task.spawn::<Self>(Laden { table, ids });
        }
    }

    fn pack(laden: &mut Laden, setup: &Setup, luggage: &mut impl Luggage) {
        luggage.carry(&mut laden.table);
        luggage.reserve(setup.knob.into());
    }
}

graph! { pub Caravan { env: Setup, totals: u64, output: Visit, procedures: [Carry] } }
