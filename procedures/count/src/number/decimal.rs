//! Between extended floats, integers and decimal text.

use crate::graph::ExtFloat;
use num_bigint::BigUint;
use std::f64::consts::LOG10_2;

/// Cancellation of fewer digits than this leaves a weighted count good to 1e-10.
const HARMLESS_CANCELLATION: f64 = 3.0;

/// Whether a sum has lost too many digits. `magnitude` is the sum of its terms' magnitudes.
pub(crate) fn cancels(sum: ExtFloat, magnitude: ExtFloat) -> bool {
    log10(magnitude) - log10(sum) > HARMLESS_CANCELLATION
}

pub(crate) fn float_from_integer(integer: &BigUint) -> ExtFloat {
    let dropped = integer.bits().saturating_sub(64);
    let top = (integer >> dropped).iter_u64_digits().next().unwrap_or(0);
    ExtFloat::new(top as f64, dropped as i64)
}

/// Of the magnitude; minus infinity for zero.
pub(crate) fn log10(value: ExtFloat) -> f64 {
    match nearby_double(value) {
        Some(double) => double.abs().log10(),
        None => value.mantissa().abs().log10() + value.exponent() as f64 * LOG10_2,
    }
}

fn nearby_double(value: ExtFloat) -> Option<f64> {
    (value.exponent().abs() < 1000).then(|| value.mantissa() * 2f64.powi(value.exponent() as i32))
}

/// Fifteen significant digits, as in `4.70109963630050e-706`.
pub(crate) fn scientific(value: ExtFloat) -> String {
    if let Some(double) = nearby_double(value) {
        return format!("{double:.14e}");
    }
    let shift = log10(value) as i64;
    let scale = power_of_ten(shift.unsigned_abs());
    let scaled = scientific(if shift < 0 { value * scale } else { value / scale });
    let (digits, exponent) = scaled.split_once('e').expect("the format has an exponent");
    format!("{digits}e{}", shift + exponent.parse::<i64>().expect("the exponent is an integer"))
}

/// Each squaring doubles the error so far, so it works with twice the bits that the result keeps.
fn power_of_ten(exponent: u64) -> ExtFloat {
    let (mut top, mut dropped) = (BigUint::from(1u8), 0);
    for bit in (0..u64::BITS - exponent.leading_zeros()).rev() {
        top = &top * &top * if exponent >> bit & 1 == 1 { 10u8 } else { 1 };
        let excess = top.bits().saturating_sub(128);
        top >>= excess;
        dropped = 2 * dropped + excess;
    }
    float_from_integer(&top) * ExtFloat::new(1.0, dropped as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_far_outside_the_range_of_a_double() {
        let large = float_from_integer(&(BigUint::from(10u8).pow(50_000) * 123_456u32));
        assert_eq!(scientific(large), "1.23456000000000e50005");
        assert_eq!(scientific(ExtFloat::new(-2.46912, 0) / large), "-2.00000000000000e-50005");
        assert_eq!(scientific(ExtFloat::ZERO), "0.00000000000000e0");
    }
}
