//! The operations of an expression: their values, their derivatives, and their projections.
//!
//! A projection runs an operation backwards: it trims an operand to what can give a result in `z`.

use crate::decoration::Decorated;
use crate::hyperbolic::asinh;
use crate::interval::Interval;
use crate::piecewise::{angle, floor, sign};
use crate::power::{power, project_base};
use crate::projection::{periodic, root};

/// An operand of an operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operand {
    X,
    Y,
}

/// An operation on `x`, or on `x` and `y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(hidden)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    Neg,
    Powi(u32),
    Sqrt,
    Exp,
    Ln,
    Sin,
    Cos,
    Tan,
    Atan,
    Abs,
    /// Trims `x` to whole ends. Its true value is known to be whole, and depends on no variable.
    Whole,
    Asin,
    Asinh,
    Sign,
    Floor,
    Max,
    /// The angle of the point whose ordinate is `x` and whose abscissa is `y`.
    Atan2,
}

impl Operation {
    #[inline(always)]
    #[doc(hidden)]
    pub fn apply(self, x: Interval, y: Interval) -> Decorated {
        Decorated::smooth(match self {
            Self::Add => x + y,
            Self::Sub => x - y,
            Self::Mul => x * y,
            Self::Neg => -x,
            Self::Powi(exponent) => x.powi(exponent),
            Self::Exp => x.exp(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Atan => x.atan(),
            Self::Abs => x.abs(),
            Self::Asinh => asinh(x),
            Self::Max => Interval::new(x.low().max(y.low()), x.high().max(y.high())),
            Self::Sign => return sign(x),
            Self::Floor => return floor(x),
            Self::Atan2 => return angle(x, y),
            Self::Asin => return Decorated::of(x.asin(), x.magnitude() <= 1.0, x.magnitude() < 1.0),
            Self::Div => return Decorated::of(x.checked_div(y), false, !y.contains(0.0)),
            Self::Pow => return power(x, y),
            Self::Whole => return Decorated::of(x.whole_members(), true, true),
            Self::Sqrt => return Decorated::of(x.sqrt(), x.low() >= 0.0, x.low() > 0.0),
            Self::Ln => return Decorated::of(x.ln(), false, x.low() > 0.0),
            Self::Tan => {
                let range = x.tan();
                return Decorated::of(Some(range), false, range.is_bounded());
            }
        })
    }

    /// `seed` times the derivative by `x`, where the operation's value is `z`. It means nothing unless
    /// the operation is smooth.
    #[inline(always)]
    pub(crate) fn chain_x(self, seed: Interval, x: Interval, y: Interval, z: Interval) -> Interval {
        let factor = match self {
            Self::Add | Self::Sub => return seed,
            Self::Neg => return -seed,
            Self::Div => return over(seed, y),
            Self::Ln => return over(seed, x),
            Self::Sqrt => return over(seed, z + z),
            Self::Atan => return over(seed, Interval::ONE + x.square()),
            Self::Asin => return over(seed, root_of((Interval::ONE - x) * (Interval::ONE + x))),
            Self::Asinh => return over(seed, root_of(Interval::ONE + x.square())),
            Self::Atan2 => over(y, x.square() + y.square()),
            Self::Max => share_in_maximum(x, y),
            Self::Mul => y,
            Self::Pow => y * power(x, y - Interval::ONE).range,
            Self::Powi(0) | Self::Whole | Self::Sign | Self::Floor => Interval::ZERO,
            Self::Powi(2) => x + x,
            Self::Powi(exponent) => Interval::point(exponent.into()) * x.powi(exponent - 1),
            Self::Exp => z,
            Self::Sin => x.cos(),
            Self::Cos => -x.sin(),
            Self::Tan => Interval::ONE + z.square(),
            Self::Abs => {
                Interval::new(if x.low() > 0.0 { 1.0 } else { -1.0 }, if x.high() < 0.0 { -1.0 } else { 1.0 })
            }
        };
        seed * factor
    }

    /// As [`Self::chain_x`], by `y`.
    #[inline(always)]
    pub(crate) fn chain_y(self, seed: Interval, x: Interval, y: Interval, z: Interval) -> Interval {
        match self {
            Self::Add => seed,
            Self::Sub => -seed,
            Self::Mul => seed * x,
            Self::Div => -(seed * over(z, y)),
            Self::Pow => seed * z * x.ln().unwrap_or(Interval::entire()),
            Self::Atan2 => -(seed * over(x, x.square() + y.square())),
            Self::Max => seed * share_in_maximum(y, x),
            _ => Interval::ZERO,
        }
    }

    /// The part of `x` that can give a result in `z`, or `None` if no part can.
    #[inline(always)]
    fn project_x(self, x: Interval, y: Interval, z: Interval) -> Option<Interval> {
        match self {
            Self::Add => x.intersect(z - y),
            Self::Sub => x.intersect(z + y),
            Self::Mul => x.intersect_pieces(z.div_extended(y)),
            Self::Div => x.intersect(z * y),
            Self::Neg => x.intersect(-z),
            Self::Pow => project_base(x, y, z),
            Self::Powi(0) | Self::Whole => Some(x),
            Self::Powi(exponent) => {
                let negative = if exponent.is_multiple_of(2) { z } else { -z };
                let positive = root(z, exponent);
                let negative = if negative == z { positive } else { root(negative, exponent) };
                x.intersect_pieces([negative.map(|root| -root), positive])
            }
            Self::Sqrt => x.intersect(z.square()),
            Self::Exp => x.intersect(z.ln()?),
            Self::Ln => x.intersect(z.exp()),
            Self::Abs => x.intersect_pieces([Some(-z), Some(z)]),
            Self::Atan => x.intersect(z.tan()),
            Self::Sin => z.asin().and_then(|angle| periodic(x, 0.0, [angle, -angle])),
            Self::Cos => z.asin().and_then(|angle| periodic(x, -0.5, [angle, -angle])),
            Self::Tan => periodic(x, 0.0, [z.atan(); 2]),
            Self::Asin => x.intersect(z.sin()),
            Self::Asinh => x.intersect((z.exp() - (-z).exp()) * Interval::point(0.5)),
            Self::Atan2 => x.intersect(root_of(x.square() + y.square()) * z.sin()),
            Self::Max => project_maximum(x, y, z),
            Self::Floor => x.intersect(z.whole_members()? + Interval::new(0.0, 1.0)),
            Self::Sign => x.intersect(z.whole_members()? * Interval::NON_NEGATIVE),
        }
    }

    /// As [`Self::project_x`], for `y`.
    #[inline(always)]
    fn project_y(self, x: Interval, y: Interval, z: Interval) -> Option<Interval> {
        match self {
            Self::Add => y.intersect(z - x),
            Self::Sub => y.intersect(x - z),
            Self::Mul => y.intersect_pieces(z.div_extended(x)),
            Self::Div => y.intersect_pieces(x.div_extended(z)),
            Self::Pow if x.low() > 0.0 => y.intersect_pieces(z.ln()?.div_extended(x.ln()?)),
            Self::Atan2 => y.intersect(root_of(x.square() + y.square()) * z.cos()),
            Self::Max => project_maximum(y, x, z),
            _ => Some(y),
        }
    }

    #[inline(always)]
    pub(crate) fn chain(
        self,
        by: Operand,
        seed: Interval,
        x: Interval,
        y: Interval,
        z: Interval,
    ) -> Interval {
        if by == Operand::X { self.chain_x(seed, x, y, z) } else { self.chain_y(seed, x, y, z) }
    }

    #[inline(always)]
    pub(crate) fn project(self, onto: Operand, x: Interval, y: Interval, z: Interval) -> Option<Interval> {
        if onto == Operand::X { self.project_x(x, y, z) } else { self.project_y(x, y, z) }
    }
}

/// Encloses `(xⁿ − cⁿ) / (x − c)` for `n ≥ 2`, by Horner's rule.
#[inline]
pub(crate) fn power_slope(x: Interval, c: Interval, n: u32) -> Interval {
    let (mut slope, mut power) = (x + c, c);
    for _ in 2..n {
        power = power * c;
        slope = slope * x + power;
    }
    // Horner's rule does not know that an even power is never negative; the derivative does.
    if n == 2 { slope } else { slope.intersect(Interval::point(n.into()) * x.powi(n - 1)).unwrap_or(slope) }
}

/// The derivative of `max(x, y)` by `x`. As with `abs`, the corner has all slopes between those of its sides.
#[inline]
fn share_in_maximum(x: Interval, y: Interval) -> Interval {
    Interval::new(if x.low() > y.high() { 1.0 } else { 0.0 }, if x.high() < y.low() { 0.0 } else { 1.0 })
}

#[inline]
fn project_maximum(x: Interval, y: Interval, z: Interval) -> Option<Interval> {
    x.intersect(if y.high() < z.low() { z } else { z - Interval::NON_NEGATIVE })
}

#[inline]
fn root_of(square: Interval) -> Interval {
    square.sqrt().unwrap_or(Interval::ZERO)
}

#[inline]
fn over(dividend: Interval, divisor: Interval) -> Interval {
    if divisor.contains(0.0) { Interval::entire() } else { dividend.div_nonzero(divisor) }
}
