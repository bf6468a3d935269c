//! A formula with the decomposition that its ranks give.

use super::chains::{LONGEST_CLAUSE, shorten_clauses};
use super::graph::Graph;
use super::tree::{MAX_WIDTH, Tree, bag_rows};
use crate::formula::Formula;

pub(crate) struct Decomposed {
    pub formula: Formula,
    /// `None` past [`MAX_WIDTH`].
    pub tree: Option<Tree>,
    /// See [`Tree::work`].
    pub work: f64,
}

impl Decomposed {
    pub fn by_rank(mut formula: Formula) -> Self {
        if formula.clauses.iter().any(|clause| clause.len() > LONGEST_CLAUSE) {
            formula = shorten_clauses(formula, LONGEST_CLAUSE);
        }
        let tree = Tree::new(&Graph::primal(&formula), &formula.order());
        // Among formulas that are too wide to measure, the shorter is the more promising.
        let work =
            tree.as_ref().map_or_else(|| bag_rows(MAX_WIDTH) * formula.literal_count() as f64, Tree::work);
        Self { formula, tree, work }
    }

    pub fn width(&self) -> Option<usize> {
        self.tree.as_ref().map(Tree::width)
    }
}
