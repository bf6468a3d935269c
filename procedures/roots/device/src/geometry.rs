//! Tolerances, cutting and widening the sides of a box, and the values of a swept parameter.

use bytemuck::{Pod, Zeroable};

use crate::interval::Interval;

/// Where a side is cut. Roots are often round numbers, and one on a cut is found from both sides.
const CUT: f64 = 0.484_131_7;
/// Nothing narrower is cut. It leaves room for rounding errors above the numbers that underflow.
const SMALLEST_SCALE: f64 = 1e-280;
/// A side whose ends differ in size by more than this is cut by orders of magnitude.
const MANY_SCALES: f64 = 1e3;

/// The width to which roots are narrowed. It is relative to the larger of 1 and the coordinate's size. A box that
/// is not decided may be cut further, until it is as narrow relative to the coordinate's size alone.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Pod, Zeroable)]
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

    /// Whether `side` is too narrow to be cut, however small its members are.
    #[inline]
    pub(crate) fn resolves(self, side: Interval) -> bool {
        side.high() - side.low() <= (self.0 * side.mignitude()).max(SMALLEST_SCALE)
    }

    /// The width of the boxes near `x` below which it would take too many to get anywhere: some millions for each
    /// power of two, or a thousand where they would be within the tolerance.
    #[inline]
    pub(crate) fn affordable_width(self, x: f64) -> f64 {
        (x.abs() / 4e6).max(self.0.min(x.abs() / 1e3))
    }

    /// How many cuts of sides that it admits may lead to one box, for each variable. They go as far again below the
    /// tolerance as that is below 1, and as far once more.
    #[inline]
    pub(crate) fn fine_cuts(self) -> u32 {
        2 * (1023 - (self.0.to_bits() >> 52) as u32)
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

/// Cuts an interval near zero halfway between the orders of magnitude in it, if there are many.
#[inline]
pub(crate) fn bisect_scales(side: Interval) -> [Interval; 2] {
    let (least, most) = (side.mignitude().max(SMALLEST_SCALE), side.magnitude());
    if most < MANY_SCALES * least {
        return bisect(side);
    }
    let size = f64::from_bits(least.to_bits().midpoint(most.to_bits()));
    let cut = if side.high() == most { size } else { -size };
    [Interval::new(side.low(), cut), Interval::new(cut, side.high())]
}

/// The point that has a `share` of a bounded side below it. In a side that runs from small numbers to very large
/// ones, each order of magnitude above 1 counts the same: equations behave alike in all of them.
#[inline]
pub(crate) fn point_along(side: Interval, share: f64) -> f64 {
    let between = |low: f64, high: f64| low * (1.0 - share) + high * share;
    if share == 0.0 || share == 1.0 || side.magnitude() <= MANY_SCALES * side.mignitude().max(1.0) {
        return between(side.low(), side.high()).max(side.low()).min(side.high());
    }
    // A float's bits are close to its logarithm.
    const ONE: u64 = 1.0_f64.to_bits();
    let scale = |x: f64| (((1.0 + x.abs()).to_bits() - ONE) as f64).copysign(x);
    let scale = between(scale(side.low()), scale(side.high()));
    (f64::from_bits(scale.abs() as u64 + ONE) - 1.0).copysign(scale).max(side.low()).min(side.high())
}

/// Cuts a bounded side a little off the middle of [`point_along`].
#[inline]
pub(crate) fn bisect_along(side: Interval) -> [Interval; 2] {
    let cut = point_along(side, CUT);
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
