//! Awkward numbers, and arithmetic on them that shares no code with the intervals.
#![allow(dead_code, reason = "each test file uses a part")]

use std::cmp::Ordering;
use std::f64::consts::FRAC_PI_2;

use astro_float_num::{BigFloat, RoundingMode};
use rand::prelude::*;
use swingletree_roots::graph::Interval;

/// Bits in an inexact result. No quotient or root of `f64`s is this close to one without equalling it.
pub const BITS: usize = 256;
pub const NEAREST: RoundingMode = RoundingMode::ToEven;

/// A finite number, exactly.
pub fn big(value: impl Into<f64>) -> BigFloat {
    let value = value.into();
    if value.is_subnormal() {
        let scale = 2_f64.powi(200);
        return big(value * scale).mul_full_prec(&big(1.0 / scale));
    }
    BigFloat::from_f64(value, 64)
}

pub fn sum(a: &BigFloat, b: &BigFloat) -> BigFloat {
    a.add(b, 4480, NEAREST)
}

pub fn compare(value: impl Into<f64>, exact: &BigFloat) -> Ordering {
    let value = value.into();
    assert!(!value.is_nan() && !exact.is_nan(), "{value} against {exact}");
    if value.is_infinite() {
        return value.total_cmp(&0.0);
    }
    let difference = big(value).sub(exact, BITS, NEAREST);
    match (difference.is_zero(), difference.is_negative()) {
        (true, _) => Ordering::Equal,
        (_, true) => Ordering::Less,
        _ => Ordering::Greater,
    }
}

pub fn holds(interval: Interval, exact: &BigFloat) -> bool {
    compare(interval.low(), exact).is_le() && compare(interval.high(), exact).is_ge()
}

/// A finite number: a special one, one beside a multiple of π/2, or one of any size.
pub fn number(rng: &mut StdRng) -> f64 {
    let special =
        [0.0, 1.0, 0.5, 2.0, 3.0, 5e-324, f64::MIN_POSITIVE, f64::MAX, 1e22, 709.782712893384, 745.2];
    let size = match rng.random_range(0..8) {
        0 | 1 => *special.choose(rng).unwrap(),
        2 => f64::from_bits(rng.random_range(0..f64::INFINITY.to_bits())),
        3 => f64::from_bits(rng.random_range(0..1 << 54)),
        4 => f64::from(rng.random_range(1..40)) * FRAC_PI_2,
        5 => 10_f64.powf(rng.random_range(-20.0..20.0)),
        _ => rng.random_range(0.0..8.0),
    };
    let nudged = [size, size, size, size.next_down(), size.next_up().min(f64::MAX)];
    nudged.choose(rng).unwrap() * if rng.random() { 1.0 } else { -1.0 }
}

/// A point, a short interval, a long one or an unbounded one.
pub fn interval(rng: &mut StdRng) -> Interval {
    let start = number(rng);
    let end = match rng.random_range(0..10) {
        0 | 1 => start,
        2..=5 => start + rng.random_range(0.0..7.0),
        6 => *[f64::INFINITY, f64::NEG_INFINITY].choose(rng).unwrap(),
        7 if rng.random_ratio(1, 4) => return Interval::entire(),
        _ => number(rng),
    };
    Interval::new(start.min(end), start.max(end))
}

/// An end of the interval, a number between them, or the place of a nearby extreme or pole.
pub fn member(rng: &mut StdRng, interval: Interval) -> f64 {
    let (low, high) = (interval.low().max(f64::MIN), interval.high().min(f64::MAX));
    let share = rng.random::<f64>();
    let between = low * share + high * (1.0 - share);
    let choices = [low, high, between, (between / FRAC_PI_2).round() * FRAC_PI_2, number(rng)];
    choices.choose(rng).unwrap().clamp(low, high)
}
