//! Elimination on the graph itself: safe reductions, and the min-fill heuristic.

use super::graph::{Graph, Marks};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A bag this small costs nothing, so a vertex that is safe to eliminate in one need not be searched over.
const TRIVIAL_DEGREE: usize = 6;
/// Past this degree no table could hold the bag, and counting the fill would dominate the time.
const HOPELESS_DEGREE: usize = 64;

struct Eliminator {
    /// Lists still name eliminated vertices, so that a hub's is not rewritten for each of its leaves.
    graph: Graph,
    degrees: Vec<usize>,
    gone: Vec<bool>,
    order: Vec<u32>,
    marks: Marks,
}

impl Eliminator {
    fn new(graph: &Graph) -> Self {
        Self {
            graph: graph.clone(),
            degrees: graph.neighbours.iter().map(Vec::len).collect(),
            gone: vec![false; graph.len()],
            order: Vec::new(),
            marks: Marks::new(graph.len()),
        }
    }

    fn tidy(&mut self, vertex: u32) {
        self.graph.neighbours[vertex as usize].retain(|&other| !self.gone[other as usize]);
    }

    /// For each neighbour, how many of the others it is not adjacent to.
    fn missing_edges(&mut self, vertex: u32) -> impl Iterator<Item = usize> {
        self.tidy(vertex);
        let around = self.graph.around(vertex);
        self.marks.reset_to(around);
        around.iter().map(|&neighbour| {
            let theirs = self.graph.around(neighbour);
            let shared = if theirs.len() > 8 * around.len() {
                around.iter().filter(|other| theirs.binary_search(other).is_ok()).count()
            } else {
                theirs.iter().filter(|&&other| self.marks.contains(other)).count()
            };
            around.len() - 1 - shared
        })
    }

    /// Returns its neighbours, which are now a clique.
    fn eliminate(&mut self, vertex: u32) -> Vec<u32> {
        self.tidy(vertex);
        self.gone[vertex as usize] = true;
        self.order.push(vertex);
        let around = std::mem::take(&mut self.graph.neighbours[vertex as usize]);
        for &neighbour in &around {
            self.degrees[neighbour as usize] -= 1;
            if self.graph.around(neighbour).len() > self.degrees[neighbour as usize] * 5 / 4 {
                self.tidy(neighbour);
            }
            let theirs = &mut self.graph.neighbours[neighbour as usize];
            for &other in around.iter().filter(|&&other| other != neighbour) {
                if let Err(place) = theirs.binary_search(&other) {
                    theirs.insert(place, other);
                    self.degrees[neighbour as usize] += 1;
                }
            }
        }
        around
    }

    /// Whether eliminating it deletes a vertex or contracts an edge, and so cannot raise the treewidth.
    fn is_safe(&mut self, vertex: u32) -> bool {
        if self.gone[vertex as usize] || self.degrees[vertex as usize] > TRIVIAL_DEGREE {
            return false;
        }
        let (sum, most) = self.missing_edges(vertex).fold((0, 0), |(sum, most), n| (sum + n, n.max(most)));
        let is_hidden = |&vertex: &u32| self.graph.is_hidden(vertex);
        sum == 2 * most && (is_hidden(&vertex) || !self.graph.around(vertex).iter().any(is_hidden))
    }

    fn remaining(&self) -> Vec<u32> {
        (0..self.graph.len() as u32).filter(|&vertex| !self.gone[vertex as usize]).collect()
    }
}

/// What is left of a graph once the easy vertices are eliminated.
pub(super) struct Core {
    pub graph: Graph,
    eliminated: Vec<u32>,
    /// The original number of each vertex that is left.
    names: Vec<u32>,
}

impl Core {
    pub fn of(graph: &Graph) -> Self {
        let mut state = Eliminator::new(graph);
        let mut pending: std::collections::VecDeque<u32> = state.remaining().into();
        while let Some(vertex) = pending.pop_front() {
            if state.is_safe(vertex) {
                pending.extend(state.eliminate(vertex));
            }
        }
        let names = state.remaining();
        let rename = |vertex: &u32| names.binary_search(vertex).ok().map(|name| name as u32);
        let graph = Graph {
            neighbours: names
                .iter()
                .map(|&old| state.graph.around(old).iter().filter_map(rename).collect())
                .collect(),
            hidden: names.iter().map(|&old| graph.is_hidden(old)).collect(),
        };
        Self { graph, eliminated: state.order, names }
    }

    /// Turns an order of the core into one of the whole graph.
    pub fn extend(&self, order: &[u32]) -> Vec<u32> {
        self.eliminated
            .iter()
            .copied()
            .chain(order.iter().map(|&vertex| self.names[vertex as usize]))
            .collect()
    }

    /// The reverse of [`Core::extend`].
    pub fn restrict(&self, order: &[u32]) -> Vec<u32> {
        order
            .iter()
            .filter_map(|vertex| self.names.binary_search(vertex).ok())
            .map(|name| name as u32)
            .collect()
    }
}

/// Hidden vertices first, then whichever adds the fewest edges. `seed` breaks ties.
pub(super) fn min_fill(graph: &Graph, seed: u64) -> Vec<u32> {
    let mut random = SmallRng::seed_from_u64(seed);
    let mut state = Eliminator::new(graph);
    let mut score = |state: &mut Eliminator, vertex: u32| {
        let degree = state.degrees[vertex as usize];
        let fill = if degree > HOPELESS_DEGREE { degree * degree } else { state.missing_edges(vertex).sum() };
        (!graph.is_hidden(vertex), fill, random.random::<u32>())
    };
    let mut scores: Vec<_> = (0..graph.len() as u32).map(|vertex| score(&mut state, vertex)).collect();
    let mut queue: BinaryHeap<_> = scores.iter().copied().zip(0u32..).map(Reverse).collect();
    while let Some(Reverse((queued, vertex))) = queue.pop() {
        if state.gone[vertex as usize] || queued != scores[vertex as usize] {
            continue;
        }
        if state.degrees[vertex as usize] > HOPELESS_DEGREE {
            break;
        }
        // Scores further away can only have fallen, and are left stale.
        for neighbour in state.eliminate(vertex) {
            scores[neighbour as usize] = score(&mut state, neighbour);
            queue.push(Reverse((scores[neighbour as usize], neighbour)));
        }
    }
    let mut rest = state.remaining();
    rest.sort_by_key(|&vertex| scores[vertex as usize]);
    [state.order, rest].concat()
}
