//! Closed intervals and their arithmetic, rounded outward.

use core::ops::{Add, Mul, Neg, Sub};

use bytemuck::{Pod, Zeroable};

use swingletree_device::rounding::DirectedRounding;

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// The type of an interval's ends: `f32` or `f64`.
pub trait Bound: DirectedRounding + PartialOrd + Neg<Output = Self> + Pod + sealed::Sealed {
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// Positive infinity.
    const INFINITY: Self;
}

impl Bound for f32 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
    const INFINITY: Self = f32::INFINITY;
}

impl Bound for f64 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
    const INFINITY: Self = f64::INFINITY;
}

/// A set of real numbers `low ≤ x ≤ high`, which may be unbounded but is never empty.
///
/// Every operation returns an interval that holds the exact result for all members of its operands.
/// One that may have no result at all returns an [`Option`].
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Interval<T = f64>([T; 2]);

#[inline(always)]
pub(crate) fn min<T: Bound>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

#[inline(always)]
pub(crate) fn max<T: Bound>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// An infinite end is not a member, so its product with zero is zero and not NaN.
#[inline(always)]
pub(crate) fn zero_if_nan<T: Bound>(product: T) -> T {
    if product.partial_cmp(&product).is_some() { product } else { T::ZERO }
}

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

/// A lower bound of `sign(base) * |base|^exponent`.
fn power_down<T: Bound>(base: T, mut exponent: u32) -> T {
    // Keeping the sign on one operand makes rounding down move every product the same way.
    let size = |value: T| max(value, -value);
    let mut result = if base < T::ZERO { -T::ONE } else { T::ONE };
    let mut power = base;
    loop {
        if exponent % 2 == 1 {
            result = result.mul_down(size(power));
        }
        exponent /= 2;
        if exponent == 0 {
            return result;
        }
        power = power.mul_down(size(power));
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

    /// Selects the ends by sign, so that lanes stay together unless both operands straddle zero.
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
