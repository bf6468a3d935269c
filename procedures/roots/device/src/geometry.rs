//! Measuring, cutting and widening the sides of a box.

use bytemuck::{Pod, Zeroable};

use crate::interval::Interval;

/// Where a side is cut. Roots favour round numbers, and one on a cut is found from both sides.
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

impl Interval {
    /// A member near the middle of a bounded interval.
    #[inline]
    pub fn midpoint(self) -> f64 {
        (self.low() + self.radius()).min(self.high())
    }

    /// About half the width; finite for any bounded interval.
    #[inline]
    pub fn radius(self) -> f64 {
        0.5 * self.high() - 0.5 * self.low()
    }

    /// Cuts a bounded interval a little off centre. Both parts hold the cut.
    #[inline]
    pub fn bisect(self) -> [Self; 2] {
        let cut = (self.low() + 2.0 * CUT * self.radius()).min(self.high());
        [Self::new(self.low(), cut), Self::new(cut, self.high())]
    }

    /// The next interval on which to try a proof, after `attempts` widenings and with this one's `image`.
    ///
    /// At first it follows the image. Later it only grows: rounding can toss the image from side to
    /// side, most of all around a coordinate of zero. A side that already holds its image stays as it
    /// is, or the sides that depend on it would never catch up.
    #[inline]
    pub(crate) fn widen_for_proof(self, image: Self, attempts: u32) -> Self {
        match attempts {
            0 | 1 => image.inflate(0.25),
            _ if image.is_strictly_within(self) => self,
            _ => image.hull(self).inflate(1.0),
        }
    }

    /// Moves each end out by a share of the radius, and by a few numbers more.
    #[inline]
    pub fn inflate(self, share: f64) -> Self {
        let margin = share * self.radius() + 4.0 * f64::EPSILON * self.magnitude() + 1e-290;
        Self::new((self.low() - margin).max(f64::MIN), (self.high() + margin).min(f64::MAX))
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
