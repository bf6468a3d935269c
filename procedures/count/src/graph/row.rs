//! Introduce, check, join and forget, fused for one row.

use super::{Bag, MAX_INPUTS, Modulus, Part, Wide};

/// The numbers in a table.
pub trait Arithmetic {
    /// One entry. Its zero is all zero bytes.
    type Value: bytemuck::Pod;

    /// The value of an empty product.
    fn one(&self) -> Self::Value;
    /// Whether `value` is zero.
    fn is_zero(&self, value: Self::Value) -> bool;
    /// The sum.
    fn add(&self, left: Self::Value, right: Self::Value) -> Self::Value;
    /// The product.
    fn multiply(&self, left: Self::Value, right: Self::Value) -> Self::Value;
}

/// Where a row reads from.
pub trait Operands<Value> {
    /// An entry of the plan's array of terms.
    fn term(&self, index: u32) -> Part;
    /// That term's weight, or `None` in a pass without weights.
    fn weight(&self, index: u32) -> Option<Value>;
    /// A row of the table of the bag's `input`th input.
    fn entry(&self, input: usize, row: u32) -> Value;
}

impl Bag {
    /// The value of the row that [`Bag::locate`] found over all its digits.
    #[inline]
    pub fn evaluate<A: Arithmetic>(
        &self,
        row: Part,
        numbers: &A,
        from: &impl Operands<A::Value>,
    ) -> A::Value {
        let mut sum = bytemuck::Zeroable::zeroed();
        for index in self.first_term..self.first_term + self.term_count {
            let Part { offsets, open } = row.and(from.term(index));
            if open != 0 {
                continue;
            }
            let mut product = if self.input_count == 0 { numbers.one() } else { from.entry(0, offsets[0]) };
            // A constant bound lets the loop unroll, which keeps `offsets` out of local memory.
            for (input, &offset) in offsets.iter().enumerate().take(MAX_INPUTS).skip(1) {
                if input < self.input_count as usize {
                    product = numbers.multiply(product, from.entry(input, offset));
                }
            }
            if self.projects == 0 {
                let weighted = from.weight(index).map_or(product, |weight| numbers.multiply(product, weight));
                sum = numbers.add(sum, weighted);
            } else if !numbers.is_zero(product) {
                return numbers.one();
            }
        }
        sum
    }
}

/// The arithmetic of [`Wide`] floats.
#[derive(Clone, Copy, Debug)]
pub struct Floats;

impl Arithmetic for Floats {
    type Value = Wide;

    #[inline]
    fn one(&self) -> Wide {
        Wide::ONE
    }

    #[inline]
    fn is_zero(&self, value: Wide) -> bool {
        value.is_zero()
    }

    #[inline]
    fn add(&self, left: Wide, right: Wide) -> Wide {
        left + right
    }

    #[inline]
    fn multiply(&self, left: Wide, right: Wide) -> Wide {
        left * right
    }
}

impl Arithmetic for Modulus {
    type Value = u64;

    #[inline]
    fn one(&self) -> u64 {
        self.one
    }

    #[inline]
    fn is_zero(&self, value: u64) -> bool {
        value == 0
    }

    #[inline]
    fn add(&self, left: u64, right: u64) -> u64 {
        self.wrap(left + right)
    }

    #[inline]
    fn multiply(&self, left: u64, right: u64) -> u64 {
        self.reduce(u128::from(left) * u128::from(right))
    }
}
