//! An exact count from a floating-point estimate and a few residues.

use crate::graph::{ExtFloat, Modulus};
use num_bigint::{BigInt, BigUint};

/// Every modulus is above 2^62.
const MODULUS_BITS: u64 = 62;

/// The estimate itself, where it is exact.
///
/// It must be a sum of products of natural numbers, so that whatever contributes to it is no larger than
/// it is. Below 2^53, then, nothing was rounded.
pub(crate) fn small_integer(estimate: ExtFloat) -> Option<u64> {
    (estimate.exponent() < 53).then(|| (estimate.mantissa() * (1u64 << estimate.exponent()) as f64) as u64)
}

/// How many residues determine an integer of either sign whose magnitude is at most about `estimate`.
pub(crate) fn moduli_needed(estimate: ExtFloat) -> usize {
    // One bit for the mantissa, and one for the sign. The moduli are nearly 2^63, which covers the rounding.
    small_integer(estimate).map_or((estimate.exponent() as u64 + 2).div_ceil(MODULUS_BITS) as usize, |_| 0)
}

/// The largest odd numbers below 2^63 that are pairwise coprime. Nothing divides, so they need not be prime.
pub(crate) fn moduli(count: usize) -> Vec<Modulus> {
    let mut product = BigUint::from(1u8);
    let candidates = (0..).map(|step| (1u64 << 63) - 1 - 2 * step);
    let coprime = candidates.filter(|&candidate| {
        let is_coprime = inverse(&product, candidate).is_some();
        if is_coprime {
            product *= candidate;
        }
        is_coprime
    });
    coprime.take(count).map(Modulus::new).collect()
}

fn inverse(value: &BigUint, modulus: u64) -> Option<BigUint> {
    (value % modulus).modinv(&modulus.into())
}

/// The integer nearest to zero with these residues (Garner's form of the Chinese remainder theorem).
pub(crate) fn reconstruct(residues: impl Iterator<Item = (u64, u64)>) -> BigInt {
    let (mut value, mut product) = (BigUint::ZERO, BigUint::from(1u8));
    for (residue, modulus) in residues {
        let missing = BigUint::from(residue + modulus) - &value % modulus;
        value += &product * (missing * inverse(&product, modulus).expect("the moduli are coprime") % modulus);
        product *= modulus;
    }
    if &value * 2u8 > product { BigInt::from(value) - BigInt::from(product) } else { value.into() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::number::float_from_integer;

    #[test]
    fn powers_of_three_come_back_from_their_residues() {
        for exponent in (34..200).chain([5000]) {
            let expected = BigUint::from(3u8).pow(exponent);
            let residues = moduli(moduli_needed(float_from_integer(&expected))).into_iter().map(|modulus| {
                let three = (0..3).fold(0, |sum, _| modulus.add(sum, modulus.one()));
                let power = (0..exponent).fold(modulus.one(), |power, _| modulus.multiply(power, three));
                (modulus.residue(power), modulus.value())
            });
            assert_eq!(reconstruct(residues), expected.into());
        }
    }
}
