//! Scratch whose length the job sets, and the largest values that a scan takes.

use core::marker::PhantomData;

use swingletree::{Lists, Procedure, Task, Threads, graph};

use super::groups::check_scratch;
use super::{Exactly, Ids, Preferably, Setup, Width, hash, mark};

/// Expects `knob` cells of scratch.
pub struct Fill<W>(PhantomData<W>);

impl<W: Width> Procedure for Fill<W>
where
    Scratches: Lists<Self>,
{
    type Graph = Scratches;
    type Payload = Ids;
    type Scratch = [u32];
    const THREADS: Threads = W::THREADS;

    fn run(ids: Ids, task: &impl Task<Self>) {
        assert!(task.scratch().len() == task.env().knob as usize);
        check_scratch(task, task.scratch(), ids.first);
        mark(task, ids.first);
        if task.lane() == 0 {
            ids.subtrees(task.env().seed).for_each(|part| task.spawn::<Self>(part));
        }
    }
}

/// Sums 128 bytes from each of its threads.
pub struct Bulky;

impl Procedure for Bulky {
    type Graph = Scratches;
    type Payload = u32;
    type Scratch = ();
    const THREADS: Threads = Threads::exactly(64);

    fn run(id: u32, task: &impl Task<Self>) {
        let factor = |place: usize| u64::from(hash(id, place as u32));
        let add = |a: [u64; 16], b: [u64; 16]| core::array::from_fn(|place| a[place] + b[place]);
        let lane = u64::from(task.lane());
        let sums = task.scan(core::array::from_fn(|place| lane * factor(place)), add);
        assert!((0..16).all(|place| sums[place] == lane * (lane + 1) / 2 * factor(place)));
        mark(task, id);
    }
}

graph! {
    pub Scratches { env: Setup, procedures: [Fill<Exactly<1>>, Fill<Exactly<4>>, Fill<Preferably<64>>, Bulky] }
}
