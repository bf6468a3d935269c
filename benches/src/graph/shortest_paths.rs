//! Shortest paths from one vertex, with buckets of distance that the whole device works through together.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Input, Payload, Task, graph, procedure};

/// A task follows at most this many edges, all at once.
const SHARE: usize = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Edge {
    pub target: u32,
    pub length: u32,
}

#[derive(Clone, Copy, Payload)]
pub struct Map {
    /// The edges of vertex `v` are `offsets[v]..offsets[v + 1]`.
    pub offsets: Input<u32>,
    pub edges: Input<Edge>,
    pub distances: Buffer<u32>,
    /// A bucket holds 2 to this power distances.
    pub shift: u32,
}

/// A vertex that was reached at `distance`. It carries its edges, which saves a load at each step of a path.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Reached {
    pub vertex: u32,
    pub distance: u32,
    pub first: u32,
    pub end: u32,
}

impl Reached {
    pub fn new(offsets: &[u32], vertex: u32, distance: u32) -> Self {
        Self { vertex, distance, end: offsets[vertex as usize + 1], first: offsets[vertex as usize] }
    }
}

/// The totals count the edges that were relaxed.
#[procedure(ShortestPaths, bucket = |from, map| from.distance >> map.shift)]
pub fn visit(from: Reached, task: &impl Task) {
    let (map, degree) = (task.env(), (from.end - from.first) as usize);
    let (offsets, distances) = (task.read(map.offsets), task.cells(map.distances));
    let edges = &task.read(map.edges)[from.first as usize..from.end as usize];
    // The loads for all edges are in flight together, so a step costs two trips to memory.
    let stay = Edge { target: from.vertex, length: 0 };
    let edges: [Edge; SHARE] = core::array::from_fn(|edge| edges.get(edge).copied().unwrap_or(stay));
    if distances.load(from.vertex as usize) < from.distance {
        return;
    }
    if degree > SHARE {
        let tasks = degree.div_ceil(SHARE) as u64;
        return task.spawn_range::<Follow>(from, 0..tasks);
    }
    task.accumulate(degree as u64);
    // One test of the bounds for all, or each access would wait for the one before.
    let last = edges.iter().fold(0, |last, edge| last.max(edge.target));
    let (offsets, distances) = (&offsets[..=last as usize + 1], distances.slice(0..last as usize + 1));
    let reached = edges.map(|edge| Reached::new(offsets, edge.target.min(last), from.distance + edge.length));
    let before = reached.map(|to| distances.fetch_min(to.vertex as usize, to.distance));
    for edge in 0..SHARE {
        if reached[edge].distance < before[edge] {
            task.spawn::<Visit>(reached[edge]);
        }
    }
}

/// A share of the many edges of a vertex. Neighbouring tasks take neighbouring edges.
#[procedure(ShortestPaths, kind = Range)]
pub fn follow(from: Reached, task: &impl Task) {
    let (map, Reached { vertex, distance, first, end }) = (task.env(), from);
    let edges = &task.read(map.edges)[first as usize..end as usize];
    let (own, tasks) = (task.index() as u32, edges.len().div_ceil(SHARE) as u32);
    // A share that is short repeats the last edge.
    let edges: [Edge; SHARE] =
        core::array::from_fn(|turn| edges[((own + turn as u32 * tasks) as usize).min(edges.len() - 1)]);
    if task.cells(map.distances).load(vertex as usize) < distance {
        return;
    }
    let last = edges.iter().fold(0, |last, edge| last.max(edge.target)) as usize;
    // A short share counts in full.
    task.accumulate(SHARE as u64);
    let (offsets, distances) =
        (&task.read(map.offsets)[..=last + 1], task.cells(map.distances).slice(0..last + 1));
    let ends = edges.map(|edge| ((edge.target as usize).min(last), distance + edge.length));
    // Most edges bring no gain, which a plain load shows at less cost than an atomic.
    let seen = ends.map(|(target, distance)| (target, distance, distances.get(target)));
    let before = seen.map(
        |(target, distance, seen)| if distance < seen { distances.fetch_min(target, distance) } else { seen },
    );
    let reached: [_; SHARE] = core::array::from_fn(|turn| {
        let (target, distance) = ends[turn];
        (distance < before[turn]).then(|| Reached::new(offsets, target as u32, distance))
    });
    // The compiler would not unroll this with `flatten`, and the array would live in local memory.
    #[expect(clippy::manual_flatten)]
    for to in reached {
        if let Some(to) = to {
            task.spawn::<Visit>(to);
        }
    }
}

graph! { pub ShortestPaths { env: Map, totals: u64, procedures: [Visit, Follow], registers: 128 } }
