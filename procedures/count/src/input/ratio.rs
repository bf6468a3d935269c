//! Weights and multipliers as written: exact fractions.

use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;

use super::limits::MAX_VARIABLES;
use crate::graph::ExtFloat;
use crate::number::{Number, float_from_integer};

const MAX_WEIGHT_CHARACTERS: usize = 2000;
const MAX_MULTIPLIER_CHARACTERS: usize = 1_000_000;
const MAX_EXPONENT: u32 = 9999;
/// Enough for 2 to the power of the most variables.
const MAX_POWER_BITS: u64 = 2 * MAX_VARIABLES as u64;

pub(super) const A_WEIGHT: &str = "a weight such as 0.25, 1/4 or 2.5e-1 (2000 characters and e±9999 at most)";
pub(super) const A_MULTIPLIER: &str = "a multiplier such as 8, 2**3 or 3/4 (about a million digits at most)";

#[derive(Clone, Debug)]
pub(super) struct Ratio {
    numerator: BigInt,
    /// Positive.
    denominator: BigInt,
}

impl PartialEq for Ratio {
    fn eq(&self, other: &Self) -> bool {
        &self.numerator * &other.denominator == &other.numerator * &self.denominator
    }
}

impl Ratio {
    /// `1 / denominator`.
    pub fn unit(denominator: u8) -> Self {
        Self { numerator: 1.into(), denominator: denominator.into() }
    }

    /// The numerators of `ratios` over their least common denominator, and that.
    pub fn over_common_denominator<const N: usize>(ratios: &[Self; N]) -> ([Number; N], BigUint) {
        let reduced = |ratio: &Self| {
            &ratio.denominator / ratio.denominator.gcd(&(&ratio.numerator % &ratio.denominator))
        };
        let common = ratios.iter().map(reduced).fold(BigInt::from(1), |common, next| common.lcm(&next));
        let numerators =
            ratios.each_ref().map(|ratio| (&ratio.numerator * &common / &ratio.denominator).into());
        (numerators, common.into_parts().1)
    }

    pub fn weight(text: &str) -> Option<Self> {
        Self::fraction(text, MAX_WEIGHT_CHARACTERS)
    }

    /// Like a weight, but it may be longer, or a power.
    pub fn multiplier(text: &str) -> Option<Self> {
        let Some((base, exponent)) = text.split_once("**") else {
            return Self::fraction(text, MAX_MULTIPLIER_CHARACTERS);
        };
        let (base, exponent) = (BigInt::from(base.parse::<u64>().ok()?), exponent.parse::<u32>().ok()?);
        (base.bits() * u64::from(exponent) <= MAX_POWER_BITS)
            .then(|| Self { numerator: base.pow(exponent), denominator: 1.into() })
    }

    pub fn sign(&self) -> Sign {
        self.numerator.sign()
    }

    pub fn is_minus_one(&self) -> bool {
        -&self.numerator == self.denominator
    }

    /// `1 - self`.
    pub fn complement(&self) -> Self {
        Self { numerator: &self.denominator - &self.numerator, denominator: self.denominator.clone() }
    }

    pub fn to_float(&self) -> ExtFloat {
        let sign = ExtFloat::new(if self.sign() == Sign::Minus { -1.0 } else { 1.0 }, 0);
        sign * float_from_integer(self.numerator.magnitude())
            / float_from_integer(self.denominator.magnitude())
    }

    /// The value, if it is whole and not negative.
    pub fn to_natural(&self) -> Option<BigUint> {
        let quotient = &self.numerator / &self.denominator;
        quotient.to_biguint().filter(|_| &quotient * &self.denominator == self.numerator)
    }

    fn fraction(text: &str, most_characters: usize) -> Option<Self> {
        if text.len() > most_characters {
            return None;
        }
        let Some((above, below)) = text.split_once('/') else { return Self::decimal(text) };
        let above = Self::decimal(above)?;
        let below = Self::decimal(below).filter(|below| below.sign() == Sign::Plus)?;
        Some(Self {
            numerator: above.numerator * below.denominator,
            denominator: above.denominator * below.numerator,
        })
    }

    fn decimal(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let exponent = exponent.parse::<i32>().ok().filter(|power| power.unsigned_abs() <= MAX_EXPONENT)?;
        let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = format!("{whole}{fraction}");
        if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let sign = if mantissa.starts_with('-') { Sign::Minus } else { Sign::Plus };
        let digits = BigInt::from_biguint(sign, digits.parse().ok()?);
        let exponent = exponent - fraction.len() as i32;
        let power = |exponent: i32| BigInt::from(10).pow(exponent.max(0).unsigned_abs());
        Some(Self { numerator: digits * power(exponent), denominator: power(-exponent) })
    }
}
