//! Two SAT solvers. [`Oracle`] is CaDiCaL, for questions about a whole formula. [`Cdcl`] is a small one whose
//! trail its caller steers, for the millions of questions about components that a search asks.
//! [`Sliced`] only propagates, but under many assignments at once.

mod cdcl;
mod clauses;
mod learn;
mod oracle;
mod order;
mod sliced;
mod trail;

pub(crate) use cdcl::Cdcl;
pub(crate) use oracle::{Model, Oracle};
pub(crate) use sliced::{ROW_VARIABLES, Rows, Sliced};
