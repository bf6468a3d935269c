//! The item of a list at a variable index. An item *supports* the values that it shares with the result.

use super::common::{equate, may_meet};
use crate::graph::cells::Cells;
use crate::graph::interval::{EMPTY, hull};
use crate::graph::lanes::Lanes;
use crate::graph::program::Propagator;
use crate::graph::space::Space;

/// The widest result from which single values are removed. Each 32 values cost a pass over the list.
const WIDEST_FILTERED: i64 = 128;

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let ((first, last), (least, most)) = (space.bounds(p.a), space.bounds(p.c));
    lanes.sync();
    let item = |space: &Space<'_, _>, position: u32| space.view_at(p.start + position - 1);
    if first >= last {
        return lanes.lane() == 0 && equate(space, item(space, first as u32), p.c, 0);
    }
    let (first, len) = (first as u32, (last - first) as u32 + 1);
    if most - least < 32 {
        return element_in_window(space, lanes, p, (first, len), least);
    }
    let (mut positions, mut values) = (EMPTY, EMPTY);
    for position in lanes.strided(first, len) {
        let at = i64::from(position);
        if space.has_bitset(p.a) && !space.has_bit(p.a, at) {
            continue;
        }
        let item = item(space, position);
        if may_meet(space, item, p.c, 0) {
            (positions, values) = (hull(positions, (at, at)), hull(values, space.bounds(item)));
        } else {
            space.remove(p.a, at);
        }
    }
    let (positions, values) = (lanes.hull(positions), lanes.hull(values));
    space.confine(p.a, positions);
    space.confine(p.c, values);
    let (mut base, most) = (least.max(values.0), most.min(values.1));
    if space.has_bitset(p.c) && (2..WIDEST_FILTERED).contains(&(most - base)) {
        while base < most {
            let mut supported = 0;
            for position in lanes.strided(first, len) {
                if space.contains(p.a, position.into()) {
                    supported |= space.window(item(space, position), base);
                }
            }
            let supported = lanes.union(supported);
            if lanes.lane() == 0 {
                space.remove_from_window(p.c, base, space.window(p.c, base) & !supported);
            }
            base += 32;
        }
    }
    values.0 == values.1 && space.has_bitset(p.a)
}

/// The usual case: one window, at `base`, holds the result, so one pass finds every support.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn element_in_window(
    space: &mut Space<'_, impl Cells>,
    lanes: &mut impl Lanes,
    p: &Propagator,
    (first, len): (u32, u32),
    base: i64,
) -> bool {
    let wanted = space.window(p.c, base);
    let (mut positions, mut supported, mut open) = (EMPTY, 0, false);
    for (start, mask) in lanes.strided_masks(first, len) {
        let (mut left, mut dead) = (space.window(p.a, start.into()) & mask, 0);
        while left != 0 {
            let bit = left.trailing_zeros();
            left &= left - 1;
            let item = space.view_at(p.start + start + bit - 1);
            let (min, max) = space.bounds(item);
            let values = space.window_within(item, (min, max), base) & wanted;
            if values == 0 {
                dead |= 1 << bit;
            } else {
                let at = i64::from((start + bit) as i32);
                (positions, supported) = (hull(positions, (at, at)), supported | values);
                open |= min != max;
            }
        }
        if space.has_bitset(p.a) {
            space.remove_from_window(p.a, start.into(), dead);
        }
    }
    let supported = lanes.union(supported);
    space.fail_if(supported == 0);
    if !space.has_bitset(p.a) {
        let positions = lanes.hull(positions);
        space.confine(p.a, positions);
    }
    if lanes.lane() == 0 && wanted & !supported != 0 {
        if space.has_bitset(p.c) {
            space.remove_from_window(p.c, base, wanted & !supported);
        } else {
            let (low, high) = (supported.trailing_zeros(), supported.leading_zeros());
            space.confine(p.c, (base + i64::from(low), base + 31 - i64::from(high)));
        }
    }
    supported.is_power_of_two() && space.has_bitset(p.a) && !lanes.any(open)
}
