//! Weights as written. They stay exact until `1 - W` is taken, which would lose digits in a float.

use crate::graph::Wide;
use crate::number::wide_from_integer;
use num_bigint::{BigInt, Sign};
use std::str::FromStr;

const MAX_CHARACTERS: usize = 2000;
const MAX_EXPONENT: u32 = 9999;
pub(super) const EXPECTED: &str = "a weight such as 0.25, 1/4 or 2.5e-1 (2000 characters and e±9999 at most)";

#[derive(Clone)]
pub(super) struct Ratio {
    numerator: BigInt,
    /// Positive.
    denominator: BigInt,
}

impl Ratio {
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

    pub fn to_wide(&self) -> Wide {
        let sign = Wide::new(if self.sign() == Sign::Minus { -1.0 } else { 1.0 }, 0);
        sign * wide_from_integer(self.numerator.magnitude()) / wide_from_integer(self.denominator.magnitude())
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

impl FromStr for Ratio {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        if text.len() > MAX_CHARACTERS {
            return Err(());
        }
        let Some((above, below)) = text.split_once('/') else { return Self::decimal(text).ok_or(()) };
        let above = Self::decimal(above).ok_or(())?;
        let below = Self::decimal(below).filter(|below| below.sign() == Sign::Plus).ok_or(())?;
        Ok(Self {
            numerator: above.numerator * below.denominator,
            denominator: above.denominator * below.numerator,
        })
    }
}
