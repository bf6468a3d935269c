//! Polynomials in one variable, whose ranges and inverses are exact but for rounding.
//!
//! Term by term, `x³ − 4x² + 5x` is overestimated, and running it backwards hardly trims `x`. But between its
//! critical points it is monotonic, so the values at the ends of each such piece tell everything.

use crate::bound::Ends;
use crate::interval::{Interval, ends, interval};
use crate::lockstep::product;

/// An inverse is found to this many bits of the piece's width. Propagation repeats it if that was a gain.
const BISECTIONS: u32 = 12;

/// A polynomial, and enclosures of its critical points.
#[derive(Clone, Copy, Debug)]
pub struct Polynomial<'a> {
    coefficients: &'a [Interval],
    critical_points: &'a [Interval],
}

impl<'a> Polynomial<'a> {
    /// The `coefficients` start with that of the highest power. The `critical_points` are disjoint and ascending, and hold
    /// every zero of the derivative.
    #[inline]
    pub fn new(coefficients: &'a [Interval], critical_points: &'a [Interval]) -> Self {
        Self { coefficients, critical_points }
    }

    /// Encloses the values over `x`.
    #[inline]
    pub fn range(self, x: Interval) -> Interval {
        let at_ends = self.at(x.low()).hull(self.at(x.high()));
        let critical_points = self.critical_points.iter().filter_map(|point| point.intersect(x));
        critical_points.fold(at_ends, |range, point| range.hull(self.over(point)))
    }

    /// Encloses the derivative over `x`.
    #[inline]
    pub(super) fn derivative(self, x: Interval) -> Interval {
        let (mut slope, mut power) = (Interval::ZERO, self.coefficients.len() as f64);
        for &coefficient in &self.coefficients[..self.coefficients.len() - 1] {
            power -= 1.0;
            slope = product(slope, x) + product(coefficient, Interval::point(power));
        }
        slope
    }

    /// The hull of the part of `x` that can give a value in `z`.
    #[inline]
    pub fn project(self, mut x: Interval, z: Interval) -> Option<Interval> {
        for direction in [1.0, -1.0] {
            let end = self.first_within(x, z, direction)?;
            x = if direction > 0.0 { Interval::new(end, x.high()) } else { Interval::new(x.low(), end) };
        }
        Some(x)
    }

    /// Walks over `x`, upwards if `direction` is 1 and downwards if it is −1, for as long as no value is in `z`.
    #[inline]
    fn first_within(self, x: Interval, z: Interval, direction: f64) -> Option<f64> {
        let is_upwards = direction > 0.0;
        let oriented = |x: Interval| if is_upwards { (x.low(), x.high()) } else { (x.high(), x.low()) };
        let (mut from, last) = oriented(x);
        if !from.is_finite() {
            return Some(from);
        }
        for index in 0..=self.critical_points.len() {
            let point = self.critical_points.get(if is_upwards {
                index
            } else {
                self.critical_points.len().wrapping_sub(index + 1)
            });
            let point = match point.map(|point| point.intersect(x)) {
                Some(None) => continue,
                point => point.flatten(),
            };
            let to = point.map_or(last, |point| oriented(point).0);
            let start = self.at(from);
            if start.intersect(z).is_some() {
                return Some(from);
            }
            if start.hull(self.at(to)).intersect(z).is_some() {
                return Some(self.approach(from, to, start.high() < z.low(), z));
            }
            let point = point?;
            if self.over(point).intersect(z).is_some() {
                return Some(to);
            }
            from = oriented(point).1;
        }
        None
    }

    /// A point of a monotonic piece up to which the values stay below `z`, or above it, as they are at `from`.
    #[inline]
    fn approach(self, from: f64, to: f64, is_below: bool, z: Interval) -> f64 {
        let is_outside =
            |value: Interval| if is_below { value.high() < z.low() } else { value.low() > z.high() };
        let (mut outside, mut inside) = (from, to.clamp(f64::MIN, f64::MAX));
        for _ in 0..BISECTIONS {
            let middle = 0.5 * outside + 0.5 * inside;
            let estimate = self.coefficients.iter().fold(0.0, |sum, factor| sum * middle + factor.low());
            (outside, inside) =
                if is_outside(Interval::point(estimate)) { (middle, inside) } else { (outside, middle) };
        }
        if is_outside(self.at(outside)) { outside } else { from }
    }

    /// At an infinite end, it encloses the values beyond every `f64`.
    #[inline]
    fn at(self, x: f64) -> Interval {
        interval(horner(self.coefficients, (x.min(f64::MAX), x.max(f64::MIN))))
    }

    #[inline]
    fn over(self, x: Interval) -> Interval {
        interval(horner(self.coefficients, ends(x)))
    }
}

#[inline(never)]
fn horner(coefficients: &[Interval], x: Ends) -> Ends {
    ends(
        coefficients
            .iter()
            .copied()
            .reduce(|sum, next| product(sum, interval(x)) + next)
            .unwrap_or(Interval::ZERO),
    )
}
