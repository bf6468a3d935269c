//! Randomised elimination orders from `goatd`.

use super::graph::Graph;
use goatd::elimination::{Order, decompose};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// The score of a vertex is its fill plus one of these times its degree. Min-fill starts everywhere at once;
/// a negative coefficient grows one front instead, which is far narrower on grids and unrolled circuits.
const DEGREE_COEFFICIENTS: [i8; 8] = [-3, 0, -5, -1, -4, 1, -2, -8];
/// The last is nested dissection.
const HEURISTICS: usize = DEGREE_COEFFICIENTS.len() + 1;
/// Past this, `goatd` finishes an order by a cheaper rule.
const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub(super) struct Draw {
    pub seed: u64,
    heuristic: usize,
}

/// Gives each heuristic a turn, and after that two draws in three to the one that has done best.
#[derive(Default)]
pub(super) struct Draws {
    count: AtomicU64,
    favourite: Mutex<Option<(f64, usize)>>,
}

impl Draws {
    pub fn next(&self) -> Draw {
        let seed = self.count.fetch_add(1, Ordering::Relaxed);
        let favourite = *self.favourite.lock().expect("no holder panics");
        let heuristic = match favourite.filter(|_| seed >= HEURISTICS as u64) {
            Some(_) if seed.is_multiple_of(3) => seed / 3,
            Some((_, favourite)) => favourite as u64,
            None => seed,
        };
        Draw { seed, heuristic: heuristic as usize % HEURISTICS }
    }

    pub fn report(&self, draw: Draw, work: f64) {
        let mut favourite = self.favourite.lock().expect("no holder panics");
        if favourite.is_none_or(|(least, _)| work < least) {
            *favourite = Some((work, draw.heuristic));
        }
    }
}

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

    /// `None` if `goatd` gives up on the graph.
    pub fn order(&self, draw: Draw, time: Duration) -> Option<Vec<u32>> {
        let Draw { seed, heuristic } = draw;
        let weights = &self.equal_weights;
        let heuristic = match DEGREE_COEFFICIENTS.get(heuristic) {
            Some(&degree_coefficient) => Order::FillDegreeSampled { weights, degree_coefficient },
            None => Order::NestedDissection,
        };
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
