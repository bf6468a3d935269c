//! The procedures. Their work is steps that take time in the simulator too.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Cells, Kind, Procedure, Task, TaskOf, Threads, graph};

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
        stint(length, task);
    }
}

fn stint(length: u32, task: &impl TaskOf<Known>) {
    let work = |state: u32, _| task.shuffle(state.wrapping_mul(state) ^ 5, task.lane() ^ 1);
    task.accumulate((0..length * *task.env()).fold(task.lane(), work).into());
}

/// A whole warp that works for a length, and then spawns a number of short [`Stint`]s, and last one of
/// a third length, which runs first.
pub struct Relay;

impl Procedure for Relay {
    type Graph = Known;
    type Payload = [u32; 3];
    type Scratch = ();
    const THREADS: Threads = Threads::preferably(32);

    fn run([length, stints, last]: [u32; 3], task: &impl Task<Self>) {
        stint(length, task);
        (task.lane()..stints).step_by(task.size() as usize).for_each(|_| task.spawn::<Stint>(1));
        task.sync();
        if task.lane() == 0 {
            task.spawn::<Stint>(last);
        }
    }
}

graph! { /** Chains and stints. */ pub Known { env: u32, totals: u64, procedures: [Link, Eight, Stint, Relay] } }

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

/// How long the tasks of [`Uneven`] work: one in 32 for `long` rounds, and the others for `short`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Rounds {
    pub short: u32,
    pub long: u32,
}

/// Spends a quarter of its rounds in one span, and the rest in another.
fn work(task: &impl TaskOf<Uneven>, cells: Cells<'_, u32>, number: u32) {
    let Rounds { short, long } = *task.env();
    let rounds = if number.is_multiple_of(32) { long } else { short };
    task.add_to_counter(Uneven::ROUNDS, rounds.into());
    for (span, rounds) in [(Uneven::FIRST, rounds / 4), (Uneven::REST, rounds - rounds / 4)] {
        let _span = task.span(span);
        (0..rounds).fold(1, |state, _| cells.fetch_add(0, state));
    }
}

/// One index of a range. Each full batch has one long task.
pub struct Row;

impl Procedure for Row {
    type Graph = Uneven;
    type Payload = ();
    type Scratch = [u32; 1];
    const KIND: Kind = Kind::Range;

    fn run((): (), task: &impl Task<Self>) {
        work(task, task.scratch(), task.index() as u32);
    }
}

/// A binary tree of the height in its payload, which is followed by a random number. It runs in registers.
pub struct Node;

impl Procedure for Node {
    type Graph = Uneven;
    type Payload = [u32; 2];
    type Scratch = [u32; 1];

    fn run([height, random]: [u32; 2], task: &impl Task<Self>) {
        work(task, task.scratch(), random >> 27);
        if height != 0 {
            task.spawn::<Node>([height - 1, random.wrapping_mul(0x9e37_79b9).wrapping_add(0x7f4a_7c15)]);
            task.spawn::<Node>([height - 1, random.wrapping_mul(0x85eb_ca6b).wrapping_add(0x1656_67b1)]);
        }
    }
}

graph! {
    /// Tasks of any size, and of equal or unequal lengths.
    pub Uneven { env: Rounds, procedures: [Row, Node], spans: [FIRST, REST], counters: [ROUNDS] }
}

/// A task of `THREADS` threads, which work for the environment's rounds. Each job sizes its scratch.
pub struct Wide<const THREADS: u32>;

impl<const THREADS: u32> Procedure for Wide<THREADS> {
    type Graph = Shapes;
    type Payload = ();
    type Scratch = [u32];
    const KIND: Kind = Kind::Range;
    const THREADS: Threads = Threads::preferably(THREADS);

    fn run((): (), task: &impl Task<Self>) {
        let work = |state: u32, _| task.shuffle(state.wrapping_mul(state) ^ 5, task.lane() ^ 1);
        task.accumulate((0..*task.env()).fold(task.lane(), work).into());
    }
}

/// Counts random numbers in `BINS` bins. More than one are an array with a variable index.
pub struct Tally<const BINS: usize>;

impl<const BINS: usize> Procedure for Tally<BINS> {
    type Graph = Shapes;
    type Payload = ();
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    fn run((): (), task: &impl Task<Self>) {
        let (mut bins, mut random) = ([0u32; BINS], task.index() as u32);
        for _ in 0..*task.env() {
            random = random.wrapping_mul(random) ^ 0x9e37_79b9;
            bins[(random >> 16) as usize % BINS] ^= random;
        }
        task.accumulate(bins[random as usize % BINS].into());
    }
}

graph! {
    /// Widths, scratch and arrays that suit a GPU, and that do not.
    pub Shapes { env: u32, totals: u64, procedures: [Wide<16>, Wide<20>, Tally<1>, Tally<64>] }
}
