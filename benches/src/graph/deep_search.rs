//! Breadth-first search where levels are many and small, so that latency is the limit. A phase covers
//! many levels; within it tasks run in any order, and a vertex that is reached again by a shorter path
//! is visited again.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Input, Lists, Procedure, Task, graph};

/// A task follows at most this many edges, all at once.
pub const SHARE: usize = 4;
pub const UNREACHED: u32 = u32::MAX;
const LEVELS_PER_PHASE: u32 = 512;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Network {
    /// The edges of vertex `v` are `offsets[v]..offsets[v + 1]`.
    pub offsets: Input<u32>,
    pub targets: Input<u32>,
    pub depths: Buffer<u32>,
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

/// Spawns those of the vertices `reached` at `depth` whose depth `before` was greater.
#[inline(always)]
fn spawn_nearer<P: Procedure<Graph = DeepSearch>>(
    task: &impl Task<P>,
    depth: u32,
    reached: [Reached; SHARE],
    before: [u32; SHARE],
) {
    #[inline(always)]
    fn spawn<P: Procedure<Graph = DeepSearch>, const PARITY: u32>(
        task: &impl Task<P>,
        reached: Reached,
        before: u32,
    ) where
        DeepSearch: Lists<Visit<PARITY>>,
    {
        if reached.depth < before {
            task.spawn::<Visit<PARITY>>(reached);
        }
    }
    // A loop would stay rolled, and its arrays would live in local memory.
    macro_rules! each {
        ($parity:literal: $($edge:literal)*) => {{ $(spawn::<P, $parity>(task, reached[$edge], before[$edge]);)* }};
    }
    if (depth / LEVELS_PER_PHASE).is_multiple_of(2) { each!(0: 0 1 2 3) } else { each!(1: 0 1 2 3) }
}

pub struct Visit<const PARITY: u32>;

impl<const PARITY: u32> Procedure for Visit<PARITY>
where
    DeepSearch: Lists<Self>,
{
    type Graph = DeepSearch;
    type Payload = Reached;
    type Scratch = ();

    #[inline(always)]
    fn run(Reached { vertex, depth, first, end }: Reached, task: &impl Task<Self>) {
        let network = task.env();
        let (offsets, depths) = (task.read(network.offsets), task.cells(network.depths));
        let edges = &task.read(network.targets)[first as usize..end as usize];
        if edges.len() > SHARE {
            let middle = first + (end - first) / 2;
            task.spawn::<Self>(Reached { vertex, depth, first, end: middle });
            return task.spawn::<Self>(Reached { vertex, depth, first: middle, end });
        }
        // The loads for all edges are in flight together, so a level costs two trips to memory.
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

graph! {
    pub DeepSearch {
        env: Network,
        procedures: [Visit<0>, Visit<1>],
        phases: [[Visit<0>], [Visit<1>]],
        registers: 80,
    }
}
