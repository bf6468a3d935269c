//! Elimination on the graph itself: safe reductions, and the min-fill heuristic.

use super::graph::{Graph, Marks};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A bag this small costs nothing, so a vertex that is safe to eliminate in one need not be searched over.
const TRIVIAL_DEGREE: usize = 6;
/// Past this degree no table could hold the bag, and counting the fill would dominate the time.
const MAX_SCORED_DEGREE: usize = 64;

struct Eliminator<'a> {
    graph: &'a Graph,
    /// Sorted, with the edges that elimination has added. Eliminated vertices are purged lazily, so that a
    /// long list is not rewritten for each of them.
    neighbours: Vec<Vec<u32>>,
    degrees: Vec<usize>,
    eliminated: Vec<bool>,
    order: Vec<u32>,
    marks: Marks,
}

impl<'a> Eliminator<'a> {
    fn new(graph: &'a Graph) -> Self {
        let neighbours =
            Vec::from_iter((0..graph.len() as u32).map(|vertex| graph.neighbours(vertex).to_vec()));
        Self {
            graph,
            degrees: neighbours.iter().map(Vec::len).collect(),
            neighbours,
            eliminated: vec![false; graph.len()],
            order: Vec::new(),
            marks: Marks::new(graph.len()),
        }
    }

    fn purge(&mut self, vertex: u32) {
        self.neighbours[vertex as usize].retain(|&other| !self.eliminated[other as usize]);
    }

    /// For each neighbour, how many of the others it is not adjacent to.
    fn missing_edges(&mut self, vertex: u32) -> impl Iterator<Item = usize> {
        self.purge(vertex);
        let around = &self.neighbours[vertex as usize];
        self.marks.reset_to(around);
        around.iter().map(|&neighbour| {
            let theirs = &self.neighbours[neighbour as usize];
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
        self.purge(vertex);
        self.eliminated[vertex as usize] = true;
        self.order.push(vertex);
        let around = std::mem::take(&mut self.neighbours[vertex as usize]);
        for &neighbour in &around {
            self.degrees[neighbour as usize] -= 1;
            if self.neighbours[neighbour as usize].len() > self.degrees[neighbour as usize] * 5 / 4 {
                self.purge(neighbour);
            }
            let theirs = &mut self.neighbours[neighbour as usize];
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
        if self.eliminated[vertex as usize] || self.degrees[vertex as usize] > TRIVIAL_DEGREE {
            return false;
        }
        let (sum, most) = self.missing_edges(vertex).fold((0, 0), |(sum, most), n| (sum + n, n.max(most)));
        let is_existential = |&vertex: &u32| self.graph.is_existential(vertex);
        // All the missing edges meet in one neighbour.
        sum == 2 * most
            && (is_existential(&vertex) || !self.neighbours[vertex as usize].iter().any(is_existential))
    }

    fn remaining(&self) -> Vec<u32> {
        (0..self.graph.len() as u32).filter(|&vertex| !self.eliminated[vertex as usize]).collect()
    }
}

/// What is left of a graph once the vertices of low degree that cannot raise its treewidth are eliminated.
pub(super) struct ReducedGraph {
    graph: Graph,
    eliminated: Vec<u32>,
    /// The original number of each vertex that is left.
    names: Vec<u32>,
}

impl ReducedGraph {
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
        let neighbours =
            names.iter().map(|&old| state.neighbours[old as usize].iter().filter_map(rename).collect());
        let graph =
            Graph::new(neighbours.collect(), names.iter().map(|&old| graph.is_existential(old)).collect());
        Self { graph, eliminated: state.order, names }
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Turns an order of this graph into one of the whole graph.
    pub fn extend(&self, order: &[u32]) -> Vec<u32> {
        self.eliminated
            .iter()
            .copied()
            .chain(order.iter().map(|&vertex| self.names[vertex as usize]))
            .collect()
    }

    /// The reverse of [`ReducedGraph::extend`].
    pub fn restrict(&self, order: &[u32]) -> Vec<u32> {
        order
            .iter()
            .filter_map(|vertex| self.names.binary_search(vertex).ok())
            .map(|name| name as u32)
            .collect()
    }
}

/// Existential vertices first, then whichever adds the fewest edges. `seed` breaks ties.
pub(super) fn min_fill(graph: &Graph, seed: u64) -> Vec<u32> {
    let mut random = SmallRng::seed_from_u64(seed);
    let mut state = Eliminator::new(graph);
    let mut score = |state: &mut Eliminator, vertex: u32| {
        let degree = state.degrees[vertex as usize];
        let fill =
            if degree > MAX_SCORED_DEGREE { degree * degree } else { state.missing_edges(vertex).sum() };
        (!graph.is_existential(vertex), fill, random.random::<u32>())
    };
    let mut scores: Vec<_> = (0..graph.len() as u32).map(|vertex| score(&mut state, vertex)).collect();
    let mut queue: BinaryHeap<_> = scores.iter().copied().zip(0u32..).map(Reverse).collect();
    while let Some(Reverse((queued, vertex))) = queue.pop() {
        if state.eliminated[vertex as usize] || queued != scores[vertex as usize] {
            continue;
        }
        if state.degrees[vertex as usize] > MAX_SCORED_DEGREE {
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
