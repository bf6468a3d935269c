//! Oldest-first and priorities.

use core::ops::Range;

use swingletree::{Graph, Lists, Order, Procedure, Task, graph, procedure};

use super::buckets::bucket_of;
use super::{Setup, hash, mark};

/// Notes in its cell how many tasks ran before the task `id`. The last cell counts them.
#[inline(always)]
fn take_turn<P: Procedure<Graph: Graph<Env = Setup>>>(task: &impl Task<P>, id: u32) {
    let cells = task.cells(task.env().cells);
    mark(task, id);
    if !cells.is_empty() {
        cells.set(id as usize, cells.fetch_add(cells.len() - 1, 1));
    }
}

#[inline(always)]
fn children(id: u32, setup: &Setup) -> Range<u32> {
    id * setup.knob + 1..((id + 1) * setup.knob + 1).min(setup.marks.len() as u32)
}

/// A node of a tree with `knob` children to a node, numbered level by level.
pub struct Level;

impl Procedure for Level {
    type Graph = Levels;
    type Payload = [u32; 16];
    type Scratch = ();
    const ORDER: Order = Order::OldestFirst;

    fn run([id, .., again]: [u32; 16], task: &impl Task<Self>) {
        assert!(id == again);
        take_turn(task, id);
        children(id, task.env()).for_each(|child| task.spawn::<Self>([child; 16]));
    }
}

graph! { pub Levels { env: Setup, procedures: [Level] } }

/// The same tree with a phase for each level, so that a whole level must wait at once.
pub struct Wave<const ODD: bool>;

impl<const ODD: bool> Procedure for Wave<ODD> {
    type Graph = Waves;
    type Payload = [u32; 16];
    type Scratch = ();

    fn run([id, .., level]: [u32; 16], task: &impl Task<Self>) {
        assert!(task.phase() == u64::from(level));
        mark(task, id);
        for child in children(id, task.env()) {
            let payload = core::array::from_fn(|place| if place == 0 { child } else { level + 1 });
            if ODD { task.spawn::<Wave<false>>(payload) } else { task.spawn::<Wave<true>>(payload) }
        }
    }
}

graph! { pub Waves { env: Setup, procedures: [Wave<false>, Wave<true>], phases: [[Wave<false>], [Wave<true>]] } }

/// Spawns as many ranked tasks as its payload says, in the order of their numbers.
pub struct Deal;

impl Procedure for Deal {
    type Graph = Priorities;
    type Payload = u32;
    type Scratch = ();

    fn run(count: u32, task: &impl Task<Self>) {
        for id in 0..count {
            if id.is_multiple_of(3) { task.spawn::<Ranked<0>>(id) } else { task.spawn::<Ranked<1>>(id) }
        }
    }
}

pub struct Ranked<const KIND: u32>;

impl<const KIND: u32> Procedure for Ranked<KIND> {
    type Graph = Priorities;
    type Payload = u32;
    type Scratch = ();
    const ORDER: Order = Order::Priority;

    fn run(id: u32, task: &impl Task<Self>) {
        take_turn(task, id);
    }

    fn priority(id: &u32, setup: &Setup, _: u64) -> u32 {
        // The worst priority of all must run too.
        if *id == 0 { u32::MAX } else { hash(*id, setup.seed) }
    }
}

/// The task `id`, in its bucket. First it spawns the tasks below `children`.
#[procedure(Priorities, bucket = |[id, _], setup| bucket_of(*id, setup))]
pub fn banded(payload: [u32; 2], task: &impl Task) {
    let [id, children] = payload;
    (0..children).for_each(|child| task.spawn::<Banded>([child, 0]));
    take_turn(task, id);
}

/// The edges from a vertex of a random graph, with their lengths.
#[inline(always)]
pub fn edges(vertex: u32, vertices: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..6).map(move |edge| (hash(vertex, edge) % vertices, 1 << (hash(edge, vertex) % 12)))
}

/// Shortest paths, with each vertex's distance in its cell. The totals count the relaxations.
pub struct Relax<const RANKED: bool>;

impl<const RANKED: bool> Procedure for Relax<RANKED>
where
    Priorities: Lists<Self>,
{
    type Graph = Priorities;
    type Payload = [u32; 2];
    type Scratch = ();
    const ORDER: Order = if RANKED { Order::Priority } else { Order::OldestFirst };

    fn run([vertex, distance]: [u32; 2], task: &impl Task<Self>) {
        let distances = task.cells(task.env().cells);
        if distances.fetch_min(vertex as usize, distance) < distance {
            return;
        }
        for (neighbour, length) in edges(vertex, distances.len() as u32) {
            task.accumulate(1);
            if distances.fetch_min(neighbour as usize, distance + length) > distance + length {
                task.spawn::<Self>([neighbour, distance + length]);
            }
        }
    }

    fn priority([_, distance]: &[u32; 2], _: &Setup, _: u64) -> u32 {
        *distance
    }
}

graph! {
    pub Priorities { env: Setup, totals: u64, procedures: [Deal, Ranked<0>, Ranked<1>, Banded, Relax<true>, Relax<false>] }
}
