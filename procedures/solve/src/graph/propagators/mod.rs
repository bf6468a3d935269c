//! The propagators, in a module for each constraint. Each narrows domains, and returns whether its
//! constraint is now entailed: true for all values that are left.
//!
//! Those that take [`Lanes`] run on one lane or on a group alike. All lanes must make the same collective
//! calls, so a condition around such a call may depend only on the result of an earlier one, or on cells
//! that were read before any lane wrote.
//!
//! None has to reach its own fixpoint, but each must fail on a full assignment that breaks its
//! constraint, unless it is [optional](Propagator::is_optional).

mod all_different;
mod bin_packing;
mod boolean;
mod circuit;
mod common;
mod cumulative;
mod disjunctive;
mod divide;
mod element;
mod hall;
mod index;
mod linear;
mod maximum;
mod member;
mod pair;
mod polynomial;
mod power;
mod remainder;
mod table;
mod times;

use super::cells::Cells;
use super::lanes::{Lanes, SingleLane};
use super::program::{Kind, Propagator};
use super::space::Space;

/// Runs a narrow propagator on this lane.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn run_narrow(space: &mut Space<'_, impl Cells>, p: &Propagator) -> bool {
    let has_all = !space.program().is_basic;
    match p.kind {
        Kind::PAIR_AT_MOST => pair::at_most(space, p),
        Kind::PAIR_EQUAL => pair::equal(space, p),
        Kind::TIMES => times::propagate(space, p),
        Kind::MEMBER if has_all => member::propagate(space, p),
        Kind::DIVIDE if has_all => divide::propagate(space, p),
        Kind::REMAINDER if has_all => remainder::propagate(space, p),
        Kind::POWER if has_all => power::propagate(space, p),
        _ => run_on_list(space, &mut SingleLane, p),
    }
}

/// Runs a wide propagator on the group. The globals are always wide, so they may use the node's workspace.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn run_wide(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let has_all = !space.program().is_basic;
    match p.kind {
        Kind::BIN_PACKING if has_all => bin_packing::propagate(space, lanes, p),
        Kind::CIRCUIT if has_all => circuit::propagate(space, lanes, p),
        Kind::CUMULATIVE if has_all => cumulative::propagate(space, lanes, p),
        Kind::DISJUNCTIVE if has_all => disjunctive::propagate(space, lanes, p),
        _ => run_on_list(space, lanes, p),
    }
}

/// The kinds that are narrow or wide by the length of their list.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn run_on_list(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let has_all = !space.program().is_basic;
    match p.kind {
        Kind::SUM_AT_MOST | Kind::SUM_EQUAL => linear::propagate(space, lanes, p),
        Kind::CLAUSE => boolean::clause(space, lanes, p),
        Kind::MAXIMUM => maximum::propagate(space, lanes, p),
        Kind::ELEMENT => element::propagate(space, lanes, p),
        Kind::PARITY if has_all => boolean::parity(space, lanes, p),
        Kind::INDEX if has_all => index::propagate(space, lanes, p),
        Kind::ALL_DIFFERENT if has_all => all_different::propagate(space, lanes, p),
        Kind::HALL if has_all => hall::propagate(space, lanes, p),
        Kind::TABLE if has_all => table::propagate(space, lanes, p),
        Kind::POLYNOMIAL_AT_MOST | Kind::POLYNOMIAL_EQUAL if has_all => {
            polynomial::propagate(space, lanes, p)
        }
        _ => unreachable!(),
    }
}
