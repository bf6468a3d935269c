//! Weights that remember how much has cancelled in them.

use super::decimal::wide_from_integer;
use crate::graph::Wide;
use num_bigint::BigUint;
use std::ops::{Add, Mul};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Weight {
    #[serde(with = "crate::pods::one")]
    pub value: Wide,
    /// What `value` would be if no weight were negative. Rounding errors are relative to this.
    #[serde(with = "crate::pods::one")]
    pub magnitude: Wide,
}

impl Weight {
    pub const ONE: Self = Self { value: Wide::ONE, magnitude: Wide::ONE };

    pub fn new(value: Wide) -> Self {
        Self { value, magnitude: value.abs() }
    }
}

impl From<BigUint> for Weight {
    fn from(integer: BigUint) -> Self {
        Self::new(wide_from_integer(&integer))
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
