//! The plan: bags for the device, and how the values of their roots make up the count.

mod evaluate;
mod schedule;
mod steps;
mod tables;

pub use evaluate::Evaluator;
pub(crate) use schedule::Schedule;
pub use tables::Tables;

use crate::input::Kind;
use crate::number::Factor;

/// The count, in terms of the values of root bags.
#[derive(Clone, Debug)]
pub(crate) enum Expression {
    Root(u32),
    /// Independent components.
    Product(Factor, Vec<Expression>),
    /// The cases of a split. With none, the formula is unsatisfiable.
    Sum(Vec<Expression>),
}

/// How large a [`Plan`] is.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Estimate {
    /// The largest width of the decompositions that are evaluated.
    pub width: usize,
    /// The work of one pass: the assignments of all their bags, those that join many tables counting for more.
    pub rows: f64,
    /// The time for all passes, at [`Options::rows_per_second`](crate::Options::rows_per_second).
    pub seconds: f64,
    /// The most memory that one pass needs, if the bags run one at a time and in order.
    pub peak_bytes: u64,
    /// How many times a formula was split on a variable.
    pub splits: usize,
}

/// Everything that is left to do once the host has simplified and decomposed a formula.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) kind: Kind,
    pub(crate) tables: Tables,
    pub(crate) expression: Expression,
    pub(crate) estimate: Estimate,
}

impl Plan {
    /// The bags.
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// The width, the work and the memory.
    pub fn estimate(&self) -> Estimate {
        self.estimate
    }
}
