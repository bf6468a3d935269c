//! Phases that repeat. Each of the `cells` has one task in each phase but the empty one.

use core::marker::PhantomData;

use swingletree::{Kind, Order, Procedure, Task, Threads, graph};

use super::{Exactly, Ids, Preferably, Setup, Width, hash, mark};

/// The phases of a round. The last has no procedure.
pub const ROUND: u32 = 4;

/// Does the work of `id` in the `step`th phase that has tasks. It checks that others have done
/// theirs in the one before, and that they have not begun the one after.
#[inline(always)]
fn advance<P: Procedure<Graph = Phases>>(task: &impl Task<P>, id: u32, step: u32) {
    let cells = task.cells(task.env().cells);
    let count = cells.len() as u32;
    assert!(task.phase() == phase_of(step));
    let other = cells.get((hash(id + task.lane(), step) % count) as usize);
    assert!(other == step || other == step + 1, "the phases overlap");
    task.sync();
    if task.lane() == 0 {
        cells.set(id as usize, step + 1);
    }
    mark(task, step * count + id);
}

#[inline(always)]
fn phase_of(step: u32) -> u64 {
    u64::from(step / 3 * ROUND + step % 3)
}

/// Fans out within the first phase.
pub struct Start;

impl Procedure for Start {
    type Graph = Phases;
    type Payload = Ids;
    type Scratch = ();

    fn run(ids: Ids, task: &impl Task<Self>) {
        task.spawn::<First>([ids.first, 0]);
        ids.subtrees(task.env().seed).for_each(|part| task.spawn::<Self>(part));
    }
}

pub struct First;

impl Procedure for First {
    type Graph = Phases;
    type Payload = [u32; 2];
    type Scratch = ();

    fn run([id, step]: [u32; 2], task: &impl Task<Self>) {
        advance(task, id, step);
        match hash(id, step) % 8 {
            0 => task.spawn::<Second<Preferably<64>>>([id, step + 1]),
            1 => task.hand_over::<Second<Exactly<1>>>([id, step + 1]),
            _ => task.spawn::<Second<Exactly<1>>>([id, step + 1]),
        }
    }
}

pub struct Second<W>(PhantomData<W>);

impl<W: Width> Procedure for Second<W> {
    type Graph = Phases;
    type Payload = [u32; 2];
    type Scratch = ();
    const THREADS: Threads = W::THREADS;
    const ORDER: Order = Order::Priority;

    fn run([id, step]: [u32; 2], task: &impl Task<Self>) {
        advance(task, id, step);
        if task.lane() == task.size() - 1 {
            task.spawn_range::<Third>(step + 1, u64::from(id)..u64::from(id) + 1);
        }
    }

    fn priority(&[id, step]: &[u32; 2], _: &Setup, phase: u64) -> u32 {
        assert!(phase == phase_of(step), "a priority is for the phase in which the task runs");
        hash(id, step)
    }
}

/// Begins another round, until there have been `knob`.
pub struct Third;

impl Procedure for Third {
    type Graph = Phases;
    type Payload = u32;
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    fn run(step: u32, task: &impl Task<Self>) {
        advance(task, task.index() as u32, step);
        if step + 1 < 3 * task.env().knob {
            task.spawn::<First>([task.index() as u32, step + 1]);
        }
    }
}

graph! {
    pub Phases {
        env: Setup,
        procedures: [Start, First, Second<Exactly<1>>, Second<Preferably<64>>, Third],
        phases: [[Start, First], [Second<Exactly<1>>, Second<Preferably<64>>], [Third], []],
    }
}
