//! Collects the trees that all threads compile, and estimates their time and memory.

use super::options::Options;
use super::unplanned::Reason;
use crate::compile::{BagTree, Estimate, Expression, Program, Schedule};
use crate::decompose::Decomposed;
use crate::formula::Formula;
use crate::graph::{ExtFloat, MAX_ROW_BITS};
use crate::kind::Kind;
use std::sync::{Mutex, MutexGuard};

/// Every count has a pass in floats, which are the larger entries.
const ENTRY_BYTES: f64 = size_of::<ExtFloat>() as f64;
/// A pass in floats takes as long as this many in residues.
const FLOAT_PASS: f64 = 2.0;
/// The count is not known yet, so guess that it has a bit for every fourth variable. A residue holds 62 bits.
const VARIABLES_PER_RESIDUE: f64 = 250.0;
/// A table that is this many times too large for the memory would take too many splits.
const MAX_MEMORY_RATIO: f64 = 4096.0;
/// About 3 GB of digits and terms.
const MAX_ASSIGNMENTS: usize = 1 << 26;

pub(super) struct PlanBuilder<'a> {
    kind: Kind,
    options: &'a Options,
    collected: Mutex<Collected>,
}

#[derive(Default)]
struct Collected {
    trees: Vec<BagTree>,
    assignments: usize,
    estimate: Estimate,
}

impl<'a> PlanBuilder<'a> {
    pub fn new(kind: Kind, options: &'a Options) -> Self {
        Self { kind, options, collected: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Collected> {
        self.collected.lock().expect("no thread panics while it adds bags")
    }

    /// The time for all passes over bags with `work` rows.
    pub fn seconds(&self, formula: &Formula, work: f64) -> f64 {
        let residues =
            if self.kind.weighted { 0.0 } else { formula.variables.len() as f64 / VARIABLES_PER_RESIDUE };
        work * (FLOAT_PASS + residues) / self.options.rows_per_second
    }

    /// Whether its time and size are within the limits, even if splitting saves no work.
    pub fn is_feasible(&self, whole: &Decomposed) -> bool {
        let capacity = (self.options.memory as f64 / ENTRY_BYTES).min(f64::from(MAX_ROW_BITS).exp2());
        self.seconds(&whole.formula, whole.work) <= self.options.table_limit.as_secs_f64()
            && whole.width().is_some_and(|width| (width as f64).exp2() <= capacity * MAX_MEMORY_RATIO)
    }

    /// Adds the bags of `whole` and returns the number of their tree, unless they are too large.
    pub fn add(&self, whole: &Decomposed) -> Result<Option<usize>, Reason> {
        let Some(tree) = whole.tree.as_ref().filter(|_| self.is_feasible(whole)) else { return Ok(None) };
        let schedule = Schedule::new(&whole.formula, tree);
        if !schedule.fits(self.options.memory) {
            return Ok(None);
        }
        let bags = BagTree::new(&whole.formula, &schedule);
        let Collected { trees, assignments, estimate } = &mut *self.lock();
        estimate.bags += bags.bags().len();
        estimate.width = estimate.width.max(tree.width());
        estimate.rows += whole.work;
        estimate.seconds += self.seconds(&whole.formula, whole.work);
        estimate.peak_bytes = estimate.peak_bytes.max(schedule.peak_bytes());
        if estimate.seconds > self.options.table_limit.as_secs_f64() {
            return Err(Reason::TableLimit(self.options.table_limit));
        }
        if estimate.splits > 0 && *assignments > MAX_ASSIGNMENTS {
            return Err(Reason::TooManyCases(self.options.memory));
        }
        *assignments += bags.digits().len() + bags.terms().len();
        trees.push(bags);
        Ok(Some(trees.len() - 1))
    }

    pub fn count_split(&self) {
        self.lock().estimate.splits += 1;
    }

    pub fn finish(self, expression: Expression) -> Program {
        let Collected { trees, estimate, .. } = std::mem::take(&mut *self.lock());
        Program { kind: self.kind, trees, memory: self.options.memory, expression, estimate }
    }
}
