//! Comparisons of two views: `a + b` with a constant.

use super::common::{conclude, equate, may_meet};
use crate::graph::cells::Cells;
use crate::graph::program::Propagator;
use crate::graph::space::Space;

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn at_most(space: &mut Space<'_, impl Cells>, p: &Propagator) -> bool {
    let ((a_min, a_max), (b_min, b_max)) = (space.bounds(p.a), space.bounds(p.b));
    if a_max + b_max <= p.constant || a_min + b_min > p.constant {
        return conclude(space, p, a_max + b_max <= p.constant);
    }
    match space.truth(p.c) {
        Some(flag) if !p.mode.binds(flag) => return true,
        Some(true) => {
            space.at_most(p.a, p.constant - b_min);
            space.at_most(p.b, p.constant - a_min);
        }
        Some(false) => {
            space.at_least(p.a, p.constant + 1 - b_max);
            space.at_least(p.b, p.constant + 1 - a_max);
        }
        None => return false,
    }
    a_min == a_max || b_min == b_max
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn equal(space: &mut Space<'_, impl Cells>, p: &Propagator) -> bool {
    let ((a_min, a_max), (b_min, b_max)) = (space.bounds(p.a), space.bounds(p.b));
    match space.truth(p.c) {
        Some(flag) if !p.mode.binds(flag) => true,
        Some(true) => equate(space, p.a, -p.b, p.constant),
        Some(false) if a_min != a_max && b_min != b_max => false,
        Some(false) => {
            let (other, taken) = if b_min == b_max { (p.a, b_min) } else { (p.b, a_min) };
            space.remove(other, p.constant - taken)
        }
        None if a_min == a_max && b_min == b_max => conclude(space, p, a_min + b_min == p.constant),
        None => !may_meet(space, p.a, -p.b, p.constant) && conclude(space, p, false),
    }
}
