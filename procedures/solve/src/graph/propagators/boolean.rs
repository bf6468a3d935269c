//! Clauses and parity.

use super::common::conclude;
use crate::graph::cells::Cells;
use crate::graph::lanes::Lanes;
use crate::graph::program::Propagator;
use crate::graph::space::Space;

/// Counts of true and of open Booleans share one sum: the true ones count from this bit up.
const TRUE_SHIFT: u32 = 32;

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn clause(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let flag = space.truth(p.c);
    let (true_ones, open, last_open) = count(space, lanes, p);
    if true_ones > 0 || open == 0 {
        return conclude(space, p, true_ones > 0);
    }
    match flag {
        Some(flag) if !p.mode.binds(flag) => {}
        Some(false) => {
            for index in lanes.strided(p.start, p.len) {
                space.at_most(space.view(index), 0);
            }
        }
        Some(true) if open == 1 => {
            if let Some(index) = last_open {
                space.at_least(space.view(index), 1);
            }
        }
        _ => return false,
    }
    true
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn parity(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let (true_ones, open, last_open) = count(space, lanes, p);
    let even = true_ones.is_multiple_of(2);
    match (open, last_open) {
        (0, _) => space.fail_if(even),
        (1, Some(index)) => space.assign(space.view(index), even.into()),
        _ => {}
    }
    open <= 1
}

/// How many of the list are true and how many are open, which is unfixed; and an open one, if this lane saw any.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn count(space: &Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> (u32, u32, Option<u32>) {
    let (mut counts, mut last_open) = (0, None);
    for index in lanes.strided(p.start, p.len) {
        match space.truth(space.view(index)) {
            Some(value) => counts += i64::from(value) << TRUE_SHIFT,
            None => (counts, last_open) = (counts + 1, Some(index)),
        }
    }
    let counts = lanes.sum(counts);
    ((counts >> TRUE_SHIFT) as u32, counts as u32, last_open)
}
