//! The procedures. Their work is steps that take time in the simulator too.

use swingletree::{Buffer, Kind, Procedure, Task, Threads, graph};

/// One thread that works for the environment's rounds, and has as many successors as its payload.
pub struct Link;

impl Procedure for Link {
    type Graph = Known;
    type Payload = u32;
    type Scratch = [u32; 1];

    fn run(successors: u32, task: &impl Task<Self>) {
        let cells = task.scratch();
        (0..*task.env()).fold(1, |state, _| cells.fetch_add(0, state));
        if successors != 0 {
            task.spawn::<Link>(successors - 1);
        }
    }
}

/// Gives its warp eight chains of [`Link`]s, which are too few to share.
pub struct Eight;

impl Procedure for Eight {
    type Graph = Known;
    type Payload = u32;
    type Scratch = ();
    const THREADS: Threads = Threads::preferably(32);

    fn run(successors: u32, task: &impl Task<Self>) {
        if task.lane() == 0 {
            (0..8).for_each(|_| task.spawn::<Link>(successors));
        }
    }
}

/// A whole warp that works for its payload times the environment's rounds.
pub struct Stint;

impl Procedure for Stint {
    type Graph = Known;
    type Payload = u32;
    type Scratch = ();
    const THREADS: Threads = Threads::preferably(32);

    fn run(length: u32, task: &impl Task<Self>) {
        let work = |state: u32, _| task.shuffle(state.wrapping_mul(state) ^ 5, task.lane() ^ 1);
        task.accumulate((0..length * *task.env()).fold(task.lane(), work).into());
    }
}

graph! { /** Chains and stints. */ pub Known { env: u32, totals: u64, procedures: [Link, Eight, Stint] } }

/// A binary tree of its payload's height. A leaf joins a range of five [`Item`]s, and hands over a [`Crew`].
pub struct Fork;

impl Procedure for Fork {
    type Graph = Mixed;
    type Payload = u32;
    type Scratch = ();

    fn run(height: u32, task: &impl Task<Self>) {
        if height != 0 {
            task.spawn::<Fork>(height - 1);
            return task.spawn::<Fork>(height - 1);
        }
        let done = task.join::<Close>((), 1).done();
        task.spawn_range_then::<Item>((), 0..5, done);
        task.hand_over::<Crew>(());
    }
}

/// One index of a range.
pub struct Item;

impl Procedure for Item {
    type Graph = Mixed;
    type Payload = ();
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    fn run((): (), task: &impl Task<Self>) {
        task.accumulate(task.index());
    }
}

/// Runs after a leaf's [`Item`]s.
pub struct Close;

impl Procedure for Close {
    type Graph = Mixed;
    type Payload = ();
    type Scratch = ();
    const KIND: Kind = Kind::Continuation;

    fn run((): (), _: &impl Task<Self>) {}
}

/// A task for two warps.
pub struct Crew;

impl Procedure for Crew {
    type Graph = Mixed;
    type Payload = ();
    type Scratch = [u32; 64];
    const THREADS: Threads = Threads::preferably(64);

    fn run((): (), task: &impl Task<Self>) {
        task.sync();
    }
}

graph! { /** Every way to make a task. */ pub Mixed { totals: u64, procedures: [Fork, Item, Close, Crew] } }

/// A tree of its payload's height, whose tasks spawn the environment's number of children in a loop.
pub struct Fan;

impl Procedure for Fan {
    type Graph = Fans;
    type Payload = u32;
    type Scratch = ();

    fn run(height: u32, task: &impl Task<Self>) {
        if height != 0 {
            (0..*task.env()).for_each(|_| task.spawn::<Fan>(height - 1));
        }
    }
}

graph! { /** Trees of any width. */ pub Fans { env: u32, procedures: [Fan] } }

/// Does not return until a pause is wanted.
pub struct Spin;

impl Procedure for Spin {
    type Graph = Stuck;
    type Payload = ();
    type Scratch = ();

    fn run((): (), task: &impl Task<Self>) {
        while !task.pause_wanted() {
            task.cells(*task.env()).fetch_add(0, 1);
        }
    }
}

graph! { /** A job in which no task finishes. */ pub Stuck { env: Buffer<u32>, procedures: [Spin] } }
