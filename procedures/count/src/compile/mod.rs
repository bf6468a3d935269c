//! Turns decomposed formulas into the arrays that the device reads, and lays their tables out in memory.
//!
//! [`steps`] groups the eliminations into fused steps, [`schedule`] orders those, [`bag_tree`] writes them
//! out, and [`layout`] gives their tables addresses. [`crate::graph`] defines row, term, line and tile.
//! [`transfer`] evaluates a narrow tree with a long count on the host. [`packed`] is for the device's search.

mod bag_tree;
mod layout;
mod packed;
mod schedule;
mod steps;
mod transfer;

pub(crate) use bag_tree::BagTree;
pub(crate) use layout::{Layout, memory_for_tables};
pub(crate) use packed::Packed;
pub(crate) use schedule::Schedule;
pub(crate) use transfer::Transfer;
