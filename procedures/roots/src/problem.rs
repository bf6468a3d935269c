//! A system of equations with its box, ready to be searched.

use std::num::NonZeroU32;

use crate::graph::{Grid, Interpreter, Interval, Tape};
use crate::input::{self, InputError};
use crate::program::Program;

/// A variable and its range.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// What the user called it.
    pub name: String,
    /// Encloses the range's lower end.
    pub low: Interval,
    /// Encloses the range's upper end.
    pub high: Interval,
}

impl Variable {
    /// The interval to search, which holds the whole range.
    pub fn range(&self) -> Interval {
        Interval::new(self.low.low(), self.high.high())
    }

    /// Whether `side` lies in the range for certain.
    pub(crate) fn surely_holds(&self, side: Interval) -> bool {
        self.low.high() <= side.low() && side.high() <= self.high.low()
    }
}

/// A sweep as the user gives it.
#[derive(Clone, Copy, Debug)]
pub struct SweepOptions<'a> {
    /// The parameter and its range, as in `t=0..1`.
    pub range: &'a str,
    /// How many values it takes. They start at the lower end and stop one step short of the upper.
    pub steps: NonZeroU32,
}

/// A parameter that takes many values, each of which makes a problem of its own.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sweep {
    /// What the user called it.
    pub name: String,
    /// Its values.
    pub grid: Grid,
    /// How many there are.
    pub steps: u32,
}

impl Sweep {
    /// Holds every value.
    pub(crate) fn range(&self) -> Interval {
        self.grid.value(0).hull(self.grid.value(self.steps))
    }
}

/// A square system, compiled, and the box to search.
///
/// ```
/// let problem = swingletree_roots::Problem::from_equations("x^2 + y^2 = 1; y = x", "x=-1..1 y=-1..1", None)?;
/// assert_eq!(problem.variables()[1].name, "y");
/// # Ok::<(), swingletree_roots::InputError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Problem {
    pub(crate) variables: Vec<Variable>,
    pub(crate) sweep: Option<Sweep>,
    pub(crate) program: Program,
}

impl Problem {
    /// Reads equations such as `x^2 = 2; sin(y) - x` and a box such as `x=0..2 y=-pi..pi`, which also
    /// gives the variables their order.
    pub fn from_equations(
        equations: &str,
        ranges: &str,
        sweep: Option<SweepOptions>,
    ) -> Result<Self, InputError> {
        input::read_equations(equations, ranges, sweep)
    }

    /// Reads the scalar and vector subset of Minibex. A swept parameter replaces the file's constant
    /// of the same name, if there is one.
    pub fn from_minibex(text: &str, sweep: Option<SweepOptions>) -> Result<Self, InputError> {
        input::read_minibex(text, sweep)
    }

    /// The variables, in order.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The box to search.
    pub fn region(&self) -> Vec<Interval> {
        self.variables.iter().map(Variable::range).collect()
    }

    /// The sweep, if there is one.
    pub fn sweep(&self) -> Option<&Sweep> {
        self.sweep.as_ref()
    }

    /// The parameter at one step of the sweep, or zero if there is no sweep.
    pub fn parameter(&self, step: u32) -> Interval {
        self.sweep.as_ref().map_or(Interval::ZERO, |sweep| sweep.grid.value(step))
    }

    /// The compiled equations.
    pub fn tape(&self) -> Tape<'_> {
        self.program.tape()
    }

    /// An evaluator for the host, for one step of the sweep. It works in `registers`, which it resizes.
    pub fn evaluator<'a>(
        &'a self,
        step: u32,
        registers: &'a mut Vec<Interval>,
    ) -> Interpreter<'a, &'a mut [Interval]> {
        registers.resize(self.tape().registers, Interval::ZERO);
        Interpreter::new(self.tape(), registers, self.parameter(step))
    }
}
