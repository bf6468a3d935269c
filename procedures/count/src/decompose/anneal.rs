//! Simulated annealing on the elimination tree, which lowers the table work itself and not just the width.
//!
//! The move is a rotation: a vertex trades places with its parent, and those of its children that are
//! adjacent to the parent go down with it. The risen vertex takes over the parent's separator, so only one
//! bag is new, and a move is judged in time proportional to the width.

use super::graph::{Graph, Marks};
use super::tree::{MAX_WIDTH, Tree, postorder};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use std::time::{Duration, Instant};

/// The inverse temperature at the start and at the end, for one more vertex in a bag that matters.
const COLDNESS: [f32; 2] = [0.3, 5.0];
/// What one more vertex costs, relative to the one before. The true 2 would let the smaller bags melt.
const GROWTH: f32 = 1.25;
/// A bag matters if it has this share of the work.
const NOTABLE_SHARE: f64 = 0.05;
const MIN_MOVES_PER_ROUND: usize = 1000;

struct Annealer<'a> {
    graph: &'a Graph,
    tree: Tree,
    marks: Marks,
    /// The separator that the parent would get.
    proposed: Vec<u32>,
}

/// Returns the best order seen in `time`.
pub(super) fn anneal(graph: &Graph, tree: Tree, time: Duration, seed: u64) -> Vec<u32> {
    let start = Instant::now();
    let mut random = SmallRng::seed_from_u64(seed);
    let (mut least_work, mut best) = (tree.work(), tree.parents.clone());
    let mut work = least_work;
    let mut state = Annealer { graph, tree, marks: Marks::new(graph.len()), proposed: Vec::new() };
    while graph.len() > 0 && start.elapsed() < time {
        let energies = energies(start.elapsed().div_duration_f32(time), work);
        for _ in 0..graph.len().max(MIN_MOVES_PER_ROUND) {
            // In a fixed sequence, each parent would undo its child's move.
            let vertex = random.random_range(0..graph.len() as u32);
            state.try_rotation(vertex, |old, new| {
                new <= old || random.random::<f32>() < (energies[old] - energies[new]).exp()
            });
        }
        work = state.tree.work();
        if work < least_work {
            least_work = work;
            best.clone_from(&state.tree.parents);
        }
    }
    postorder(&best)
}

/// For each size of separator, in units of the temperature.
fn energies(progress: f32, work: f64) -> [f32; MAX_WIDTH + 1] {
    let [first, last] = COLDNESS;
    let coldness = first * (last / first).powf(progress);
    let mut slope = coldness * GROWTH.powf(-(work * NOTABLE_SHARE).log2() as f32);
    let mut energy = 0.0;
    std::array::from_fn(|_| {
        energy += slope;
        slope *= GROWTH;
        energy
    })
}

impl Annealer<'_> {
    fn try_rotation(&mut self, vertex: u32, accepts: impl FnOnce(usize, usize) -> bool) {
        let Some(parent) = self.tree.parents[vertex as usize] else { return };
        if self.graph.is_hidden(vertex) && !self.graph.is_hidden(parent) {
            return;
        }
        self.propose(vertex, parent);
        if self.proposed.len() <= MAX_WIDTH && accepts(self.tree.separator(vertex).len(), self.proposed.len())
        {
            self.rotate(vertex, parent);
        }
    }

    fn propose(&mut self, vertex: u32, parent: u32) {
        let Self { graph, tree, marks, proposed } = self;
        let above = tree.separator(parent);
        marks.reset_to(above);
        let siblings = tree.children[parent as usize].iter().filter(|&&child| child != vertex);
        let siblings = siblings.map(|&child| tree.separator(child));
        let children = tree.children[vertex as usize].iter().map(|&child| tree.separator(child));
        let followers = children.filter(|separator| separator.contains(&parent));
        // Writing each vertex and advancing only past the wanted ones avoids a branch that cannot be predicted.
        proposed.clear();
        proposed.resize(above.len() + 2, vertex);
        let mut length = 1;
        for list in followers.chain(siblings).chain([graph.around(parent)]) {
            for &other in list {
                proposed[length] = other;
                length += usize::from(marks.remove(other));
            }
            if length > above.len() {
                break;
            }
        }
        proposed.truncate(length);
    }

    fn rotate(&mut self, vertex: u32, parent: u32) {
        let Tree { parents, children, separators } = &mut self.tree;
        let (risen, sunk) = (vertex as usize, parent as usize);
        if let Some(grandparent) = parents[sunk] {
            let place = children[grandparent as usize].iter_mut().find(|child| **child == parent);
            *place.expect("a parent lists its child") = vertex;
        }
        parents[risen] = parents[sunk].replace(vertex);
        let [kept, moved] = children.get_disjoint_mut([risen, sunk]).expect("a vertex is not its own parent");
        moved.retain(|&child| child != vertex);
        kept.retain(|&child| {
            let follows = separators[child as usize].contains(&parent);
            if follows {
                parents[child as usize] = Some(parent);
                moved.push(child);
            }
            !follows
        });
        kept.push(parent);
        separators.swap(risen, sunk);
        std::mem::swap(&mut separators[sunk], &mut self.proposed);
    }
}
