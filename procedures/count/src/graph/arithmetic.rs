//! The numbers in a table.

use bytemuck::{Pod, Zeroable};

use super::ext_float::ExtFloat;
use super::modulus::Modulus;

/// A term's weight: a float takes both words, and a residue the first.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Weight(pub [u64; 2]);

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
    fn weigh(&self, value: Self::Value, weight: Option<Weight>) -> Self::Value;

    /// Makes a sum of products fit to be stored.
    #[inline(always)]
    fn finish(&self, value: Self::Value) -> Self::Value {
        value
    }
}

/// The arithmetic of [`ExtFloat`].
#[derive(Clone, Copy, Debug)]
pub struct Floats;

impl Arithmetic for Floats {
    type Value = ExtFloat;

    #[inline(always)]
    fn of(_: Modulus) -> Self {
        Self
    }

    #[inline(always)]
    fn one(&self) -> ExtFloat {
        ExtFloat::ONE
    }

    #[inline(always)]
    fn is_zero(&self, value: ExtFloat) -> bool {
        value.is_zero()
    }

    #[inline(always)]
    fn add(&self, left: ExtFloat, right: ExtFloat) -> ExtFloat {
        left.add_unnormalized(right)
    }

    #[inline(always)]
    fn multiply(&self, left: ExtFloat, right: ExtFloat) -> ExtFloat {
        left.mul_unnormalized(right)
    }

    #[inline(always)]
    fn weigh(&self, value: ExtFloat, weight: Option<Weight>) -> ExtFloat {
        weight.map_or(value, |weight| value.mul_unnormalized(bytemuck::cast(weight)))
    }

    #[inline(always)]
    fn finish(&self, value: ExtFloat) -> ExtFloat {
        value.normalized()
    }
}

/// Arithmetic modulo one number.
#[derive(Clone, Copy, Debug)]
pub struct Residues(Modulus);

impl Arithmetic for Residues {
    type Value = u64;

    #[inline(always)]
    fn of(modulus: Modulus) -> Self {
        Self(modulus)
    }

    #[inline(always)]
    fn one(&self) -> u64 {
        self.0.one()
    }

    #[inline(always)]
    fn is_zero(&self, value: u64) -> bool {
        value == 0
    }

    #[inline(always)]
    fn add(&self, left: u64, right: u64) -> u64 {
        self.0.add(left, right)
    }

    #[inline(always)]
    fn multiply(&self, left: u64, right: u64) -> u64 {
        self.0.multiply(left, right)
    }

    #[inline(always)]
    fn weigh(&self, value: u64, weight: Option<Weight>) -> u64 {
        weight.map_or(value, |weight| self.0.multiply(value, weight.0[0]))
    }
}
