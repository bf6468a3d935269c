//! Finds elimination orders whose tables are small.
//!
//! Eliminating a variable makes a table over its *separator*: the later variables that it is linked to,
//! directly or through earlier ones. With its separator, it forms a *bag* of a tree decomposition.
//!
//! An order is kept in the ranks of a formula's variables, so it survives simplification and splitting.

mod anneal;
mod at_most_one;
mod chains;
mod decomposed;
mod graph;
mod greedy;
mod guide;
mod portfolio;
mod search;
mod tree;

pub(crate) use chains::shorten_clauses;
pub(crate) use decomposed::Decomposed;
pub(crate) use guide::{depths, order_for_search};
pub(crate) use search::OrderSearch;
pub(crate) use tree::{Tree, bag_rows};
