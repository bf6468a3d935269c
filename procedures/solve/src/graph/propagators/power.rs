//! Powers. `0^0` is 1, and a negative exponent gives `1 / base^-exponent`, rounded toward zero.

use super::common::confine_magnitude;
use crate::graph::cells::Cells;
use crate::graph::interval::magnitude;
use crate::graph::program::Propagator;
use crate::graph::space::Space;

/// Larger than any value of a view.
const BEYOND: i64 = 1 << 31;

/// The power of a base and an exponent that are not negative, or [`BEYOND`] if that is less.
fn capped_power(base: i64, exponent: i64) -> i64 {
    (0..exponent.min(31)).fold(1, |power, _| (power * base).min(BEYOND))
}

/// The greatest base whose power is at most `value`, for a positive exponent; -1 for a negative value.
fn root(value: i64, exponent: i64) -> i64 {
    let (mut low, mut high) = (-1, if exponent == 1 { BEYOND } else { 1 << 16 });
    while high - low > 1 {
        let middle = (low + high) / 2;
        if capped_power(middle, exponent) <= value { low = middle } else { high = middle }
    }
    low
}

/// The greatest exponent that keeps the power of a base above 1 at most `value`; -1 if none does.
fn logarithm(value: i64, base: i64) -> i64 {
    let (mut exponent, mut power) = (-1, 1);
    while power <= value {
        (exponent, power) = (exponent + 1, power * base);
    }
    exponent
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, p: &Propagator) -> bool {
    let (base, exponent) = (space.bounds(p.a), space.bounds(p.b));
    let size = magnitude(base);
    if exponent.0 != exponent.1 {
        power_with_open_exponent(space, p);
        return false;
    }
    let (exponent, odd) = (exponent.0, exponent.0 & 1 == 1);
    if exponent == 0 {
        space.assign(p.c, 1);
    } else if exponent < 0 {
        space.remove(p.a, 0);
        match (size, base) {
            ((2.., _), _) => space.assign(p.c, 0),
            (_, (-1, -1)) if odd => space.assign(p.c, -1),
            (_, (-1, -1) | (1, 1)) => space.assign(p.c, 1),
            _ => space.confine(p.c, (-1, 1)),
        }
        if !space.contains(p.c, 0) {
            space.confine(p.a, (-1, 1));
        }
    } else if odd {
        for (base, result) in [(p.a, p.c), (-p.a, -p.c)] {
            let max = space.max(base);
            space.at_most(result, max.signum() * capped_power(max.abs(), exponent));
            let max = space.max(result);
            space.at_most(base, if max >= 0 { root(max, exponent) } else { -root(-max - 1, exponent) - 1 });
        }
    } else {
        space.confine(p.c, (capped_power(size.0, exponent), capped_power(size.1.max(0), exponent)));
        let (min, max) = space.bounds(p.c);
        confine_magnitude(space, p.a, (root(min - 1, exponent) + 1, root(max, exponent)));
    }
    base.0 == base.1
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn power_with_open_exponent(space: &mut Space<'_, impl Cells>, p: &Propagator) {
    let (base, exponent) = (space.bounds(p.a), space.bounds(p.b));
    let size = magnitude(base);
    let most = capped_power(size.1.max(1), exponent.1);
    let least = if size.0 > 0 && exponent.0 >= 0 { capped_power(size.0, exponent.0) } else { 0 };
    if base.0 >= 0 {
        space.at_least(p.c, 0);
    }
    confine_magnitude(space, p.c, (least, most));
    let result = magnitude(space.bounds(p.c));
    if size.0 >= 2 {
        space.at_most(p.b, logarithm(result.1, size.0));
    }
    if size.1 >= 2 && (result.0 >= 2 || (result.0 == 1 && size.0 >= 2)) {
        space.at_least(p.b, logarithm(result.0 - 1, size.1) + 1);
    }
    if exponent.0 >= 1 {
        confine_magnitude(space, p.a, (0, root(result.1, exponent.0)));
    }
}
