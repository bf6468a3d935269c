//! Breadth-first search. A phase covers several levels; within it tasks run in any order, and a
//! vertex that is reached again by a shorter path is visited again.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Input, Kind, Lists, Procedure, Task, graph};

/// A vertex with at most this many edges follows them itself, all at once.
const FEW_EDGES: usize = 4;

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

    #[inline(always)]
    fn spawn<P: Procedure<Graph = Bfs>>(self, task: &impl Task<P>) {
        if (self.depth >> task.env().phase_shift as u32).is_multiple_of(2) {
            task.spawn::<Visit<0>>(self);
        } else {
            task.spawn::<Visit<1>>(self);
        }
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
        if edges.len() > FEW_EDGES {
            return task.spawn_range::<Follow>(depth, first.into()..end.into());
        }
        // Each line's loads are in flight together, so a level costs two trips to memory.
        let targets: [u32; FEW_EDGES] =
            core::array::from_fn(|edge| edges.get(edge).copied().unwrap_or(vertex));
        if depths.load(vertex as usize) < depth {
            return;
        }
        let last = targets.iter().fold(0, |last, target| last.max(*target)) as usize;
        let (offsets, depths) = (&offsets[..=last + 1], depths.slice(0..last + 1));
        let reached = targets.map(|target| Reached::new(offsets, target.min(last as u32), depth + 1));
        let before = targets.map(|target| depths.fetch_min((target as usize).min(last), depth + 1));
        for (reached, before) in reached.into_iter().zip(before) {
            if reached.depth < before {
                reached.spawn(task);
            }
        }
    }
}

/// One edge of a vertex that has many. The payload is that vertex's depth.
pub struct Follow;

impl Procedure for Follow {
    type Graph = Bfs;
    type Payload = u32;
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    #[inline(always)]
    fn run(depth: u32, task: &impl Task<Self>) {
        let (network, depth) = (task.env(), depth + 1);
        let (target, depths) =
            (task.read(network.targets)[task.index() as usize], task.cells(network.depths));
        if depth < depths.get(target as usize) && depth < depths.fetch_min(target as usize, depth) {
            Reached::new(task.read(network.offsets), target, depth).spawn(task);
        }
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
