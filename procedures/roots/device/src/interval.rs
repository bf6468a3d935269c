//! Closed intervals, with their arithmetic and elementary functions, all rounded outward.

use core::f64::consts::PI;
use core::ops::{Add, Mul, Neg, Sub};

use bytemuck::{Pod, Zeroable};

use crate::bound::{Bound, Ends, max, min, power_down, zero_if_nan};
use crate::elementary;

/// A set of real numbers `low ≤ x ≤ high`, which may be unbounded but is never empty.
///
/// Every operation returns an interval that holds the exact result for all members of its operands.
/// One that may have no result at all returns an [`Option`].
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Interval<T = f64>([T; 2]);

impl<T: Bound> Interval<T> {
    /// Zero alone.
    pub const ZERO: Self = Self::point(T::ZERO);
    /// One alone.
    pub const ONE: Self = Self::point(T::ONE);
    /// Zero and all above it.
    pub const NON_NEGATIVE: Self = Self::new(T::ZERO, T::INFINITY);

    /// The interval between two ends. The caller sees to it that `low ≤ high`, `low < ∞` and `high > −∞`.
    #[inline(always)]
    pub const fn new(low: T, high: T) -> Self {
        Self([low, high])
    }

    /// One finite binary number. A decimal such as 0.1 is not one: see [`Interval::ratio`].
    #[inline(always)]
    pub const fn point(value: T) -> Self {
        Self([value, value])
    }

    /// Encloses `numerator / denominator`: `ratio(1.0, 10.0)` holds a tenth.
    #[inline]
    pub fn ratio(numerator: T, denominator: T) -> Self {
        Self::new(numerator.div_down(denominator), numerator.div_up(denominator))
    }

    /// All real numbers.
    #[inline(always)]
    pub fn entire() -> Self {
        Self::new(-T::INFINITY, T::INFINITY)
    }

    /// The lower end.
    #[inline(always)]
    pub const fn low(self) -> T {
        self.0[0]
    }

    /// The upper end.
    #[inline(always)]
    pub const fn high(self) -> T {
        self.0[1]
    }

    /// Whether `value` lies between the ends.
    #[inline]
    pub fn contains(self, value: T) -> bool {
        self.low() <= value && value <= self.high()
    }

    /// Whether every member is one of `outer`.
    #[inline]
    pub fn is_within(self, outer: Self) -> bool {
        outer.low() <= self.low() && self.high() <= outer.high()
    }

    /// Whether this lies in `outer` and touches neither of its ends.
    #[inline]
    pub fn is_strictly_within(self, outer: Self) -> bool {
        outer.low() < self.low() && self.high() < outer.high()
    }

    /// Whether both ends are finite.
    #[inline]
    pub fn is_bounded(self) -> bool {
        self.is_strictly_within(Self::entire())
    }

    /// The common part, if there is one.
    #[inline]
    pub fn intersect(self, other: Self) -> Option<Self> {
        let (low, high) = (max(self.low(), other.low()), min(self.high(), other.high()));
        (low <= high).then_some(Self::new(low, high))
    }

    /// The smallest interval that holds both.
    #[inline]
    pub fn hull(self, other: Self) -> Self {
        Self::new(min(self.low(), other.low()), max(self.high(), other.high()))
    }

    /// The distance between the ends, rounded up.
    #[inline]
    pub fn width(self) -> T {
        self.high().add_up(-self.low())
    }

    /// The largest absolute value of a member.
    #[inline]
    pub fn magnitude(self) -> T {
        max(-self.low(), self.high())
    }

    /// The smallest absolute value of a member.
    #[inline]
    pub fn mignitude(self) -> T {
        max(max(self.low(), -self.high()), T::ZERO)
    }

    /// The absolute values.
    #[inline]
    pub fn abs(self) -> Self {
        Self::new(self.mignitude(), self.magnitude())
    }

    /// The squares, which is tighter than `self * self`.
    #[inline]
    pub fn square(self) -> Self {
        let (least, most) = (self.mignitude(), self.magnitude());
        Self::new(least.mul_down(least), most.mul_up(most))
    }

    /// A whole power, by repeated squaring. The zeroth power is one everywhere.
    #[inline]
    pub fn powi(self, exponent: u32) -> Self {
        match exponent {
            0 => Self::ONE,
            1 => self,
            2 => self.square(),
            _ => {
                let base = if exponent.is_multiple_of(2) { self.abs() } else { self };
                Self::new(power_down(base.low(), exponent), -power_down(-base.high(), exponent))
            }
        }
    }

    /// The square roots of the members that have one.
    #[inline]
    pub fn sqrt(self) -> Option<Self> {
        let domain = self.intersect(Self::NON_NEGATIVE)?;
        Some(Self::new(domain.low().sqrt_down(), domain.high().sqrt_up()))
    }

    /// The quotients by the members of `divisor` other than zero.
    #[inline]
    pub fn checked_div(self, divisor: Self) -> Option<Self> {
        if !divisor.contains(T::ZERO) {
            Some(self.div_nonzero(divisor))
        } else if divisor == Self::ZERO {
            None
        } else if divisor.low() == T::ZERO {
            Some(self.div_from_zero(divisor.high()))
        } else if divisor.high() == T::ZERO {
            Some((-self).div_from_zero(-divisor.low()))
        } else {
            Some(if self == Self::ZERO { self } else { Self::entire() })
        }
    }

    /// The quotients by an interval that does not hold zero.
    #[inline]
    pub(crate) fn div_nonzero(self, divisor: Self) -> Self {
        let (a, b) = if divisor.low() > T::ZERO { (self, divisor) } else { (-self, -divisor) };
        Self::new(
            a.low().div_down(if a.low() >= T::ZERO { b.high() } else { b.low() }),
            a.high().div_up(if a.high() <= T::ZERO { b.high() } else { b.low() }),
        )
    }

    /// The quotients by `0 < y ≤ limit`.
    #[inline]
    fn div_from_zero(self, limit: T) -> Self {
        Self::new(
            if self.low() >= T::ZERO { self.low().div_down(limit) } else { -T::INFINITY },
            if self.high() <= T::ZERO { self.high().div_up(limit) } else { T::INFINITY },
        )
    }

    /// Extended division: every `x` with `x * y = z` for some `y` in `factor` and `z` in `self`, as up
    /// to two intervals in ascending order.
    #[inline]
    pub fn div_extended(self, factor: Self) -> [Option<Self>; 2] {
        let has_gap = factor.contains(T::ZERO);
        if has_gap && self.contains(T::ZERO) {
            return [Some(Self::entire()), None];
        }
        let is_positive = if has_gap { self.low() } else { factor.low() } > T::ZERO;
        let (z, y) = if is_positive { (self, factor) } else { (-self, -factor) };
        // Lanes that divide together share these two divisions, whichever case each is in.
        let low = z.low().div_down(if z.low() >= T::ZERO { y.high() } else { y.low() });
        let top = if has_gap { z.low() } else { z.high() };
        let high = top.div_up(if top <= T::ZERO { y.high() } else { y.low() });
        if !has_gap {
            return [Some(Self::new(low, high)), None];
        }
        [
            (y.low() < T::ZERO).then_some(Self::new(-T::INFINITY, high)),
            (y.high() > T::ZERO).then_some(Self::new(low, T::INFINITY)),
        ]
    }

    /// The hull of the parts of `pieces` that lie in this interval.
    #[inline]
    pub(crate) fn intersect_pieces(self, pieces: [Option<Self>; 2]) -> Option<Self> {
        let [first, second] = pieces;
        match (first.and_then(|piece| self.intersect(piece)), second.and_then(|piece| self.intersect(piece)))
        {
            (Some(first), Some(second)) => Some(first.hull(second)),
            (first, second) => first.or(second),
        }
    }
}

impl<T: Bound> Neg for Interval<T> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.high(), -self.low())
    }
}

impl<T: Bound> Add for Interval<T> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.low().add_down(other.low()), self.high().add_up(other.high()))
    }
}

impl<T: Bound> Sub for Interval<T> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl<T: Bound> Mul for Interval<T> {
    type Output = Self;

    /// Selects the ends by sign, so that a warp does not diverge unless both operands straddle zero.
    #[inline]
    fn mul(self, other: Self) -> Self {
        let ([a, b], [c, d]) = (self.0, other.0);
        let (for_low, for_high) = if c >= T::ZERO {
            (a, b)
        } else if d <= T::ZERO {
            (b, a)
        } else if a >= T::ZERO {
            (b, b)
        } else {
            (a, a)
        };
        let low = zero_if_nan(for_low.mul_down(if for_low >= T::ZERO { c } else { d }));
        let high = zero_if_nan(for_high.mul_up(if for_high >= T::ZERO { d } else { c }));
        if (a < T::ZERO) & (b > T::ZERO) & (c < T::ZERO) & (d > T::ZERO) {
            return Self::new(min(low, b.mul_down(c)), max(high, b.mul_up(d)));
        }
        Self::new(low, high)
    }
}

impl Interval {
    /// Encloses π.
    pub const PI: Self = Self::new(PI, PI.next_up());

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

    /// Moves each end out by a share of the radius, and by a few units in the last place.
    #[inline]
    pub fn inflate(self, share: f64) -> Self {
        let margin = share * self.radius() + 4.0 * f64::EPSILON * self.magnitude() + 1e-290;
        Self::new((self.low() - margin).max(f64::MIN), (self.high() + margin).min(f64::MAX))
    }

    /// The hull of the whole numbers in this interval, if it has any.
    #[inline]
    pub(crate) fn whole_members(self) -> Option<Self> {
        let (low, high) = (libm::ceil(self.low()), libm::floor(self.high()));
        (low <= high).then_some(Self::new(low, high))
    }

    /// The exponential.
    #[inline]
    pub fn exp(self) -> Self {
        interval(elementary::exp(ends(self)))
    }

    /// The natural logarithms of the positive members.
    #[inline]
    pub fn ln(self) -> Option<Self> {
        (self.high() > 0.0).then(|| interval(elementary::ln((self.low().max(0.0), self.high()))))
    }

    /// The real power `x^y`, which exists where `x > 0`, and where `x = 0` and `y > 0`.
    #[inline]
    pub fn pow(self, exponent: Self) -> Option<Self> {
        match self.ln() {
            Some(logarithm) => Some((logarithm * exponent).exp()),
            None => (self.high() == 0.0 && exponent.high() > 0.0).then_some(Self::ZERO),
        }
    }

    /// The sine.
    #[inline]
    pub fn sin(self) -> Self {
        interval(elementary::sin(ends(self)))
    }

    /// The cosine.
    #[inline]
    pub fn cos(self) -> Self {
        interval(elementary::cos(ends(self)))
    }

    /// The tangent. It is unbounded exactly when the interval may hold a pole.
    #[inline]
    pub fn tan(self) -> Self {
        interval(elementary::tan(ends(self)))
    }

    /// The inverse tangent.
    #[inline]
    pub fn atan(self) -> Self {
        interval(elementary::atan(ends(self)))
    }

    /// The inverse sines of the members that have one.
    #[inline]
    pub fn asin(self) -> Option<Self> {
        self.intersect(Self::new(-1.0, 1.0)).map(|domain| interval(elementary::asin(ends(domain))))
    }
}

#[inline(always)]
pub(crate) fn ends(interval: Interval) -> Ends {
    (interval.low(), interval.high())
}

#[inline(always)]
pub(crate) fn interval((low, high): Ends) -> Interval {
    Interval::new(low, high)
}
