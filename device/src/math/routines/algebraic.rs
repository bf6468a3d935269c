//! Roots, integer powers and remainders.

use super::real::Real;
use crate::math::FastMath;

/// By squaring, in the order that a CPU takes.
#[inline]
pub fn powi<T: Real>(x: T, n: i32) -> T {
    let (mut product, mut square, bits) = (T::ONE, x, n.unsigned_abs());
    for bit in 0..u32::BITS - bits.leading_zeros() {
        product = if (bits >> bit) & 1 == 1 { product * square } else { product };
        square = square * square;
    }
    if n < 0 { T::ONE / product } else { product }
}

#[inline]
pub fn cbrt<T: Real>(x: T) -> T {
    let (significand, exponent) = x.abs().split();
    let cube = significand * T::power_of_two(exponent.rem_euclid(3));
    // Each of Newton's steps doubles the 20 good bits of the guess.
    let step = |root: T| {
        let square = root * root;
        square.fma(-root, cube).fma((T::of(3.0) * square).rough_recip(), root)
    };
    let root = step(T::of((cube.wide() as f32).fast_powf(1.0 / 3.0).into()));
    let root = if T::IS_SINGLE { root } else { step(root) } * T::power_of_two(exponent.div_euclid(3));
    if x != T::ZERO && x.abs() < T::INFINITY { root.copysign(x) } else { x }
}

#[inline]
pub fn hypot<T: Real>(x: T, y: T) -> T {
    let (large, small) = if x.abs() < y.abs() { (y.abs(), x.abs()) } else { (x.abs(), y.abs()) };
    // Scaled, the larger square neither overflows nor loses digits.
    let (most, shift) = (T::MAX_EXPONENT / 2 - T::DIGITS / 2, T::MAX_EXPONENT * 3 / 4);
    let shift = if large > T::power_of_two(most) {
        -shift
    } else if large < T::power_of_two(-most) {
        shift
    } else {
        0
    };
    let (first, second) = (large * T::power_of_two(shift), small * T::power_of_two(shift));
    let length = first.fma(first, second * second).sqrt() * T::power_of_two(-shift);
    if large == T::INFINITY || small == T::INFINITY { T::INFINITY } else { length }
}

/// The exact `x % y`, by long division. The builder calls it in place of LLVM's, which rounds the quotient.
#[inline]
pub fn remainder<T: Real>(x: T, y: T) -> T {
    let (mut rest, divisor) = (x.abs(), y.abs());
    if !(rest < T::INFINITY && divisor > T::ZERO) {
        return T::NAN;
    }
    let (significand, exponent) = divisor.split();
    while rest >= divisor {
        // A multiple of the divisor that leaves a quotient with few enough digits.
        let multiple = significand.scale(exponent.max(rest.split().1 - (T::DIGITS - 3)));
        rest = (rest / multiple).trunc().fma(-multiple, rest);
        rest = if rest < T::ZERO { rest + multiple } else { rest };
    }
    rest.copysign(x)
}

#[inline]
pub fn rem_euclid<T: Real>(x: T, y: T) -> T {
    let rest = remainder(x, y);
    if rest < T::ZERO { rest + y.abs() } else { rest }
}

#[inline]
pub fn div_euclid<T: Real>(x: T, y: T) -> T {
    let quotient = (x / y).trunc();
    if remainder(x, y) < T::ZERO { quotient - T::ONE.copysign(y) } else { quotient }
}
