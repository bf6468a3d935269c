//! What the host's preparation yields.

mod earlier;
mod expression;

pub(crate) use earlier::EarlierProgram;
pub(crate) use expression::{Expression, Operands};

use crate::compile::BagTree;
use crate::formula::Formula;
use crate::kind::Kind;
use crate::number::Denominator;

/// The trees to evaluate, the formulas to search, and how their counts make up the whole. Checkpoints hold these
/// fields, in this order.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Program {
    pub kind: Kind,
    pub precision: Precision,
    pub trees: Vec<BagTree>,
    /// Their ranks guide the search.
    pub searches: Vec<Formula>,
    /// The most bytes for tables.
    pub memory: u64,
    pub expression: Expression,
    /// What the expression is divided by, since exact weights are scaled to integers.
    pub denominator: Denominator,
    pub estimate: Estimate,
}

/// The numbers in which a program is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Precision {
    /// Floats. No weight is negative, so nothing cancels.
    Rounded,
    /// The weights are integers. Floats come first, and integers if too many digits have cancelled.
    Checked,
    /// Integers.
    Exact,
}

/// How large a [`Plan`](crate::Plan) is.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The largest width of the decompositions that are evaluated in tables, without those within a search.
    pub width: usize,
    /// The work of evaluating each of them once: the assignments of all their bags. A bag that joins many
    /// tables counts for more.
    pub rows: f64,
    /// The time for those tables, at [`Options::rows_per_second`](crate::Options::rows_per_second).
    pub seconds: f64,
    /// The most memory that one decomposition needs, if its bags run one at a time and in order.
    pub peak_bytes: u64,
    /// How many bags the decompositions have, after small ones are fused.
    pub bags: usize,
    /// How many times a formula was split on a variable.
    pub splits: usize,
    /// How many components are left to a search, whose time cannot be foreseen.
    pub searches: usize,
}
