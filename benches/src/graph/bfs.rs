//! Breadth-first search. A phase covers several levels; within it tasks run in any order, and a
//! vertex that is reached again by a shorter path is visited again.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Input, Kind, Lists, Procedure, Task, graph};

/// A task follows at most this many edges, all at once. A vertex with more shares them out.
const SHARE: usize = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Network {
    /// The edges of vertex `v` are `offsets[v]..offsets[v + 1]`.
    pub offsets: Input<u32>,
    pub targets: Input<u32>,
    pub depths: Buffer<u32>,
    /// A phase has 2 to this power levels.
    pub phase_shift: u64,
}

/// A vertex that was reached at `depth`. It carries its edges, which saves a load at each level.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Reached {
    pub vertex: u32,
    pub depth: u32,
    pub first: u32,
    pub end: u32,
}

impl Reached {
    #[inline(always)]
    pub fn new(offsets: &[u32], vertex: u32, depth: u32) -> Self {
        Self { vertex, depth, end: offsets[vertex as usize + 1], first: offsets[vertex as usize] }
    }
}

/// Spawns those of the vertices `reached` at `depth` that were deeper `before`.
#[inline(always)]
fn spawn_nearer<P: Procedure<Graph = Bfs>>(
    task: &impl Task<P>,
    depth: u32,
    reached: [Reached; SHARE],
    before: [u32; SHARE],
) {
    #[inline(always)]
    fn spawn<P: Procedure<Graph = Bfs>, const PARITY: u32>(task: &impl Task<P>, reached: Reached, before: u32)
    where
        Bfs: Lists<Visit<PARITY>>,
    {
        if reached.depth < before {
            task.spawn::<Visit<PARITY>>(reached);
        }
    }
    // A loop would stay rolled, and its arrays would live in local memory.
    macro_rules! each {
        ($parity:literal: $($edge:literal)*) => {{ $(spawn::<P, $parity>(task, reached[$edge], before[$edge]);)* }};
    }
    if (depth >> task.env().phase_shift as u32).is_multiple_of(2) {
        each!(0: 0 1 2 3)
    } else {
        each!(1: 0 1 2 3)
    }
}

pub struct Visit<const PARITY: u32>;

impl<const PARITY: u32> Procedure for Visit<PARITY>
where
    Bfs: Lists<Self>,
{
    type Graph = Bfs;
    type Payload = Reached;
    type Scratch = ();

    #[inline(always)]
    fn run(Reached { vertex, depth, first, end }: Reached, task: &impl Task<Self>) {
        let network = task.env();
        let (offsets, depths) = (task.read(network.offsets), task.cells(network.depths));
        let edges = &task.read(network.targets)[first as usize..end as usize];
        // Wide levels are limited by the traffic to memory, and `Follow` looks before it writes.
        if edges.len() > SHARE || network.phase_shift == 0 {
            return task
                .spawn_range::<Follow>(Edges { depth, first, end }, 0..edges.len().div_ceil(SHARE) as u64);
        }
        // Each line's loads are in flight together, so a level costs two trips to memory.
        let targets: [u32; SHARE] = core::array::from_fn(|edge| edges.get(edge).copied().unwrap_or(vertex));
        if depths.load(vertex as usize) < depth {
            return;
        }
        let last = targets.iter().fold(0, |last, target| last.max(*target)) as usize;
        let (offsets, depths) = (&offsets[..=last + 1], depths.slice(0..last + 1));
        let reached = targets.map(|target| Reached::new(offsets, target.min(last as u32), depth + 1));
        let before = targets.map(|target| depths.fetch_min((target as usize).min(last), depth + 1));
        spawn_nearer(task, depth + 1, reached, before);
    }
}

/// The edges of a vertex that has many, and that vertex's depth.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Edges {
    depth: u32,
    first: u32,
    end: u32,
}

/// A share of a vertex's edges. Neighbouring tasks take neighbouring edges.
pub struct Follow;

impl Procedure for Follow {
    type Graph = Bfs;
    type Payload = Edges;
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    #[inline(always)]
    fn run(Edges { depth, first, end }: Edges, task: &impl Task<Self>) {
        let (network, depth, own) = (task.env(), depth + 1, task.index() as u32);
        let (offsets, depths) = (task.read(network.offsets), task.cells(network.depths));
        let edges = &task.read(network.targets)[first as usize..end as usize];
        let (tasks, last) = (edges.len().div_ceil(SHARE) as u32, edges.len() - 1);
        // Each line's loads are in flight together. A share that is short repeats the last edge.
        let targets: [u32; SHARE] =
            core::array::from_fn(|turn| edges[((own + turn as u32 * tasks) as usize).min(last)]);
        let last = targets.iter().fold(0, |last, target| last.max(*target)) as usize;
        let (offsets, depths) = (&offsets[..=last + 1], depths.slice(0..last + 1));
        let targets = targets.map(|target| (target as usize).min(last));
        let seen = targets.map(|target| depths.get(target));
        let before: [u32; SHARE] =
            core::array::from_fn(
                |turn| {
                    if depth < seen[turn] { depths.fetch_min(targets[turn], depth) } else { 0 }
                },
            );
        let reached: [Reached; SHARE] = core::array::from_fn(|turn| {
            if depth < seen[turn] {
                Reached::new(offsets, targets[turn] as u32, depth)
            } else {
                Reached::zeroed()
            }
        });
        spawn_nearer(task, depth, reached, before);
    }
}

graph! {
    pub Bfs {
        env: Network,
        procedures: [Visit<0>, Visit<1>, Follow],
        phases: [[Visit<0>, Follow], [Visit<1>, Follow]],
        registers: 80,
    }
}
