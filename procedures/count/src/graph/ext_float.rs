//! A double with an extended exponent.

use bytemuck::{Pod, Zeroable};
use core::ops::{Add, Div, Mul};

const FRACTION_BITS: u32 = 52;
const EXPONENT_FIELD: u64 = 0x7ff << FRACTION_BITS;
const BIAS: i64 = 1023;

/// `mantissa * 2^exponent`: it rounds as an `f64` does, but neither overflows nor underflows.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct ExtFloat {
    mantissa: f64,
    exponent: i64,
}

impl ExtFloat {
    /// Zero.
    pub const ZERO: Self = Self { mantissa: 0.0, exponent: 0 };
    /// One.
    pub const ONE: Self = Self { mantissa: 1.0, exponent: 0 };

    /// `value * 2^exponent`, for a `value` that is zero or a normal double.
    #[inline(always)]
    pub fn new(value: f64, exponent: i64) -> Self {
        if value == 0.0 {
            return Self::ZERO;
        }
        let bits = value.to_bits();
        Self {
            mantissa: f64::from_bits(bits & !EXPONENT_FIELD | 1f64.to_bits()),
            exponent: exponent + ((bits & EXPONENT_FIELD) >> FRACTION_BITS) as i64 - BIAS,
        }
    }

    /// Zero, or of a magnitude from 1 up to 2.
    pub fn mantissa(self) -> f64 {
        self.mantissa
    }

    /// The power of two.
    pub fn exponent(self) -> i64 {
        self.exponent
    }

    /// Whether this is zero.
    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.mantissa == 0.0
    }

    /// The magnitude.
    #[must_use]
    pub fn abs(self) -> Self {
        Self { mantissa: self.mantissa.abs(), ..self }
    }

    /// The few sums and products of one row keep the mantissa in range, so a row is normalized only once.
    #[inline(always)]
    pub(super) fn add_unnormalized(self, other: Self) -> Self {
        let other_leads = self.is_zero() | (!other.is_zero() & (other.exponent > self.exponent));
        let (large, small) = if other_leads { (other, self) } else { (self, other) };
        // Past this many places the smaller is rounded away, however far below it lies.
        let gap = ((large.exponent - small.exponent) as u64).min(128);
        let scale = f64::from_bits((BIAS as u64 - gap) << FRACTION_BITS);
        Self { mantissa: large.mantissa + small.mantissa * scale, ..large }
    }

    #[inline(always)]
    pub(super) fn mul_unnormalized(self, other: Self) -> Self {
        Self { mantissa: self.mantissa * other.mantissa, exponent: self.exponent + other.exponent }
    }

    #[inline(always)]
    pub(super) fn normalized(self) -> Self {
        Self::new(self.mantissa, self.exponent)
    }
}

impl Add for ExtFloat {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.add_unnormalized(other).normalized()
    }
}

impl Mul for ExtFloat {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.mul_unnormalized(other).normalized()
    }
}

impl Div for ExtFloat {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self::new(self.mantissa / other.mantissa, self.exponent - other.exponent)
    }
}
