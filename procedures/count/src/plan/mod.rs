//! The plan: bags for the device, and how the values of their roots make up the count.

mod bags;
mod expression;
mod layout;
mod schedule;
mod steps;

pub(crate) use bags::Bags;
pub(crate) use expression::Expression;
pub(crate) use layout::Layout;
pub(crate) use schedule::Schedule;

use crate::kind::Kind;
use crate::run::Counted;

/// How large a [`Plan`] is.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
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
    /// How many tables one pass makes.
    pub bags: usize,
    /// How many times a formula was split on a variable.
    pub splits: usize,
}

/// Everything that is left to do once the host has simplified and decomposed a formula.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Plan {
    pub(crate) kind: Kind,
    pub(crate) trees: Vec<Bags>,
    /// The most bytes for tables.
    pub(crate) memory: u64,
    pub(crate) expression: Expression,
    pub(crate) estimate: Estimate,
    /// What an earlier process has counted.
    #[serde(skip)]
    pub(crate) counted: Counted,
}

impl Plan {
    /// The width, the work and the memory.
    pub fn estimate(&self) -> Estimate {
        self.estimate
    }
}
