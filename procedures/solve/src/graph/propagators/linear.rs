//! Linear sums, on bounds. One that could pass 62 bits is compiled as a polynomial, so none overflows.

use super::common::conclude;
use crate::graph::cells::Cells;
use crate::graph::lanes::Lanes;
use crate::graph::program::{Kind, Propagator, View};
use crate::graph::space::Space;

/// More room than any term can use.
const UNLIMITED: i64 = i64::MAX;

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let (flag, equality) = (space.truth(p.c), p.kind == Kind::SUM_EQUAL);
    match flag {
        Some(flag) if !p.mode.binds(flag) => return true,
        Some(false) if equality => return sum_differs(space, lanes, p),
        _ => {}
    }
    let (mut least, mut most, mut widest) = (0, 0, 0);
    for index in lanes.strided(p.start, p.len) {
        let (view, coefficient) = term(space, index);
        let (min, max) = space.bounds(view);
        least += coefficient * min;
        most += coefficient * max;
        widest = widest.max(coefficient * (max - min));
    }
    let (least, most) = (lanes.sum(least), lanes.sum(most));
    if least > p.constant || (equality && most < p.constant) {
        return conclude(space, p, false);
    }
    if most <= p.constant && (!equality || least == most) {
        return conclude(space, p, true);
    }
    // How far a term may rise above its least value, and fall below its greatest.
    let (rise, fall) = match flag {
        Some(true) if equality => (p.constant - least, most - p.constant),
        Some(true) => (p.constant - least, UNLIMITED),
        Some(false) => (UNLIMITED, most - p.constant - 1),
        None => return false,
    };
    if widest > rise.min(fall) {
        for index in lanes.strided(p.start, p.len) {
            let (view, coefficient) = term(space, index);
            let (min, max) = space.bounds(view);
            let width = coefficient * (max - min);
            if width > rise {
                space.at_most(view, min + steps(rise, coefficient));
            }
            if width > fall {
                space.at_least(view, max - steps(fall, coefficient));
            }
        }
    }
    false
}

/// Enforces that the sum is not the constant, which removes a value once only one term is open.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn sum_differs(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let (mut fixed, mut open, mut last_open) = (0, 0, 0);
    for index in lanes.strided(p.start, p.len) {
        let (view, coefficient) = term(space, index);
        let (min, max) = space.bounds(view);
        if min == max {
            fixed += coefficient * min;
        } else {
            (open, last_open) = (open + 1, index);
            if open > 1 {
                break;
            }
        }
    }
    let all_open = lanes.sum(open);
    if all_open > 1 {
        return false;
    }
    let rest = p.constant - lanes.sum(fixed);
    if all_open == 0 {
        return conclude(space, p, rest == 0);
    }
    open == 1
        && match term(space, last_open) {
            (view, 1) => space.remove(view, rest),
            (view, coefficient) => rest % coefficient != 0 || space.remove(view, rest / coefficient),
        }
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn term(space: &Space<'_, impl Cells>, index: u32) -> (View, i64) {
    let term = space.program().terms[index];
    (View::of(term.slot), term.coefficient.into())
}

/// `room / coefficient`. A GPU has no divide instruction, and most terms need none.
#[inline]
fn steps(room: i64, coefficient: i64) -> i64 {
    match coefficient {
        1 => room,
        _ if room < coefficient => 0,
        _ => room / coefficient,
    }
}
