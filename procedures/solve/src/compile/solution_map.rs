//! Maps a solution of the plan to one of the model. A checkpoint keeps it, so that resuming compiles nothing.

use serde::{Deserialize, Serialize};

use super::arrays::Arrays;
use super::bounds::Assumptions;
use crate::graph::program::{Kind, View};
use crate::model::{Atom, Model, Violation};

/// Checkpoints hold these fields, in this order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SolutionMap {
    /// How many the plan has, the constant zero included.
    variables: u32,
    propagators: u64,
    /// Each variable of the model: the slot and the offset of its [`View`].
    views: Vec<(u32, i32)>,
    /// The plan's variables whose values show in the output.
    printed: Vec<u32>,
    assumes_bounds: bool,
    may_hide_better: bool,
}

impl SolutionMap {
    /// `views` has one for each variable of the model, or none if the model is infeasible.
    pub(super) fn new(model: &Model, arrays: &Arrays, views: &[View], assumptions: &Assumptions) -> Self {
        let variable = |atom: &Atom| match *atom {
            Atom::Variable(index) => views.get(index as usize).map(|view| view.variable()),
            _ => None,
        };
        let outputs = model.outputs.iter().flat_map(|output| output.items.iter());
        let mut printed: Vec<_> = outputs.filter_map(variable).filter(|&variable| variable != 0).collect();
        printed.sort_unstable();
        printed.dedup();
        Self {
            variables: arrays.layout.variables,
            propagators: arrays.propagators.iter().filter(|p| p.kind != Kind::IDLE).count() as u64,
            views: views.iter().map(|view| (view.slot, view.offset)).collect(),
            printed,
            assumes_bounds: assumptions.warning.is_some(),
            may_hide_better: assumptions.may_hide_better,
        }
    }

    /// How many variables and propagators simplification left.
    pub fn plan_size(&self) -> (u64, u64) {
        (u64::from(self.variables) - 1, self.propagators)
    }

    /// Whether this can be the map of `model`.
    pub fn fits(&self, model: &Model) -> bool {
        self.views.len() == model.variables.len()
    }

    pub fn model_values(&self, solution: &[i32]) -> Result<Vec<i64>, Violation> {
        let variables = self.variables as usize;
        if solution.len() != variables {
            return Err(Violation::Length { values: solution.len(), variables });
        }
        let value = |&(slot, offset): &(u32, i32)| {
            let sign = if slot.is_multiple_of(2) { 1 } else { -1 };
            solution[slot as usize / 2].wrapping_mul(sign).wrapping_add(offset).into()
        };
        Ok(self.views.iter().map(value).collect())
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
