//! The result of compiling.

use super::arrays::Arrays;
use super::solution_map::SolutionMap;
use crate::error::Warning;
use crate::model::Violation;

/// A model that is ready to search: its arrays, its root node, and the way back to the model's variables.
#[derive(Debug, Default)]
pub struct Plan {
    arrays: Option<Arrays>,
    map: SolutionMap,
    warning: Option<Warning>,
}

impl Plan {
    pub(super) fn new(arrays: Option<Arrays>, map: SolutionMap, warning: Option<Warning>) -> Self {
        Self { arrays, map, warning }
    }

    /// `None` if compiling showed that there is no solution.
    pub(crate) fn arrays(&self) -> Option<&Arrays> {
        self.arrays.as_ref()
    }

    pub(crate) fn solution_map(&self) -> &SolutionMap {
        &self.map
    }

    /// Names the variables whose bounds had to be assumed, if there are any.
    pub fn warning(&self) -> Option<&Warning> {
        self.warning.as_ref()
    }

    /// The value of each variable of the model, from a solution that [`search`](crate::search) found.
    pub fn model_values(&self, solution: &[i32]) -> Result<Vec<i64>, Violation> {
        self.map.model_values(solution)
    }
}
