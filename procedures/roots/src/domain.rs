//! The ranges of the variables, and of a swept parameter.

use std::num::NonZeroU32;

use crate::graph::{Grid, Interval};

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
    /// Holds the whole range, which may be unbounded.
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
