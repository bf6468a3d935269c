//! Tolerances, cutting and widening the sides of a box, and the values of a swept parameter.

use bytemuck::{Pod, Zeroable};

use crate::interval::Interval;

/// Where a side is cut. Roots are often round numbers, and one on a cut is found from both sides.
const CUT: f64 = 0.484_131_7;

/// The width to which roots are narrowed, and below which a box is not split. It is relative to the
/// larger of 1 and the coordinate's size.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Tolerance(f64);

impl Tolerance {
    /// The least tolerance: a side any narrower may have no number left to be cut at.
    pub const MIN: f64 = 1e-15;
    /// Narrows a proved root until rounding stops it. Not for searching.
    #[doc(hidden)]
    pub const EXHAUSTIVE: Self = Self(0.0);
    /// A box this narrow is given up when rounding errors hide what is in it.
    pub(crate) const NEAR_SINGULAR: Self = Self(1e-4);

    /// The tolerance, if it is at least [`Tolerance::MIN`] and at most 1.
    pub fn new(width: f64) -> Option<Self> {
        (Self::MIN..=1.0).contains(&width).then_some(Self(width))
    }

    /// Whether `side` is narrow enough.
    #[inline]
    pub fn admits(self, side: Interval) -> bool {
        side.high() - side.low() <= self.0 * side.mignitude().max(1.0)
    }
}

impl Default for Tolerance {
    fn default() -> Self {
        Self(1e-12)
    }
}

/// Cuts a bounded interval a little off centre. Both parts hold the cut.
#[inline]
pub(crate) fn bisect(side: Interval) -> [Interval; 2] {
    let cut = (side.low() + 2.0 * CUT * side.radius()).min(side.high());
    [Interval::new(side.low(), cut), Interval::new(cut, side.high())]
}

/// Epsilon-inflation: the next side on which to try a proof, which needs the Newton `image` to lie inside it.
///
/// The first two `attempts` take a little more than the image. Later ones only grow, since rounding errors
/// can move the image back and forth, most of all around a coordinate of zero. A side that already holds
/// its image stays as it is, or the sides that depend on it would have to grow for ever.
#[inline]
pub(crate) fn widen_for_proof(side: Interval, image: Interval, attempts: u32) -> Interval {
    match attempts {
        0 | 1 => image.inflate(0.25),
        _ if image.is_strictly_within(side) => side,
        _ => image.hull(side).inflate(1.0),
    }
}

/// Evenly spaced values of a parameter, each enclosed.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Grid {
    start: Interval,
    spacing: Interval,
}

impl Grid {
    /// Cuts `start..end` into `steps` equal parts, at least one. The values are the parts' lower ends.
    pub fn new(start: Interval, end: Interval, steps: u32) -> Self {
        Self { start, spacing: (end - start).div_nonzero(Interval::point(steps.max(1).into())) }
    }

    /// Encloses value number `step`, counted from zero.
    #[inline]
    pub fn value(self, step: u32) -> Interval {
        self.start + self.spacing * Interval::point(step.into())
    }
}
