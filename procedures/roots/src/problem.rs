//! A system of equations with its box, ready to be searched.

use crate::domain::{Sweep, SweepOptions, Variable};
use crate::error::InputError;
use crate::graph::{Interpreter, Interval, Tape};
use crate::input::{self, ParsedSystem};
use crate::model::Model;
use crate::network::Tables;

/// A system, compiled, and the box to search.
///
/// ```
/// let problem = swingletree_roots::Problem::from_equations("x^2 + y^2 = 1; y = x", "x=-1..1 y=-1..1", None)?;
/// assert_eq!(problem.variables()[1].name, "y");
/// # Ok::<(), swingletree_roots::InputError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Problem {
    model: Model,
    warning: Option<InputError>,
}

impl Problem {
    fn new(ParsedSystem { model, warning }: ParsedSystem) -> Self {
        Self { model, warning }
    }

    /// Reads equations such as `x^2 = 2; sin(y) - x` and a box such as `x=0..2 y=-pi..pi`, which also
    /// gives the variables their order.
    pub fn from_equations(
        equations: &str,
        ranges: &str,
        sweep: Option<SweepOptions>,
    ) -> Result<Self, InputError> {
        input::read_equations(equations, ranges, sweep).map(Self::new)
    }

    /// Reads a Minibex file. A swept parameter replaces the file's constant
    /// of the same name, if there is one.
    pub fn from_minibex(text: &str, sweep: Option<SweepOptions>) -> Result<Self, InputError> {
        input::read_minibex(text, sweep).map(Self::new)
    }

    /// The first place in the text that is valid, but may not mean what its author thinks.
    pub fn warning(&self) -> Option<&InputError> {
        self.warning.as_ref()
    }

    /// The variables, in order.
    pub fn variables(&self) -> &[Variable] {
        &self.model.variables
    }

    /// The box to search. In place of an infinite end it has one beyond which there is no root, if that can be shown.
    pub fn region(&self) -> Vec<Interval> {
        self.model.region.clone()
    }

    /// The sweep, if there is one.
    pub fn sweep(&self) -> Option<&Sweep> {
        self.model.sweep.as_ref()
    }

    /// The parameter at one step of the sweep, or zero if there is no sweep.
    pub fn parameter(&self, step: u32) -> Interval {
        self.model.sweep.as_ref().map_or(Interval::ZERO, |sweep| sweep.grid.value(step))
    }

    /// The compiled equations.
    pub fn tape(&self) -> Tape<'_> {
        self.model.program.tape()
    }

    /// The equations as the search takes them, if it does not take the tape.
    #[doc(hidden)]
    pub fn network(&self) -> Option<&Tables> {
        self.model.network.as_ref()
    }

    pub(crate) fn model(&self) -> &Model {
        &self.model
    }

    /// An evaluator for the host, for one step of the sweep. It works in `registers`, which it resizes.
    pub fn evaluator<'a>(
        &'a self,
        step: u32,
        registers: &'a mut Vec<Interval>,
    ) -> Interpreter<'a, &'a mut [Interval]> {
        self.model.program.evaluator(self.parameter(step), registers)
    }
}
