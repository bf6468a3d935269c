//! Unbalanced Tree Search: counts the nodes of a tree whose shape nobody can predict.
//!
//! ```
//! use swingletree::{Backend, Options, Runtime};
//! use swingletree_uts::Tree;
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut runtime = Runtime::with(Options::on(Backend::Cpu))?;
//! let count = swingletree_uts::count(&mut runtime, &Tree::geometric(4.0, 1, 19)?)?;
//! assert_eq!((count.nodes, count.leaves), (6, 5));
//! # Ok(())
//! # }
//! ```

mod graph;
mod tree;

use bytemuck::Zeroable;
use swingletree::{AnyGraph, Checkpoint, Description, Graph, Job, Runtime};

use crate::graph::{Binomial, BinomialTree, Counts, Geometric, GeometricTree, Rule, Siblings, sha1};
use crate::tree::Shape;
pub use crate::tree::{BadTree, Tree};

/// The result of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Count {
    /// The nodes, with the root.
    pub nodes: u64,
    /// The nodes without children.
    pub leaves: u64,
    /// The depth of the deepest node. The root's is 0.
    pub depth: u32,
    /// False if the runtime stopped the search early.
    pub complete: bool,
}

/// Visits every node of `tree`.
///
/// # Errors
/// If the runtime fails.
pub fn count(runtime: &mut Runtime, tree: &Tree) -> swingletree::Result<Count> {
    let root = sha1::root(tree.seed);
    let siblings = |end| (end != 0).then_some(Siblings { parent: root, first: 0, end, depth: 1 });
    match tree.shape {
        Shape::Geometric { branching, depth } => runtime.scoped(|runtime| {
            let (starts, per_halving) =
                (tree::geometric_starts(branching), (1.0 / (1.0 + 1.0 / branching).log2()) as f32);
            let children =
                if depth == 0 { 0 } else { graph::geometric(&starts, per_halving, graph::random(&root)) };
            let rule =
                Rule { starts: runtime.input(&[starts])?, per_halving, depth, one: 1, ..Rule::zeroed() };
            finish(runtime.job(rule).spawn::<Geometric>(siblings(children)))
        }),
        Shape::Binomial { root_children, probability, children } => {
            let rule = Rule { odds: tree::binomial_odds(probability), children, ..Rule::zeroed() };
            finish(runtime.job(rule).spawn::<Binomial>(siblings(root_children)))
        }
    }
}

/// Goes on with a search of `tree` that a checkpoint holds.
///
/// # Errors
/// If it holds no such search, or the runtime fails.
pub fn resume(runtime: &mut Runtime, tree: &Tree, checkpoint: &Checkpoint) -> swingletree::Result<Count> {
    runtime.scoped(|runtime| match tree.shape {
        Shape::Geometric { .. } => finish(runtime.resume::<GeometricTree>(checkpoint)?),
        Shape::Binomial { .. } => finish(runtime.resume::<BinomialTree>(checkpoint)?),
    })
}

fn finish<G: Graph<Totals = Counts>>(job: Job<'_, G>) -> swingletree::Result<Count> {
    let outcome = job.resumable().run()?;
    let (Counts { nodes, leaves, depth, .. }, complete) = (outcome.totals, outcome.is_complete());
    // The root is no task.
    Ok(Count { nodes: nodes + 1, leaves: leaves + u64::from(complete && nodes == 0), depth, complete })
}

/// The graphs that this crate runs, for [`Cluster::serve`](swingletree::Cluster::serve).
pub fn graphs() -> Vec<AnyGraph> {
    vec![AnyGraph::of::<GeometricTree>(), AnyGraph::of::<BinomialTree>()]
}

/// The layout of the graph for geometric trees; that for binomial ones is the same. See
/// [`swingletree::describe`].
///
/// # Errors
/// If it does not fit GPUs of that compute capability.
pub fn describe(capability: u32) -> swingletree::Result<Description> {
    swingletree::describe::<GeometricTree>(capability)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_root_is_the_hash_of_its_seed() {
        assert_eq!(super::sha1::root(19), [0xc698_8ab7, 0x0cc9_559a, 0xe4d6_cba2, 0x54e2_9a84, 0x5a85_f86b]);
    }
}
