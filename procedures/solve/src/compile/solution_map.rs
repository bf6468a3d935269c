//! Maps a solution of the plan to one of the model. A checkpoint keeps it, so that resuming compiles nothing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::arrays::Arrays;
use super::bounds::Assumptions;
use super::ir::{Definition, Ir};
use crate::graph::program::{Kind, View};
use crate::model::{Model, Violation};
use crate::operand::Operand;

/// The slot and the offset of a [`View`].
type SavedView = (u32, i32);

/// The variables of the model that are no single view, by their number. Each is a constant plus multiples of views.
pub(crate) type Sums = BTreeMap<u32, (i64, Vec<(i64, SavedView)>)>;

/// Checkpoints hold these fields, in this order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SolutionMap {
    /// How many the plan has, the constant zero included.
    variables: u32,
    propagators: u64,
    /// One for each variable of the model.
    views: Vec<SavedView>,
    /// The plan's variables whose values show in the output.
    printed: Vec<u32>,
    assumes_bounds: bool,
    may_hide_better: bool,
    /// They have a note of their own, which older checkpoints lack.
    #[serde(skip)]
    sums: Sums,
}

impl SolutionMap {
    /// `views` has one for each variable of the IR, or none if that is infeasible.
    pub(super) fn new(
        model: &Model,
        ir: &Ir,
        arrays: &Arrays,
        views: &[View],
        assumptions: &Assumptions,
    ) -> Self {
        let saved = |variable: u32| views.get(variable as usize).map(|view| (view.slot, view.offset));
        let sum = |(variable, Definition { constant, terms }): (&u32, &Definition)| {
            let terms = terms.iter().map(|&(coefficient, term)| Some((coefficient, saved(term)?)));
            Some((variable - 1, (*constant, terms.collect::<Option<_>>()?)))
        };
        let outputs = model.outputs.iter().flat_map(|output| output.items.iter());
        let parts = outputs.flat_map(|&item| ir.parts(Operand::from(item).variable)).filter_map(saved);
        let mut printed: Vec<_> = parts.map(|(slot, _)| slot / 2).filter(|&variable| variable != 0).collect();
        printed.sort_unstable();
        printed.dedup();
        Self {
            variables: arrays.layout.variables,
            propagators: arrays.propagators.iter().filter(|p| p.kind != Kind::IDLE).count() as u64,
            views: (1..=model.variables.len() as u32).filter_map(saved).collect(),
            sums: ir.definitions().iter().filter_map(sum).collect(),
            printed,
            assumes_bounds: assumptions.warning.is_some(),
            may_hide_better: assumptions.may_hide_better,
        }
    }

    /// How many variables and propagators simplification left.
    pub fn plan_size(&self) -> (u64, u64) {
        (u64::from(self.variables) - 1, self.propagators)
    }

    pub fn sums(&self) -> &Sums {
        &self.sums
    }

    pub fn restore_sums(&mut self, sums: Sums) {
        self.sums = sums;
    }

    /// Whether this can be the map of `model`.
    pub fn fits(&self, model: &Model) -> bool {
        self.views.len() == model.variables.len()
            && self.sums.keys().all(|&variable| (variable as usize) < self.views.len())
    }

    pub fn model_values(&self, solution: &[i32]) -> Result<Vec<i64>, Violation> {
        let variables = self.variables as usize;
        if solution.len() != variables {
            return Err(Violation::Length { values: solution.len(), variables });
        }
        let value = |&(slot, offset): &SavedView| -> i64 {
            let sign = if slot.is_multiple_of(2) { 1 } else { -1 };
            solution[slot as usize / 2].wrapping_mul(sign).wrapping_add(offset).into()
        };
        let mut values: Vec<_> = self.views.iter().map(value).collect();
        for (&variable, (constant, terms)) in &self.sums {
            let products = terms.iter().map(|(coefficient, view)| coefficient.wrapping_mul(value(view)));
            values[variable as usize] = products.fold(*constant, i64::wrapping_add);
        }
        Ok(values)
    }

    pub fn has_unprinted_variables(&self) -> bool {
        self.printed.len() + 1 < self.variables as usize
    }

    pub fn printed_part(&self, solution: &[i32]) -> Box<[i32]> {
        self.printed.iter().map(|&variable| solution[variable as usize]).collect()
    }

    /// Whether a complete search of the plan is sure to prove something about the model. Assumed bounds may spoil that.
    pub fn can_prove(&self, found_solution: bool) -> bool {
        !self.assumes_bounds || (found_solution && !self.may_hide_better)
    }
}
