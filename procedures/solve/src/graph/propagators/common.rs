//! Steps that several propagators take.

use crate::graph::cells::Cells;
use crate::graph::interval::Bounds;
use crate::graph::program::{Propagator, View};
use crate::graph::space::Space;

/// For a relation that is known to hold or to fail: sets its flag, if the mode asks for that, and returns
/// that the propagator is entailed.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn conclude(space: &mut Space<'_, impl Cells>, p: &Propagator, holds: bool) -> bool {
    if p.mode.binds(!holds) {
        space.assign(p.c, holds.into());
    }
    true
}

/// Keeps the absolute value within bounds.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn confine_magnitude(space: &mut Space<'_, impl Cells>, view: View, (least, most): Bounds) {
    space.confine(view, (-most, most));
    if space.min(view) > -least {
        space.at_least(view, least);
    } else if space.max(view) < least {
        space.at_most(view, -least);
    }
}

/// Whether `a == b + shift` may be possible. Bitset count only where the bounds overlap by little.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn may_meet(space: &Space<'_, impl Cells>, a: View, b: View, shift: i64) -> bool {
    let first = space.min(a).max(space.min(b) + shift);
    let last = space.max(a).min(space.max(b) + shift);
    if first > last || last - first >= 32 || !(space.has_bitset(a) || space.has_bitset(b)) {
        return first <= last;
    }
    if first == last {
        return (!space.has_bitset(a) || space.has_bit(a, first))
            && (!space.has_bitset(b) || space.has_bit(b, first - shift));
    }
    space.window(a, first) & space.window(b, first - shift) != 0
}

/// Enforces `a == b + shift`, and says whether that is entailed.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn equate(space: &mut Space<'_, impl Cells>, a: View, b: View, shift: i64) -> bool {
    let (min, max) = space.bounds(b);
    space.confine(a, (min + shift, max + shift));
    let (min, max) = space.bounds(a);
    space.confine(b, (min - shift, max - shift));
    let mut base = min;
    while base < max && space.has_bitset(a) && space.has_bitset(b) {
        let (of_a, of_b) = (space.window(a, base), space.window(b, base - shift));
        space.remove_from_window(a, base, of_a & !of_b);
        space.remove_from_window(b, base - shift, of_b & !of_a);
        base += 32;
    }
    min == max
}
