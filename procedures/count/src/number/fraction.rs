//! Exact weighted counts.

use std::collections::BTreeMap;
use std::fmt;

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, Zero};

use super::value::Number;
use crate::graph::ExtFloat;

/// A greatest common divisor takes quadratic time, so it is taken with parts of about this many bits.
const PART_BITS: u64 = 2048;

/// A fraction in lowest terms. It prints as `-3/8`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fraction {
    /// It has the sign.
    pub numerator: BigInt,
    /// Positive.
    pub denominator: BigInt,
}

impl Fraction {
    pub(crate) fn to_float(&self) -> ExtFloat {
        Number::from(self.numerator.clone()).to_float() / Number::from(self.denominator.clone()).to_float()
    }
}

impl fmt::Display for Fraction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.numerator, self.denominator)
    }
}

/// The product of the variables' denominators, as the exponent of each.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Denominator(BTreeMap<BigUint, u32>);

impl Denominator {
    pub fn multiply(&mut self, factor: BigUint) {
        *self.0.entry(factor).or_default() += 1;
    }

    pub fn to_float(&self) -> ExtFloat {
        let powers = self.0.iter().map(|(base, &exponent)| BigInt::from(base.pow(exponent)).into());
        powers.product::<Number>().to_float()
    }

    /// `numerator` divided by this.
    pub fn under(&self, mut numerator: BigInt) -> Fraction {
        if numerator.is_zero() {
            return Fraction { numerator, denominator: BigInt::one() };
        }
        let mut rest: Vec<Number> = Vec::new();
        for (base, &(mut exponent)) in &self.0 {
            let base = BigInt::from(base.clone());
            while exponent > 0 {
                let taken = exponent.min(PART_BITS.div_ceil(base.bits()) as u32);
                let part = base.pow(taken);
                let common = part.gcd(&(&numerator % &part));
                if common.is_one() {
                    break;
                }
                numerator /= &common;
                rest.push((part / common).into());
                exponent -= taken;
            }
            rest.push(base.pow(exponent).into());
        }
        let denominator = rest.into_iter().product::<Number>();
        Fraction { numerator, denominator: denominator.to_integer().expect("it is no float").into_owned() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fraction_comes_in_lowest_terms() {
        let mut denominator = Denominator::default();
        [10u8; 3000].into_iter().chain([6, 7]).for_each(|factor| denominator.multiply(factor.into()));
        let power = |base: u8, exponent| BigInt::from(base).pow(exponent);
        let fraction = denominator.under(-power(2, 3001) * power(5, 1700) * 9);
        assert_eq!((fraction.numerator, fraction.denominator), ((-3).into(), power(5, 1300) * 7));
    }
}
