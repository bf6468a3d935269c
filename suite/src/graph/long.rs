//! Tasks that run for long, and poll as they go.

use core::marker::PhantomData;

use swingletree::{Lists, Procedure, Task, Threads, graph};

use super::{Exactly, Ids, Preferably, Setup, Width, mark};

/// Marks its ids one by one, and hands half of them to any idle worker. The totals count that.
pub struct Walk<W>(PhantomData<W>);

impl<W: Width> Procedure for Walk<W>
where
    Long: Lists<Self>,
{
    type Graph = Long;
    type Payload = Ids;
    type Scratch = ();
    const THREADS: Threads = W::THREADS;

    fn run(mut ids: Ids, task: &impl Task<Self>) {
        while !ids.is_empty() {
            mark(task, ids.first);
            ids = ids.rest();
            if task.pause_wanted() {
                if task.lane() == 0 {
                    task.spawn::<Self>(ids);
                }
                return;
            }
            if ids.len() >= 16 && task.work_wanted() {
                let middle = ids.first + ids.len() / 2;
                if task.lane() == task.size() - 1 {
                    task.hand_over::<Self>(Ids { first: middle, ..ids });
                    task.accumulate(1);
                }
                ids.end = middle;
            }
        }
    }
}

/// Spins until the first cell is set. If its number is `knob`, it first spawns the task that sets
/// it, which is then stuck behind it.
pub struct Spin<W>(PhantomData<W>);

impl<W: Width> Procedure for Spin<W>
where
    Long: Lists<Self>,
{
    type Graph = Long;
    type Payload = u32;
    type Scratch = ();
    const THREADS: Threads = W::THREADS;

    fn run(id: u32, task: &impl Task<Self>) {
        let cells = task.cells(task.env().cells);
        if id == task.env().knob && task.lane() == 0 && cells.swap(1, 1) == 0 {
            task.spawn::<Release>(());
        }
        while !task.any(task.lane() == 0 && cells.load(0) != 0) {
            if task.pause_wanted() {
                if task.lane() == 0 {
                    task.spawn::<Self>(id);
                }
                return;
            }
        }
        mark(task, id);
    }
}

pub struct Release;

impl Procedure for Release {
    type Graph = Long;
    type Payload = ();
    type Scratch = ();
    const THREADS: Threads = Threads::preferably(96);

    fn run((): (), task: &impl Task<Self>) {
        task.cells(task.env().cells).swap(0, 1);
    }
}

graph! {
    pub Long {
        env: Setup,
        totals: u64,
        procedures: [
            Walk<Exactly<1>>,
            Walk<Exactly<8>>,
            Walk<Preferably<64>>,
            Spin<Exactly<1>>,
            Spin<Preferably<32>>,
            Spin<Preferably<64>>,
            Release,
        ],
    }
}
