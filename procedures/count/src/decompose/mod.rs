//! Finds elimination orders whose tables are small.
//!
//! An order lives in the ranks of a formula's variables, so it survives simplification and splitting.

mod anneal;
mod graph;
mod greedy;
mod long_clauses;
mod sampled;
mod search;
mod tree;

pub(crate) use search::Search;
pub(crate) use tree::{MAX_WIDTH, Tree, bag_rows};

use crate::formula::Formula;
use crate::graph::MAX_ROW_BITS;
use graph::Graph;

/// No table could hold a longer clause.
const LONGEST_CLAUSE: usize = MAX_ROW_BITS as usize;

/// A formula, and the tree that its ranks give.
pub(crate) struct Decomposed {
    pub formula: Formula,
    /// `None` past [`MAX_WIDTH`].
    pub tree: Option<Tree>,
    /// The rows of all bags.
    pub work: f64,
}

impl Decomposed {
    pub fn by_rank(mut formula: Formula) -> Self {
        if formula.clauses.iter().any(|clause| clause.len() > LONGEST_CLAUSE) {
            formula = long_clauses::chain(&formula, LONGEST_CLAUSE);
        }
        let tree = Tree::new(&Graph::primal(&formula), &formula.order());
        // Among hopeless formulas, the shorter is the more promising.
        let work =
            tree.as_ref().map_or_else(|| bag_rows(MAX_WIDTH) * formula.literal_count() as f64, Tree::work);
        Self { formula, tree, work }
    }

    pub fn width(&self) -> Option<usize> {
        self.tree.as_ref().map(Tree::width)
    }
}
