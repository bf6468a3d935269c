//! A count, as an integer of 128 bits or as a float.

use bytemuck::{Pod, Zeroable, cast};

use super::super::ext_float::ExtFloat;

/// The bits of either.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Value(pub [u64; 2]);

impl Value {
    pub const ZERO: Self = Self([0; 2]);

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.0[0] | self.0[1] == 0
    }
}

/// Which of the two all values of a job are.
#[derive(Clone, Copy, PartialEq)]
pub enum Semiring {
    /// The largest stands for any that is too large.
    Integers,
    Floats,
}

impl Semiring {
    #[inline(always)]
    pub fn one(self) -> Value {
        self.natural(1)
    }

    #[inline(always)]
    pub fn natural(self, number: u32) -> Value {
        match self {
            Self::Integers => cast(u128::from(number)),
            Self::Floats => cast(ExtFloat::new(number.into(), 0)),
        }
    }

    #[inline(always)]
    pub fn power_of_two(self, exponent: u32) -> Value {
        match self {
            Self::Integers => cast(1u128.checked_shl(exponent).unwrap_or(u128::MAX)),
            Self::Floats => cast(ExtFloat::new(1.0, exponent.into())),
        }
    }

    #[inline(always)]
    pub fn add(self, one: Value, other: Value) -> Value {
        match self {
            Self::Integers => cast(u128::saturating_add(cast(one), cast(other))),
            Self::Floats => cast(cast::<_, ExtFloat>(one) + cast(other)),
        }
    }

    #[inline(always)]
    pub fn multiply(self, one: Value, other: Value) -> Value {
        match self {
            Self::Integers => {
                let (one, other): (u128, u128) = (cast(one), cast(other));
                cast(if one.leading_zeros() + other.leading_zeros() < 128 {
                    u128::MAX
                } else {
                    one.wrapping_mul(other)
                })
            }
            Self::Floats => cast(cast::<_, ExtFloat>(one) * cast(other)),
        }
    }

    #[inline(always)]
    pub fn has_overflowed(self, value: Value) -> bool {
        self == Self::Integers && cast::<_, u128>(value) == u128::MAX
    }
}
