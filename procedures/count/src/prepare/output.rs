//! The plan under construction, which all threads add to, and its limits.

use super::{Options, Reason};
use crate::decompose::Decomposed;
use crate::formula::Formula;
use crate::graph::{MAX_ROW_BITS, Wide};
use crate::kind::Kind;
use crate::plan::{Bags, Estimate, Expression, Plan, Schedule};
use std::sync::{Mutex, MutexGuard};

/// Every count has a pass in floats, which are the larger entries.
const ENTRY_BYTES: f64 = size_of::<Wide>() as f64;
/// A pass in floats takes as long as this many in residues.
const FLOAT_PASS: f64 = 2.0;
/// A guess, for want of the count: a quarter of the variables are free, and a residue holds 62 bits.
const VARIABLES_PER_RESIDUE: f64 = 250.0;
/// Tables that are this many times too large for the memory are out of reach.
const MAX_CHUNKS: f64 = 4096.0;
/// About 3 GB of lookups.
const MAX_LOOKUPS: usize = 1 << 26;

pub(super) struct Output<'a> {
    kind: Kind,
    options: &'a Options,
    so_far: Mutex<SoFar>,
}

#[derive(Default)]
struct SoFar {
    trees: Vec<Bags>,
    lookups: usize,
    estimate: Estimate,
}

impl<'a> Output<'a> {
    pub fn new(kind: Kind, options: &'a Options) -> Self {
        Self { kind, options, so_far: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, SoFar> {
        self.so_far.lock().expect("no thread panics while it adds bags")
    }

    /// The time for all passes over bags with `work` rows.
    pub fn seconds(&self, formula: &Formula, work: f64) -> f64 {
        let residues =
            if self.kind.weighted { 0.0 } else { formula.variables.len() as f64 / VARIABLES_PER_RESIDUE };
        work * (FLOAT_PASS + residues) / self.options.rows_per_second
    }

    /// Whether it could be counted even if no split made it any easier.
    pub fn is_within_reach(&self, whole: &Decomposed) -> bool {
        let capacity = (self.options.memory as f64 / ENTRY_BYTES).min(f64::from(MAX_ROW_BITS).exp2());
        self.seconds(&whole.formula, whole.work) <= self.options.table_limit.as_secs_f64()
            && whole.width().is_some_and(|width| (width as f64).exp2() <= capacity * MAX_CHUNKS)
    }

    /// Adds the bags of `whole` and returns the number of their tree, unless they are too large.
    pub fn add(&self, whole: &Decomposed) -> Result<Option<usize>, Reason> {
        let Some(tree) = whole.tree.as_ref().filter(|_| self.is_within_reach(whole)) else { return Ok(None) };
        let schedule = Schedule::new(&whole.formula, tree);
        let bytes = schedule.peak_bytes;
        if bytes > self.options.memory || schedule.row_bits > MAX_ROW_BITS as usize {
            return Ok(None);
        }
        let bags = Bags::new(&whole.formula, &schedule);
        let SoFar { trees, lookups, estimate } = &mut *self.lock();
        estimate.bags += bags.bags.len();
        estimate.width = estimate.width.max(tree.width());
        estimate.rows += whole.work;
        estimate.seconds += self.seconds(&whole.formula, whole.work);
        estimate.peak_bytes = estimate.peak_bytes.max(bytes);
        if estimate.seconds > self.options.table_limit.as_secs_f64() {
            return Err(Reason::TableLimit(self.options.table_limit));
        }
        if estimate.splits > 0 && *lookups > MAX_LOOKUPS {
            return Err(Reason::TooManyCases(self.options.memory));
        }
        *lookups += bags.parts.len() + bags.terms.len();
        trees.push(bags);
        Ok(Some(trees.len() - 1))
    }

    pub fn count_split(&self) {
        self.lock().estimate.splits += 1;
    }

    pub fn finish(self, expression: Expression) -> Plan {
        let SoFar { trees, estimate, .. } = std::mem::take(&mut *self.lock());
        Plan {
            kind: self.kind,
            trees,
            memory: self.options.memory,
            expression,
            estimate,
            counted: Vec::new(),
        }
    }
}
