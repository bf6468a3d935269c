//! Compiles a system to a [`Network`](crate::graph::network::Network), in which each subexpression occurs once.
//!
//! `terms` rewrites the expressions as sums of terms, and `sharing` finds the sums that several have in common.
//! `drafts` makes nodes of them, and `tables` lays those out for the device.

mod critical;
mod drafts;
mod ordering;
mod sharing;
mod tables;
mod terms;

pub use self::tables::Tables;

use crate::constraint::Constraint;
use crate::error::Cause;
use crate::expression::Expressions;
use crate::graph::Interval;

/// Compiles `constraints`, of which the first are an equation for each side of `region`. `parameter` holds every
/// value of a sweep.
pub(crate) fn compile(
    expressions: &mut Expressions,
    constraints: &[Constraint],
    region: &[Interval],
    parameter: Interval,
) -> Result<Tables, Cause> {
    let (mut atoms, mut rows) = terms::collect(expressions, constraints)?;
    sharing::share_sums(expressions, &mut atoms, &mut rows)?;
    Tables::new(drafts::draft(expressions, &atoms, &rows, constraints, region, parameter)?)
}
