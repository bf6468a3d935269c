//! Tables for a component that a search has met. There may be thousands, so it gets only the cheap preparation.

use super::builder::{schedule, seconds};
use super::options::Options;
use crate::compile::{BagTree, Schedule};
use crate::decompose::OrderSearch;
use crate::formula::Formula;
use crate::number::Number;
use crate::program::Precision;
use crate::simplify::{Rules, Simplified, simplify};

pub(crate) struct Subplan {
    factor: Number,
    parts: Vec<(Formula, Schedule)>,
    seconds: f64,
}

impl Subplan {
    /// `None` if the tables do not fit in memory. `formula` has a model.
    pub fn new(formula: Formula, precision: Precision, options: &Options) -> Option<Self> {
        let Simplified { factor, components } = simplify(formula, None, Rules::default()).ok()?;
        let mut subplan = Self { factor, parts: Vec::new(), seconds: 0.0 };
        for component in components {
            let best = OrderSearch::new(component).best();
            let schedule = schedule(&best, options)?;
            subplan.seconds += seconds(&best.formula, best.work, precision, options);
            subplan.parts.push((best.formula, schedule));
        }
        Some(subplan)
    }

    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// The count is the factor times that of each tree.
    pub fn compile(self) -> (Number, Vec<BagTree>) {
        (self.factor, self.parts.iter().map(|(formula, schedule)| BagTree::new(formula, schedule)).collect())
    }
}
