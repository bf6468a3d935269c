use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Input, Order, Procedure, Task, graph};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Edge {
    pub to: u32,
    pub length: u32,
}

/// The edges of the vertex `v` are `edges[starts[v]..starts[v + 1]]`, and it has at least one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Network {
    pub starts: Input<u32>,
    pub edges: Input<Edge>,
    pub distances: Buffer<u32>,
}

/// A vertex that was reached at `distance`, and the next of its edges to follow.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Visit {
    pub vertex: u32,
    pub distance: u32,
    pub edge: u32,
}

pub struct Relax;

impl Procedure for Relax {
    type Graph = ShortestPaths;
    type Payload = Visit;
    type Scratch = ();
    const ORDER: Order = Order::Priority;

    // Each worker takes its nearest visits first. That saves work; the answer does not depend on it.
    fn priority(visit: &Visit, _: &Network, _phase: u64) -> u32 {
        visit.distance
    }

    // One edge a task, so that a vertex with many does not hold up the other lanes.
    fn run(visit: Visit, task: &impl Task<Self>) {
        let network = task.env();
        let (starts, distances) = (task.read(network.starts), task.cells(network.distances));
        if distances.load(visit.vertex as usize) < visit.distance {
            return; // A shorter way here has been found since.
        }
        let Edge { to, length } = task.read(network.edges)[visit.edge as usize];
        let distance = visit.distance + length;
        if distance < distances.fetch_min(to as usize, distance) {
            task.spawn::<Relax>(Visit { vertex: to, distance, edge: starts[to as usize] });
        }
        if visit.edge + 1 < starts[visit.vertex as usize + 1] {
            task.spawn::<Relax>(Visit { edge: visit.edge + 1, ..visit });
        }
    }
}

graph! { pub ShortestPaths { env: Network, procedures: [Relax] } }
