//! Weights that track their magnitude too, to tell how many digits negative weights have cancelled.

use super::decimal::float_from_integer;
use crate::graph::ExtFloat;
use num_bigint::BigUint;
use std::ops::{Add, Mul};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Weight {
    #[serde(with = "crate::pods::one")]
    pub value: ExtFloat,
    /// What `value` would be if no weight were negative. Rounding errors are relative to this.
    #[serde(with = "crate::pods::one")]
    pub magnitude: ExtFloat,
}

impl Weight {
    pub const ONE: Self = Self { value: ExtFloat::ONE, magnitude: ExtFloat::ONE };

    pub fn new(value: ExtFloat) -> Self {
        Self { value, magnitude: value.abs() }
    }
}

impl From<BigUint> for Weight {
    fn from(integer: BigUint) -> Self {
        Self::new(float_from_integer(&integer))
    }
}

impl Add for Weight {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, magnitude: self.magnitude + other.magnitude }
    }
}

impl Mul for Weight {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { value: self.value * other.value, magnitude: self.magnitude * other.magnitude }
    }
}

/// What the variables that simplification removed contribute to the count.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Factor {
    /// To a weighted count.
    pub weight: Weight,
    /// To an unweighted count, as a power of two.
    pub doublings: u64,
}

impl Factor {
    pub const ONE: Self = Self { weight: Weight::ONE, doublings: 0 };
}
