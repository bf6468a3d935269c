//! A double with an exponent of its own.

use bytemuck::{Pod, Zeroable};
use core::ops::{Add, Div, Mul};

const FRACTION_BITS: u32 = 52;
const EXPONENT_FIELD: u64 = 0x7ff << FRACTION_BITS;
const BIAS: i64 = 1023;

/// `mantissa * 2^exponent`: it rounds as an `f64` does, but neither overflows nor underflows.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Wide {
    mantissa: f64,
    exponent: i64,
}

impl Wide {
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
}

impl Add for Wide {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let other_leads = self.is_zero() || (!other.is_zero() && other.exponent > self.exponent);
        let (large, small) = if other_leads { (other, self) } else { (self, other) };
        // Past 64 places the smaller is rounded away, however far below it lies.
        let gap = (large.exponent - small.exponent).clamp(0, 64);
        let scale = f64::from_bits(((BIAS - gap) as u64) << FRACTION_BITS);
        Self::new(large.mantissa + small.mantissa * scale, large.exponent)
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::new(self.mantissa * other.mantissa, self.exponent + other.exponent)
    }
}

impl Div for Wide {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self::new(self.mantissa / other.mantissa, self.exponent - other.exponent)
    }
}
