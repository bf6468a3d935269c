//! Membership of a constant set.

use super::common::conclude;
use crate::graph::cells::Cells;
use crate::graph::program::Propagator;
use crate::graph::space::Space;

/// Looks at the bounds alone: a set that must hold goes into the bitset instead, if there is one.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, p: &Propagator) -> bool {
    let (min, max) = space.bounds(p.a);
    let Some(low) = range_reaching(space, p, min).filter(|&at| range(space, p, at).0 <= max) else {
        return conclude(space, p, false);
    };
    let (first, last) = range(space, p, low);
    if first <= min && max <= last {
        return conclude(space, p, true);
    }
    let Some(flag) = space.truth(p.c) else { return false };
    if !p.mode.binds(flag) {
        return true;
    }
    let high = match range_reaching(space, p, max) {
        Some(at) if range(space, p, at).0 <= max => at,
        Some(at) => at.saturating_sub(1),
        None => p.len - 1,
    };
    let (top_first, top_last) = range(space, p, high);
    if flag {
        space.confine(p.a, (first, top_last));
    } else {
        if first <= min {
            space.at_least(p.a, last + 1);
        }
        if max <= top_last {
            space.at_most(p.a, top_first - 1);
        }
    }
    false
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn range(space: &Space<'_, impl Cells>, p: &Propagator, index: u32) -> (i64, i64) {
    (space.number(p.start + 2 * index), space.number(p.start + 2 * index + 1))
}

/// The first range that ends at `value` or later.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn range_reaching(space: &Space<'_, impl Cells>, p: &Propagator, value: i64) -> Option<u32> {
    let (mut low, mut high) = (0, p.len);
    while low < high {
        let middle = (low + high) / 2;
        if range(space, p, middle).1 < value { low = middle + 1 } else { high = middle }
    }
    (low < p.len).then_some(low)
}
