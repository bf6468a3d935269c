//! Randomised elimination orders from `goatd`.

use super::graph::Graph;
use goatd::elimination::{Order, decompose};
use std::time::Duration;

/// The score of a vertex is its fill plus one of these times its degree. Min-fill starts everywhere at once;
/// a negative coefficient grows one front instead, which is far narrower on grids and unrolled circuits.
const DEGREE_COEFFICIENTS: [i8; 8] = [-3, 0, -5, -1, -4, 1, -2, -8];
/// One order in this many is a nested dissection.
const CYCLE: u64 = DEGREE_COEFFICIENTS.len() as u64 + 1;
/// Past this, `goatd` finishes an order by a cheaper rule.
const PATIENCE: Duration = Duration::from_millis(100);

pub(super) struct Sampler {
    graph: goatd::Graph,
    equal_weights: Vec<u32>,
}

impl Sampler {
    pub fn new(graph: &Graph) -> Self {
        let vertices = 0..graph.len() as u32;
        let arcs = vertices.flat_map(|vertex| graph.around(vertex).iter().map(move |&other| (vertex, other)));
        let edges = arcs.filter(|(vertex, other)| vertex < other);
        Self { graph: goatd::Graph::new(graph.len() as u32, edges), equal_weights: vec![1; graph.len()] }
    }

    /// Consecutive seeds take turns among the heuristics. `None` if `goatd` gives up on the graph.
    pub fn order(&self, seed: u64, time: Duration) -> Option<Vec<u32>> {
        let heuristic = DEGREE_COEFFICIENTS.get((seed % CYCLE) as usize).map_or(
            Order::NestedDissection,
            |&degree_coefficient| Order::FillDegreeSampled {
                weights: &self.equal_weights,
                degree_coefficient,
            },
        );
        let found = decompose(&self.graph, heuristic, seed, Some(time.max(PATIENCE))).ok()?;
        let mut order = Vec::new();
        let mut placed = vec![false; self.equal_weights.len()];
        let mut visited = vec![false; found.bags().len()];
        let mut pending: Vec<usize> = (0..visited.len()).collect();
        while let Some(bag) = pending.pop() {
            if !std::mem::replace(&mut visited[bag], true) {
                let members = found.bags()[bag].vertices().iter();
                order.extend(
                    members.filter(|&&vertex| !std::mem::replace(&mut placed[vertex as usize], true)),
                );
                pending.extend(&found.adjacency()[bag]);
            }
        }
        order.reverse();
        Some(order)
    }
}
