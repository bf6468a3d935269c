//! Randomised elimination orders from `goatd`'s heuristics, and which heuristic to try next.

use super::graph::Graph;
use goatd::elimination::{Order, decompose};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// A vertex's score is its fill (the edges that eliminating it adds) plus one of these times its degree.
/// Min-fill starts all over the graph at once; a negative coefficient keeps to one growing region, which gives
/// far narrower bags on grids and unrolled circuits.
const DEGREE_COEFFICIENTS: [i8; 8] = [-3, 0, -5, -1, -4, 1, -2, -8];
/// The last is nested dissection.
const HEURISTICS: usize = DEGREE_COEFFICIENTS.len() + 1;
/// Nested dissection takes five times as long as the others, and all threads wait for the slowest order. So it is
/// tried only if it fits the round, or takes no more than a moment.
const DISSECTION_PER_VERTEX: Duration = Duration::from_micros(50);
const BRIEF_DISSECTION: Duration = Duration::from_millis(20);
/// `goatd` gets at least this long for an order. When its time is up, it finishes by a cheaper rule.
const MIN_TIME_LIMIT: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub(super) struct Trial {
    pub seed: u64,
    heuristic: usize,
}

/// Gives each heuristic a turn, and after that two trials in three to the one that has done best.
#[derive(Default)]
pub(super) struct Portfolio {
    /// The trials so far. Every searching thread adds to it.
    count: AtomicU64,
    /// The least work found, and the heuristic that found it.
    best: Mutex<Option<(f64, usize)>>,
}

impl Portfolio {
    /// For a round of `time` on a graph of so many `vertices`.
    pub fn next(&self, vertices: usize, time: Duration) -> Trial {
        let can_dissect = DISSECTION_PER_VERTEX * vertices as u32 <= time.max(BRIEF_DISSECTION);
        let heuristics = if can_dissect { HEURISTICS } else { DEGREE_COEFFICIENTS.len() };
        let seed = self.count.fetch_add(1, Ordering::Relaxed);
        let best = *self.best.lock().expect("no holder panics");
        let heuristic = match best.filter(|_| seed >= HEURISTICS as u64) {
            Some(_) if seed.is_multiple_of(3) => seed / 3,
            Some((_, best)) => best as u64,
            None => seed,
        };
        Trial { seed, heuristic: heuristic as usize % heuristics }
    }

    pub fn report(&self, trial: Trial, work: f64) {
        let mut best = self.best.lock().expect("no holder panics");
        if best.is_none_or(|(least, _)| work < least) {
            *best = Some((work, trial.heuristic));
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
        let arcs =
            vertices.flat_map(|vertex| graph.neighbours(vertex).iter().map(move |&other| (vertex, other)));
        let edges = arcs.filter(|(vertex, other)| vertex < other);
        Self { graph: goatd::Graph::new(graph.len() as u32, edges), equal_weights: vec![1; graph.len()] }
    }

    /// `None` if `goatd` gives up on the graph.
    pub fn order(&self, trial: Trial, time: Duration) -> Option<Vec<u32>> {
        let Trial { seed, heuristic } = trial;
        let weights = &self.equal_weights;
        let heuristic = match DEGREE_COEFFICIENTS.get(heuristic) {
            Some(&degree_coefficient) => Order::FillDegreeSampled { weights, degree_coefficient },
            None => Order::NestedDissection,
        };
        let found = decompose(&self.graph, heuristic, seed, Some(time.max(MIN_TIME_LIMIT))).ok()?;
        // A vertex is eliminated at its bag nearest to the root.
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
