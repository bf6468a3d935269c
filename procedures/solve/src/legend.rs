//! How to read a search's solutions. A checkpoint keeps it, so that resuming compiles nothing.

use serde::{Deserialize, Serialize};

use crate::Violation;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Legend {
    /// Of the plan.
    pub variables: u32,
    pub propagators: u64,
    /// Each variable of the model: twice a variable of the plan, plus one if it is negated; and a constant.
    pub views: Vec<(u32, i32)>,
    /// The plan's variables whose values show in the output.
    pub printed: Vec<u32>,
    pub assumes_bounds: bool,
    pub may_hide_better: bool,
}

impl Legend {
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

    /// Whether a complete search of the plan is one of the model.
    pub fn can_prove(&self, found_solution: bool) -> bool {
        !self.assumes_bounds || (found_solution && !self.may_hide_better)
    }
}
