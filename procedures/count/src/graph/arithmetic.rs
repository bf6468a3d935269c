//! The numbers in a table.

use bytemuck::Pod;

use super::{Modulus, Wide};

/// How a pass adds and multiplies.
pub trait Arithmetic: Copy + 'static {
    /// One entry. Its zero is all zero bytes.
    type Value: Pod;

    /// The arithmetic of a pass with this modulus.
    fn of(modulus: Modulus) -> Self;
    fn one(&self) -> Self::Value;
    fn is_zero(&self, value: Self::Value) -> bool;
    fn add(&self, left: Self::Value, right: Self::Value) -> Self::Value;
    fn multiply(&self, left: Self::Value, right: Self::Value) -> Self::Value;
    /// Applies a term's weight, if it has one.
    fn weigh(&self, value: Self::Value, weight: Option<Wide>) -> Self::Value;

    /// Makes a sum of products fit to be stored.
    #[inline(always)]
    fn finish(&self, value: Self::Value) -> Self::Value {
        value
    }
}

/// The arithmetic of [`Wide`] floats.
#[derive(Clone, Copy, Debug)]
pub struct Floats;

impl Arithmetic for Floats {
    type Value = Wide;

    #[inline(always)]
    fn of(_: Modulus) -> Self {
        Self
    }

    #[inline(always)]
    fn one(&self) -> Wide {
        Wide::ONE
    }

    #[inline(always)]
    fn is_zero(&self, value: Wide) -> bool {
        value.is_zero()
    }

    #[inline(always)]
    fn add(&self, left: Wide, right: Wide) -> Wide {
        left.loose_add(right)
    }

    #[inline(always)]
    fn multiply(&self, left: Wide, right: Wide) -> Wide {
        left.loose_mul(right)
    }

    #[inline(always)]
    fn weigh(&self, value: Wide, weight: Option<Wide>) -> Wide {
        weight.map_or(value, |weight| value.loose_mul(weight))
    }

    #[inline(always)]
    fn finish(&self, value: Wide) -> Wide {
        value.normalized()
    }
}

impl Arithmetic for Modulus {
    type Value = u64;

    #[inline(always)]
    fn of(modulus: Modulus) -> Self {
        modulus
    }

    #[inline(always)]
    fn one(&self) -> u64 {
        self.one
    }

    #[inline(always)]
    fn is_zero(&self, value: u64) -> bool {
        value == 0
    }

    #[inline(always)]
    fn add(&self, left: u64, right: u64) -> u64 {
        self.wrap(left + right)
    }

    #[inline(always)]
    fn multiply(&self, left: u64, right: u64) -> u64 {
        self.reduce(u128::from(left) * u128::from(right))
    }

    /// Weighted counts have no passes in residues.
    #[inline(always)]
    fn weigh(&self, value: u64, _: Option<Wide>) -> u64 {
        value
    }
}
