//! From a formula to a [`Program`](crate::program::Program): simplify, decompose, and choose between tables and search.

mod builder;
mod options;
mod planner;
mod split;
mod subplan;
mod unplanned;

pub use options::Options;
pub(crate) use planner::prepare;
pub(crate) use subplan::Subplan;
pub use unplanned::Unplanned;
