//! Collects the trees and the searches that all threads prepare, and estimates the tables' time and memory.

use std::sync::{Mutex, MutexGuard};

use tracing::info;

use super::options::Options;
use crate::compile::{BagTree, Schedule, Transfer};
use crate::decompose::Decomposed;
use crate::formula::{Formula, Variable};
use crate::graph::MAX_ROW_BITS;
use crate::kind::Kind;
use crate::number::{Denominator, Number};
use crate::program::{Estimate, Expression, Precision, Program};

/// A pass in floats takes as long as this many in residues.
const FLOAT_PASS: f64 = 2.0;
const BITS_PER_RESIDUE: f64 = 62.0;
/// The count is not known yet, so guess that each variable adds this to the bits of its weights.
const BITS_PER_VARIABLE: f64 = 0.25;
/// What scheduling a bag costs a pass, however small the bag.
const SECONDS_PER_BAG: f64 = 1e-7;
/// A count of more residues than this may be left to the host. See [`Transfer`].
const LONG_COUNT: f64 = 32.0;
/// About 3 GB of digits and terms.
const MAX_ASSIGNMENTS: usize = 1 << 26;

/// The time for all passes over bags with `work` rows.
pub(super) fn seconds(formula: &Formula, work: f64, precision: Precision, options: &Options) -> f64 {
    let bits = |variable: &Variable| {
        let [if_false, if_true] = variable.weights.each_ref().map(|weight| weight.to_float().exponent());
        BITS_PER_VARIABLE + if_false.max(if_true) as f64
    };
    let passes = match precision {
        Precision::Rounded => FLOAT_PASS,
        Precision::Checked => 2.0 * FLOAT_PASS,
        Precision::Exact => FLOAT_PASS + formula.variables.iter().map(bits).sum::<f64>() / BITS_PER_RESIDUE,
    };
    work * passes / options.rows_per_second
}

/// `None` if the tables do not fit in memory.
pub(super) fn schedule(whole: &Decomposed, options: &Options) -> Option<Schedule> {
    let tree = whole.tree.as_ref().filter(|tree| tree.width() <= 2 * MAX_ROW_BITS as usize)?;
    Some(Schedule::new(&whole.formula, tree)).filter(|schedule| schedule.fits(options.memory))
}

pub(super) struct PlanBuilder<'a> {
    precision: Precision,
    options: &'a Options,
    collected: Mutex<Collected>,
}

#[derive(Default)]
struct Collected {
    trees: Vec<BagTree>,
    searches: Vec<Formula>,
    assignments: usize,
    estimate: Estimate,
}

impl<'a> PlanBuilder<'a> {
    pub fn new(precision: Precision, options: &'a Options) -> Self {
        Self { precision, options, collected: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Collected> {
        self.collected.lock().expect("no thread panics while it adds bags")
    }

    pub fn seconds(&self, formula: &Formula, work: f64) -> f64 {
        seconds(formula, work, self.precision, self.options)
    }

    /// Whether the plan has so many cases that no more should be made.
    pub fn is_full(&self) -> bool {
        self.lock().assignments > MAX_ASSIGNMENTS
    }

    /// Adds the bags of `whole`, unless their tables do not fit in memory.
    pub fn add_tables(&self, whole: &Decomposed) -> Option<Expression> {
        let schedule = schedule(whole, self.options)?;
        let (tree, width) = (BagTree::new(&whole.formula, &schedule), whole.width()?);
        let (on_host, seconds) =
            (self.count_on_host(&tree, whole.work), self.seconds(&whole.formula, whole.work));
        let Collected { trees, assignments, estimate, .. } = &mut *self.lock();
        estimate.width = estimate.width.max(width);
        if let Some(count) = on_host {
            return Some(Expression::Constant(count));
        }
        estimate.bags += tree.bags().len();
        estimate.rows += whole.work;
        estimate.seconds += seconds;
        estimate.peak_bytes = estimate.peak_bytes.max(schedule.peak_bytes());
        *assignments += tree.digits().len() + tree.terms().len();
        trees.push(tree);
        Some(Expression::Tree(trees.len() - 1))
    }

    /// A long count, if transfer matrices are faster than its residues. A count of 0 is left to the tables, which
    /// can tell whether there is a model.
    fn count_on_host(&self, tree: &BagTree, work: f64) -> Option<Number> {
        let transfer = (self.precision != Precision::Rounded).then(|| Transfer::new(tree))?;
        let residues = transfer.bits() / BITS_PER_RESIDUE;
        let pass_seconds = work / self.options.rows_per_second + tree.bags().len() as f64 * SECONDS_PER_BAG;
        let mut most_seconds = residues * pass_seconds;
        if self.precision == Precision::Checked {
            // Floats may turn out to be enough.
            most_seconds = most_seconds.min(self.options.table_limit.as_secs_f64());
        }
        if residues < LONG_COUNT || transfer.seconds() > most_seconds {
            return None;
        }
        info!(bags = tree.bags().len(), "a narrow component with a long count is counted on the host");
        Some(transfer.count()).filter(|count| !count.is_zero())
    }

    pub fn add_search(&self, formula: Formula) -> Expression {
        let Collected { searches, estimate, .. } = &mut *self.lock();
        estimate.searches += 1;
        searches.push(formula);
        Expression::Search(searches.len() - 1)
    }

    pub fn count_split(&self) {
        self.lock().estimate.splits += 1;
    }

    pub fn finish(self, kind: Kind, expression: Expression, denominator: Denominator) -> Program {
        let Collected { trees, searches, estimate, .. } = std::mem::take(&mut *self.lock());
        // Integers cost a search little more than floats, so it does not try those first.
        let is_exact = self.precision == Precision::Checked && !searches.is_empty();
        let precision = if is_exact { Precision::Exact } else { self.precision };
        Program {
            kind,
            precision,
            trees,
            searches,
            memory: self.options.memory,
            expression,
            denominator,
            estimate,
        }
    }
}
