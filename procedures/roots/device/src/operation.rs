//! The operations of an expression: their values, where they are smooth, and their derivatives.

use crate::interval::Interval;

/// What is known of a function on the whole of a box, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decoration {
    /// It is defined nowhere in the box.
    Undefined,
    /// It may be undefined somewhere, as at a pole.
    Partial,
    /// It is defined and continuous, but may be infinitely steep, as `sqrt` is at zero.
    Continuous,
    /// The enclosure of its derivative holds every slope between two points, so a Newton step is
    /// sound. The corner of `abs` counts as smooth, with slopes from −1 to 1.
    Smooth,
}

/// The range of a function over a box, with what is known of the function there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decorated {
    /// Holds the value at every point where the function is defined.
    pub range: Interval,
    /// The worst that any operation met.
    pub decoration: Decoration,
}

impl Decorated {
    /// The range of a variable or a constant.
    #[inline(always)]
    pub const fn smooth(range: Interval) -> Self {
        Self { range, decoration: Decoration::Smooth }
    }

    #[inline(always)]
    fn of(range: Option<Interval>, is_defined: bool, is_smooth: bool) -> Self {
        match range {
            None => Self { range: Interval::entire(), decoration: Decoration::Undefined },
            Some(range) if is_smooth => Self::smooth(range),
            Some(range) if is_defined => Self { range, decoration: Decoration::Continuous },
            Some(range) => Self { range, decoration: Decoration::Partial },
        }
    }

    /// Whether the function may be zero somewhere in the box.
    #[inline]
    pub fn may_vanish(self) -> bool {
        self.decoration != Decoration::Undefined && self.range.contains(0.0)
    }

    /// Whether a Newton step is sound.
    #[inline]
    pub fn is_smooth(self) -> bool {
        self.decoration == Decoration::Smooth
    }
}

/// An operation on `x`, or on `x` and `y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
            Self::Div => return Decorated::of(x.checked_div(y), false, !y.contains(0.0)),
            Self::Pow => return Decorated::of(x.pow(y), x.low() >= 0.0 && y.low() > 0.0, x.low() > 0.0),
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
            Self::Mul => y,
            Self::Pow => y * x.pow(y - Interval::ONE).unwrap_or(Interval::entire()),
            Self::Powi(0) => Interval::ZERO,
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
            _ => Interval::ZERO,
        }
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

#[inline]
fn over(dividend: Interval, divisor: Interval) -> Interval {
    if divisor.contains(0.0) { Interval::entire() } else { dividend.div_nonzero(divisor) }
}
