//! The one type in which the host adds and multiplies weights and counts.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, Mul, MulAssign};

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::decimal::float_from_integer;
use crate::graph::ExtFloat;

/// An integer of any size, or a float. A result is exact unless a float goes into it.
///
/// Exact weights are integers too: those of each variable are scaled by their common denominator.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Number {
    /// Most counts in a search are small, and must not cost an allocation.
    Small(i128),
    /// Beyond the range of `Small`.
    Large(Box<BigInt>),
    Float(#[serde(with = "crate::pods::one")] ExtFloat),
}

impl Number {
    pub const ZERO: Self = Self::Small(0);
    pub const ONE: Self = Self::Small(1);

    pub fn is_zero(&self) -> bool {
        match self {
            Self::Small(small) => *small == 0,
            Self::Large(_) => false,
            Self::Float(float) => float.is_zero(),
        }
    }

    pub fn is_one(&self) -> bool {
        matches!(self, Self::Small(1))
    }

    pub fn is_negative(&self) -> bool {
        self.to_float().mantissa() < 0.0
    }

    /// The bytes that it holds on the heap.
    pub fn heap_bytes(&self) -> usize {
        if let Self::Large(large) = self { size_of::<BigInt>() + large.bits() as usize / 8 } else { 0 }
    }

    /// The nearest float.
    pub fn to_float(&self) -> ExtFloat {
        match self {
            // Converting 128 bits is a library call, and 64 an instruction.
            Self::Small(small) => {
                ExtFloat::new(i64::try_from(*small).map_or_else(|_| *small as f64, |word| word as f64), 0)
            }
            Self::Large(large) => {
                let sign = if large.is_negative() { -1.0 } else { 1.0 };
                float_from_integer(large.magnitude()) * ExtFloat::new(sign, 0)
            }
            Self::Float(float) => *float,
        }
    }

    /// `None` for a float.
    pub fn to_integer(&self) -> Option<Cow<'_, BigInt>> {
        match self {
            Self::Small(small) => Some(Cow::Owned((*small).into())),
            Self::Large(large) => Some(Cow::Borrowed(large)),
            Self::Float(_) => None,
        }
    }

    /// An integer's least residue that is not negative.
    pub fn modulo(&self, modulus: u64) -> u64 {
        let remainder = match self {
            Self::Small(small) => *small,
            Self::Large(large) => (&**large % modulus).to_i128().expect("it is less than the modulus"),
            Self::Float(_) => unreachable!("an exact count has integer weights"),
        };
        remainder.rem_euclid(modulus.into()) as u64
    }

    #[inline]
    fn combine(
        &self,
        other: &Self,
        small: impl FnOnce(i128, i128) -> Option<i128>,
        large: impl FnOnce(&BigInt, &BigInt) -> BigInt,
        float: impl FnOnce(ExtFloat, ExtFloat) -> ExtFloat,
    ) -> Self {
        match (self, other) {
            (Self::Small(left), Self::Small(right)) if let Some(result) = small(*left, *right) => {
                Self::Small(result)
            }
            (Self::Float(_), _) | (_, Self::Float(_)) => {
                Self::Float(float(self.to_float(), other.to_float()))
            }
            _ => {
                let [left, right] = [self, other].map(|number| number.to_integer().expect("it is no float"));
                large(&left, &right).into()
            }
        }
    }
}

impl From<BigInt> for Number {
    fn from(integer: BigInt) -> Self {
        integer.to_i128().map_or_else(|| Self::Large(Box::new(integer)), Self::Small)
    }
}

impl Add for &Number {
    type Output = Number;

    #[inline]
    fn add(self, other: Self) -> Number {
        self.combine(other, i128::checked_add, |left, right| left + right, ExtFloat::add)
    }
}

impl Mul for &Number {
    type Output = Number;

    #[inline]
    fn mul(self, other: Self) -> Number {
        self.combine(other, i128::checked_mul, |left, right| left * right, ExtFloat::mul)
    }
}

impl AddAssign<&Self> for Number {
    #[inline]
    fn add_assign(&mut self, other: &Self) {
        *self = &*self + other;
    }
}

impl MulAssign<&Self> for Number {
    #[inline]
    fn mul_assign(&mut self, other: &Self) {
        if !other.is_one() {
            *self = &*self * other;
        }
    }
}

impl Sum for Number {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, |sum, term| &sum + &term)
    }
}

/// Multiplies in pairs, since one growing integer times many small ones takes quadratic time.
impl Product for Number {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        let mut factors: VecDeque<Self> = factors.filter(|factor| !factor.is_one()).collect();
        loop {
            let Some(first) = factors.pop_front() else { return Self::ONE };
            let Some(second) = factors.pop_front() else { return first };
            factors.push_back(&first * &second);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_pass_between_small_and_large() {
        let beyond = &Number::Small(i128::MAX) + &Number::ONE;
        assert_eq!(beyond, Number::from(BigInt::from(1) << 127));
        assert_eq!(&beyond + &Number::Small(-1), Number::Small(i128::MAX));
        let negative = &beyond * &Number::Small(-4);
        assert_eq!((negative.to_float(), negative.modulo(7)), (ExtFloat::new(-1.0, 129), 6));
    }
}
