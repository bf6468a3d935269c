//! What the host's preparation yields.

use super::bag_tree::BagTree;
use super::expression::Expression;
use crate::kind::Kind;

/// The trees to evaluate, and how their values make up the count. Checkpoints hold these fields, in this order.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Program {
    pub kind: Kind,
    pub trees: Vec<BagTree>,
    /// The most bytes for tables.
    pub memory: u64,
    pub expression: Expression,
    pub estimate: Estimate,
}

/// How large a [`Plan`](crate::Plan) is.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The largest width of the decompositions that are evaluated.
    pub width: usize,
    /// The work of evaluating each of them once: the assignments of all their bags. A bag that joins many
    /// tables counts for more.
    pub rows: f64,
    /// The time for the whole count, at [`Options::rows_per_second`](crate::Options::rows_per_second).
    pub seconds: f64,
    /// The most memory that one decomposition needs, if its bags run one at a time and in order.
    pub peak_bytes: u64,
    /// How many bags the decompositions have, after small ones are fused.
    pub bags: usize,
    /// How many times a formula was split on a variable.
    pub splits: usize,
}
