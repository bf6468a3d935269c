//! The solutions that have been accepted so far.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::compile::{SolutionMap, Sums};
use crate::model::{Goal, Model, Violation};

/// All that is needed to go on accepting solutions. Checkpoints hold these fields, in this order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Solutions {
    map: SolutionMap,
    /// The printed values of each solution, kept only if two solutions can look the same.
    seen: Option<HashSet<Box<[i32]>>>,
    last: Option<Vec<i64>>,
    count: u64,
}

impl Solutions {
    pub fn new(model: &Model, map: SolutionMap) -> Self {
        let seen = (!model.is_optimisation() && map.has_unprinted_variables()).then(HashSet::new);
        Self { map, seen, last: None, count: 0 }
    }

    /// Takes the values of the plan's variables, and checks them against the model. False for a repeat, and for a
    /// solution that is no better than the last; workers send many of those, so they are dropped unchecked.
    pub fn accept(&mut self, model: &Model, solution: &[i32]) -> Result<bool, Violation> {
        let values = self.map.model_values(solution)?;
        let is_new = match (model.goal, &self.last) {
            (Goal::Minimize(atom), Some(last)) => atom.value(&values) < atom.value(last),
            (Goal::Maximize(atom), Some(last)) => atom.value(&values) > atom.value(last),
            _ => self.seen.as_mut().is_none_or(|seen| seen.insert(self.map.printed_part(solution))),
        };
        if is_new {
            model.check(&values)?;
            (self.count, self.last) = (self.count + 1, Some(values));
        }
        Ok(is_new)
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// The value of each of the model's variables.
    pub fn last(&self) -> Option<&[i64]> {
        self.last.as_deref()
    }

    /// For those that were read from a checkpoint.
    pub fn with_sums(mut self, sums: Sums) -> Self {
        self.map.restore_sums(sums);
        self
    }

    pub fn map(&self) -> &SolutionMap {
        &self.map
    }
}
