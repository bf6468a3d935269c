//! Intervals of integers. Their ends have 32 bits, so 64 hold every product.

/// The least and the greatest value. Empty if the first is the larger.
pub(super) type Bounds = (i64, i64);

/// The bounds that add nothing to a hull.
pub(super) const EMPTY: Bounds = (i32::MAX as i64, -(i32::MAX as i64));

/// The smallest interval around both.
#[inline]
pub(super) fn hull(a: Bounds, b: Bounds) -> Bounds {
    (a.0.min(b.0), a.1.max(b.1))
}

/// The least and the greatest absolute value.
pub(super) fn magnitude((min, max): Bounds) -> Bounds {
    (min.max(-max).max(0), max.max(-min))
}

pub(super) fn negated((min, max): Bounds) -> Bounds {
    (-max, -min)
}

/// The part above zero, if there is one.
pub(super) fn positive((min, max): Bounds) -> Option<Bounds> {
    (min.max(1) <= max).then_some((min.max(1), max))
}

pub(super) fn is_fixed((min, max): Bounds) -> bool {
    min == max
}
