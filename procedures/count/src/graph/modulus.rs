//! Residues in Montgomery form, which multiply without a division.

use bytemuck::{Pod, Zeroable};

/// An odd modulus below 2^63. A table holds `x` as `x * 2^64` modulo it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Modulus {
    value: u64,
    /// `-1 / value` modulo 2^64.
    negated_inverse: u64,
    one: u64,
}

impl Modulus {
    /// Prepares `value`.
    ///
    /// # Panics
    /// Unless it is odd and below 2^63.
    pub fn new(value: u64) -> Self {
        assert!(value % 2 == 1 && value < 1 << 63);
        // An odd number is its own inverse to 3 bits, and each Newton step doubles them.
        let inverse = (0..5).fold(value, |x, _| x.wrapping_mul(2u64.wrapping_sub(value.wrapping_mul(x))));
        Self { value, negated_inverse: inverse.wrapping_neg(), one: value.wrapping_neg() % value }
    }

    /// The modulus itself.
    pub fn value(&self) -> u64 {
        self.value
    }

    /// The ordinary residue that a table's entry stands for.
    pub fn residue(&self, entry: u64) -> u64 {
        self.reduce(entry.into())
    }

    /// The entry that stands for an ordinary residue.
    pub fn entry(&self, residue: u64) -> u64 {
        ((u128::from(residue) << 64) % u128::from(self.value)) as u64
    }

    /// The entry for 1.
    #[inline(always)]
    pub fn one(&self) -> u64 {
        self.one
    }

    #[inline(always)]
    pub fn add(&self, left: u64, right: u64) -> u64 {
        self.wrap(left + right)
    }

    #[inline(always)]
    pub fn multiply(&self, left: u64, right: u64) -> u64 {
        self.reduce(u128::from(left) * u128::from(right))
    }

    /// Divides by 2^64.
    #[inline(always)]
    fn reduce(&self, product: u128) -> u64 {
        let multiple = (product as u64).wrapping_mul(self.negated_inverse);
        self.wrap(((product + u128::from(multiple) * u128::from(self.value)) >> 64) as u64)
    }

    /// Reduces a number below twice the modulus.
    #[inline(always)]
    fn wrap(&self, sum: u64) -> u64 {
        sum.min(sum.wrapping_sub(self.value))
    }
}
