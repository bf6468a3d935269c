//! Simulated annealing on the elimination tree, which lowers the table work itself and not just the width.
//!
//! The move is a rotation: a vertex trades places with its parent, and those of its children that are
//! adjacent to the parent go down with it. The vertex takes over the parent's separator, so only one bag is
//! new, and a move is judged in time proportional to the width.
//!
//! ```text
//!     p                v
//!    / \              / \
//!   v   c     =>     a   p        b's subtree is adjacent to p, and a's is not
//!  / \                  / \
//! a   b                b   c
//! ```

use super::graph::{Graph, Marks};
use super::tree::{MAX_WIDTH, Tree, postorder};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use std::time::{Duration, Instant};

/// At the start and at the end. The unit of energy is one more vertex in a bag with [`NOTABLE_SHARE`] of the work.
const INVERSE_TEMPERATURE: [f32; 2] = [0.3, 5.0];
/// What one more vertex in a bag costs, relative to the one before. The true 2 would make the smaller bags
/// so cheap that they grow at random.
const GROWTH: f32 = 1.25;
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
    let (mut least_work, mut best) = (tree.work(), tree.parents().to_vec());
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
            best.copy_from_slice(state.tree.parents());
        }
    }
    postorder(&best)
}

/// The energy of a separator of each size, in units of the temperature.
fn energies(progress: f32, work: f64) -> [f32; MAX_WIDTH + 1] {
    let [first, last] = INVERSE_TEMPERATURE;
    let inverse_temperature = first * (last / first).powf(progress);
    let mut slope = inverse_temperature * GROWTH.powf(-(work * NOTABLE_SHARE).log2() as f32);
    let mut energy = 0.0;
    std::array::from_fn(|_| {
        energy += slope;
        slope *= GROWTH;
        energy
    })
}

impl Annealer<'_> {
    fn try_rotation(&mut self, vertex: u32, accepts: impl FnOnce(usize, usize) -> bool) {
        let Some(parent) = self.tree.parents()[vertex as usize] else { return };
        if self.graph.is_existential(vertex) && !self.graph.is_existential(parent) {
            return;
        }
        self.propose(vertex, parent);
        if self.proposed.len() <= MAX_WIDTH && accepts(self.tree.separator(vertex).len(), self.proposed.len())
        {
            self.tree.rotate(vertex, parent, &mut self.proposed);
        }
    }

    /// Works out the separator that `parent` would have below `vertex`.
    fn propose(&mut self, vertex: u32, parent: u32) {
        let Self { graph, tree, marks, proposed } = self;
        let above = tree.separator(parent);
        marks.reset_to(above);
        let siblings = tree.children(parent).iter().filter(|&&child| child != vertex);
        let siblings = siblings.map(|&child| tree.separator(child));
        let children = tree.children(vertex).iter().map(|&child| tree.separator(child));
        let followers = children.filter(|separator| separator.contains(&parent));
        // Writing each vertex and advancing only past the wanted ones avoids a branch that cannot be predicted.
        proposed.clear();
        proposed.resize(above.len() + 2, vertex);
        let mut length = 1;
        for list in followers.chain(siblings).chain([graph.neighbours(parent)]) {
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
}
