//! The rule by which a variable is chosen to be cut: that with the largest share of the equations' variation,
//! which is called the relative smear sum.

use crate::geometry::Tolerance;
use crate::interval::Interval;

/// A side within the tolerance is cut only if it has at least this share. Otherwise the other sides, which stay as
/// they are, would keep both halves from being decided.
pub(crate) const DECISIVE_SHARE: f64 = 0.25;
/// The score of such a side, which is below that of any other.
const LAST_RESORT: f64 = f64::MIN_POSITIVE;

/// About how much an equation can change from the middle of a side to its end, given the size of its derivative.
#[inline(always)]
pub(crate) fn smear(slope: f64, side: Interval) -> f64 {
    (slope.min(f64::MAX) * side.radius()).min(1e300)
}

/// Adds up one variable's shares of the equations' variation.
#[derive(Default)]
pub(crate) struct Smears {
    share: f64,
    is_visible: bool,
}

impl Smears {
    /// `variation` is the sum of an equation's smears, and its `residual` is known to within an `error`.
    #[inline(always)]
    pub(crate) fn add(&mut self, smear: f64, variation: f64, (residual, error): (f64, f64)) {
        if smear > 0.0 {
            self.share += smear / variation;
            self.is_visible |= smear > error || residual.abs() > 2.0 * error;
        }
    }

    /// Zero if rounding errors hide whatever the variable does, as they do around a multiple root.
    #[inline(always)]
    pub(crate) fn share(self) -> f64 {
        if self.is_visible { self.share.max(1e-200) } else { 0.0 }
    }
}

/// How much a cut of `side` promises, if rounding errors could move a root by `rounding_error` along it. It is zero
/// if a cut could tell nothing.
#[inline(always)]
pub(crate) fn score(side: Interval, share: f64, rounding_error: f64, tolerance: Tolerance) -> f64 {
    if Tolerance::NEAR_SINGULAR.admits(side) && rounding_error >= side.radius() {
        0.0
    } else if !tolerance.admits(side) {
        share
    } else if share >= DECISIVE_SHARE && !tolerance.resolves(side) {
        LAST_RESORT * (1.0 + share)
    } else {
        0.0
    }
}
