//! The ends of an interval.

use core::ops::Neg;

use bytemuck::Pod;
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

/// A call takes a pair in registers. It takes an `Interval`, which is an array, by its address, and that
/// would keep the caller's intervals in local memory.
pub(crate) type Ends = (f64, f64);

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

/// A lower bound of `sign(base) * |base|^exponent`.
pub(crate) fn power_down<T: Bound>(base: T, mut exponent: u32) -> T {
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
