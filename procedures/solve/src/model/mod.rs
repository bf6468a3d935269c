//! A model as its file states it.

mod check;
mod parts;

pub use self::check::Violation;
pub(crate) use self::parts::{
    Argument, Atom, Comparison, Constraint, Goal, Output, Predicate, Reification, Search, Strategy, Variable,
};
use crate::error::Warning;

/// A FlatZinc model, with its names resolved and its types checked, but otherwise as it was written.
#[derive(Debug, Default)]
pub struct Model {
    pub(crate) variables: Vec<Variable>,
    pub(crate) constraints: Vec<Constraint>,
    pub(crate) outputs: Vec<Output>,
    pub(crate) goal: Goal,
    pub(crate) goal_line: u32,
    pub(crate) strategy: Strategy,
    /// Some number in it, other than in the domain of a variable, needs more than 32 bits.
    pub(crate) has_long_constants: bool,
    pub(crate) warnings: Vec<Warning>,
}

impl Model {
    /// The annotations that the reader did not understand.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Whether the model minimises or maximises something.
    pub fn is_optimisation(&self) -> bool {
        !matches!(self.goal, Goal::Satisfy)
    }

    /// The objective's value, given a value for each variable in the order of declaration.
    pub fn objective(&self, values: &[i64]) -> Option<i64> {
        match self.goal {
            Goal::Satisfy => None,
            Goal::Minimize(atom) | Goal::Maximize(atom) => Some(atom.value(values)),
        }
    }

    /// Checks a value for each variable, in the order of declaration, against every domain and constraint.
    pub fn check(&self, values: &[i64]) -> Result<(), Violation> {
        check::check(&self.variables, &self.constraints, values)
    }
}
