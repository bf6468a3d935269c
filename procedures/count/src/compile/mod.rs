//! Turns decomposed formulas into the arrays that the device reads, and lays their tables out in memory.
//!
//! [`steps`] groups the eliminations into fused steps, [`schedule`] orders those, [`bag_tree`] writes them
//! out, and [`layout`] gives their tables addresses. [`crate::graph`] defines row, term, line and tile.

mod bag_tree;
mod expression;
mod layout;
mod program;
mod schedule;
mod steps;

pub(crate) use bag_tree::BagTree;
pub(crate) use expression::Expression;
pub(crate) use layout::{Layout, memory_for_tables};
pub use program::Estimate;
pub(crate) use program::Program;
pub(crate) use schedule::Schedule;
