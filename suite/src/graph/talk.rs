//! Tasks that talk to the host and to each other: outputs, the best value and cancelling.

use swingletree::{Input, Kind, Procedure, Task, graph};

use super::{Ids, Setup, hash, mark};

/// Emits its number, twice over so that a torn output shows. The task `knob` cancels the job.
pub struct Speak;

impl Procedure for Speak {
    type Graph = Talk;
    type Payload = Ids;
    type Scratch = ();

    fn run(ids: Ids, task: &impl Task<Self>) {
        mark(task, ids.first);
        task.emit([ids.first, 0, !ids.first]);
        if ids.first == task.env().knob {
            task.cancel();
        }
        ids.subtrees(task.env().seed).for_each(|part| task.spawn::<Self>(part));
    }
}

/// Offers one of `knob` values, and emits it if that lowered the best.
pub struct Offer;

impl Offer {
    #[inline(always)]
    pub fn value(id: u32, setup: &Setup) -> i32 {
        (hash(id, setup.seed) % setup.knob) as i32 - 50
    }
}

impl Procedure for Offer {
    type Graph = Talk;
    type Payload = ();
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    fn run((): (), task: &impl Task<Self>) {
        let id = task.index() as u32;
        let value = Self::value(id, task.env());
        mark(task, id);
        if task.improve(value.into()) {
            task.emit([value as u32, 0, 0]);
        }
        assert!(task.best() <= value.into());
    }
}

/// Spawns itself again until there is a best value. Task 0 first spawns the one that offers it.
pub struct Poll;

impl Procedure for Poll {
    type Graph = Talk;
    type Payload = [u32; 2];
    type Scratch = ();

    fn run([id, polls]: [u32; 2], task: &impl Task<Self>) {
        if task.best() != i64::MAX {
            return mark(task, id);
        }
        if id == 0 && polls == 3 {
            let last = task.env().marks.len() as u64 - 1;
            task.spawn_range::<Offer>((), last..last + 1);
        }
        task.spawn::<Self>([id, polls.saturating_add(1)]);
    }
}

/// Adds an element of an input to its cell.
pub struct Absorb;

impl Procedure for Absorb {
    type Graph = Talk;
    type Payload = Input<u32>;
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    fn run(input: Input<u32>, task: &impl Task<Self>) {
        let (index, cells) = (task.index() as usize, task.cells(task.env().cells));
        cells.set(index, cells.get(index) + task.read(input)[index]);
    }
}

graph! { pub Talk { env: Setup, output: [u32; 3], procedures: [Speak, Offer, Poll, Absorb] } }
