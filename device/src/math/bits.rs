//! Operations on the bits of a word.

use core::iter::FusedIterator;
use core::num::NonZero;

use bytemuck::{Pod, Zeroable};

use super::instructions::{highest_set_bit, lowest_set_bit};
use crate::sealed::Sealed;

/// Operations on the bits of a `u32` or a `u64`. Bit 0 is the least significant.
///
/// ```
/// # use swingletree_device::math::Bits;
/// let squares = 0b10_0110_u64;
/// assert!(squares.set_bits().eq([1, 2, 5]));
/// assert!(squares.single_bits().eq([0b10, 0b100, 0b10_0000]));
/// assert_eq!(squares.nth_set_bit(2), Some(5));
/// assert_eq!(squares.bit_field(1, 3), 0b011);
/// ```
pub trait Bits: Copy + Sealed {
    /// The positions of the bits that are set, lowest first. In reverse it is a little cheaper.
    fn set_bits(self) -> SetBits<Self>;
    /// Each bit that is set, as a word of its own, lowest first. It is cheaper than finding their positions.
    fn single_bits(self) -> SingleBits<Self>;
    /// Like `checked_ilog2`, in one instruction where that takes three.
    fn highest_set_bit(self) -> Option<u32>;
    /// Like `set_bits().nth(n)`, in constant time.
    fn nth_set_bit(self, n: u32) -> Option<u32>;
    /// The upper half of the full product.
    fn mul_high(self, other: Self) -> Self;
    /// The `len` bits from `start` up. Those past the word's end are 0.
    fn bit_field(self, start: u32, len: u32) -> Self;
    /// The word with its `len` bits from `start` up replaced by the lowest bits of `value`.
    fn with_bit_field(self, start: u32, len: u32, value: Self) -> Self;
    /// Shifts the double word `self:low` left by `n`, modulo a word's bits, and gives its upper half.
    fn funnel_left(self, low: Self, n: u32) -> Self;
    /// Shifts the double word `self:low` right by `n`, modulo a word's bits, and gives its lower half.
    fn funnel_right(self, low: Self, n: u32) -> Self;
}

/// The iterator of [`Bits::set_bits`]. It is a payload, so it can be given to `Task::spawn_each`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct SetBits<T>(T);

/// The iterator of [`Bits::single_bits`]. It is a payload too.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct SingleBits<T>(T);

macro_rules! bits {
    ($word:ident, $double:ident) => {
        impl Bits for $word {
            #[inline]
            fn set_bits(self) -> SetBits<Self> {
                SetBits(self)
            }

            #[inline]
            fn single_bits(self) -> SingleBits<Self> {
                SingleBits(self)
            }

            #[inline]
            fn highest_set_bit(self) -> Option<u32> {
                let [low, high] = halves(self.into());
                let (half, start) = if high == 0 { (low, 0) } else { (high, 32) };
                Some(start + highest_set_bit(NonZero::new(half)?))
            }

            #[inline]
            fn nth_set_bit(self, n: u32) -> Option<u32> {
                let (mut word, mut rank, mut position) = (self, n, 0);
                for level in (0..Self::BITS.ilog2()).rev() {
                    let half = 1 << level;
                    let below = word.bit_field(0, half).count_ones();
                    if rank >= below {
                        (word, rank, position) = (word >> half, rank - below, position + half);
                    }
                }
                (rank == 0 && word & 1 == 1).then_some(position)
            }

            #[inline]
            fn mul_high(self, other: Self) -> Self {
                (($double::from(self) * $double::from(other)) >> Self::BITS) as Self
            }

            #[inline]
            fn bit_field(self, start: u32, len: u32) -> Self {
                self.unbounded_shr(start) & !Self::MAX.unbounded_shl(len)
            }

            #[inline]
            fn with_bit_field(self, start: u32, len: u32, value: Self) -> Self {
                let field = (!Self::MAX.unbounded_shl(len)).unbounded_shl(start);
                (self & !field) | (value.unbounded_shl(start) & field)
            }

            #[inline]
            fn funnel_left(self, low: Self, n: u32) -> Self {
                self.wrapping_shl(n) | (low >> 1).wrapping_shr(!n)
            }

            #[inline]
            fn funnel_right(self, low: Self, n: u32) -> Self {
                (self << 1).wrapping_shl(!n) | low.wrapping_shr(n)
            }
        }

        impl Iterator for SetBits<$word> {
            type Item = u32;

            #[inline]
            fn next(&mut self) -> Option<u32> {
                let [low, high] = halves(self.0.into());
                let (half, start) = if low == 0 && $word::BITS > 32 { (high, 32) } else { (low, 0) };
                let position = start + lowest_set_bit(NonZero::new(half)?);
                self.0 &= self.0.wrapping_sub(1);
                Some(position)
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                let len = self.0.count_ones() as usize;
                (len, Some(len))
            }
        }

        impl DoubleEndedIterator for SetBits<$word> {
            #[inline]
            fn next_back(&mut self) -> Option<u32> {
                let position = self.0.highest_set_bit()?;
                self.0 ^= 1 << position;
                Some(position)
            }
        }

        impl ExactSizeIterator for SetBits<$word> {}
        impl FusedIterator for SetBits<$word> {}

        impl Iterator for SingleBits<$word> {
            type Item = $word;

            #[inline]
            fn next(&mut self) -> Option<$word> {
                let (word, rest) = (self.0, self.0 & self.0.wrapping_sub(1));
                self.0 = rest;
                (word != 0).then_some(word ^ rest)
            }
        }
    };
}

bits!(u32, u64);
bits!(u64, u128);

/// A GPU searches 32 bits at a time, and slowly, so it pays to pick the half first.
#[inline]
fn halves(word: u64) -> [u32; 2] {
    [word as u32, (word >> 32) as u32]
}
