//! From a formula to a [`Program`](crate::compile::Program): the host's share of a count.

mod builder;
mod options;
mod planner;
mod split;
mod unplanned;

pub use options::Options;
pub(crate) use planner::prepare;
pub use unplanned::{Reason, TooWide, Unplanned};
