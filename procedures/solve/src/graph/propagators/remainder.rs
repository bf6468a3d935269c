//! Remainders, which have the sign of the dividend, on bounds.

use super::common::{confine_magnitude, equate};
use crate::graph::cells::Cells;
use crate::graph::interval::{is_fixed, magnitude};
use crate::graph::program::{Propagator, View};
use crate::graph::space::Space;

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, p: &Propagator) -> bool {
    space.remove(p.b, 0);
    confine_magnitude(space, p.b, (magnitude(space.bounds(p.c)).0 + 1, i32::MAX.into()));
    let (a, (least, modulus)) = (space.bounds(p.a), magnitude(space.bounds(p.b)));
    space.confine(p.c, (a.0.min(0).max(1 - modulus), a.1.max(0).min(modulus - 1)));
    if magnitude(a).1 < least {
        equate(space, p.a, p.c, 0);
        return false;
    }
    let known = least == modulus && modulus > 0;
    for (dividend, rest) in [(p.a, p.c), (-p.a, -p.c)] {
        if space.min(rest) > 0 {
            space.at_least(dividend, space.min(rest));
        }
        if known {
            step_to_remainder(space, dividend, rest, modulus);
        }
    }
    if known && a.0 / modulus == a.1 / modulus {
        return equate(space, p.a, p.c, a.0 / modulus * modulus) && is_fixed(a);
    }
    false
}

/// Moves the bounds of a dividend that is not negative to the nearest with a possible remainder.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn step_to_remainder(space: &mut Space<'_, impl Cells>, dividend: View, rest: View, modulus: i64) {
    let ((min, max), (least, most)) = (space.bounds(dividend), space.bounds(rest));
    if min >= 0 {
        let (low, high) = (min % modulus, max % modulus);
        space.at_least(dividend, min - low + least.max(0) + if low > most { modulus } else { 0 });
        space.at_most(dividend, max - high + most - if high < least { modulus } else { 0 });
    }
}
