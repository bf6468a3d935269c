//! Operations run backwards: which operands can give a result in `z`?

use core::f64::consts::FRAC_1_PI;

use crate::interval::Interval;
use crate::operation::Operation;
use crate::power::project_base;

/// Beyond this size a periodic function's branch is not worked out.
const LARGEST_ANGLE: f64 = 1e8;

impl Operation {
    /// The part of `x` that can give a result in `z`, or `None` if no part can.
    #[inline(always)]
    pub(crate) fn project_x(self, x: Interval, y: Interval, z: Interval) -> Option<Interval> {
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
        }
    }

    /// As [`Self::project_x`], for `y`.
    #[inline(always)]
    pub(crate) fn project_y(self, x: Interval, y: Interval, z: Interval) -> Option<Interval> {
        match self {
            Self::Add => y.intersect(z - x),
            Self::Sub => y.intersect(x - z),
            Self::Mul => y.intersect_pieces(z.div_extended(x)),
            Self::Div => y.intersect_pieces(x.div_extended(z)),
            Self::Pow if x.low() > 0.0 => y.intersect_pieces(z.ln()?.div_extended(x.ln()?)),
            _ => Some(y),
        }
    }
}

/// The roots of the members that are not negative.
#[inline]
fn root(power: Interval, degree: u32) -> Option<Interval> {
    if degree == 2 { power.sqrt() } else { power.pow(Interval::ratio(1.0, degree.into())) }
}

/// Trims `x` to the branches `(k + phase) π + offsets[k mod 2]`, whose offsets lie within about ±π/2.
#[inline(never)]
fn periodic(x: Interval, phase: f64, offsets: [Interval; 2]) -> Option<Interval> {
    let low = first_on_branch(x.low(), phase, offsets);
    let high = -first_on_branch(-x.high(), -phase, [-offsets[0], -offsets[1]]);
    (low <= high).then_some(Interval::new(low, high))
}

/// A lower bound of the first point from `start` on that lies on a branch.
fn first_on_branch(start: f64, phase: f64, offsets: [Interval; 2]) -> f64 {
    if start.abs() > LARGEST_ANGLE {
        return start;
    }
    // The 0.001 short of a half outweighs rounding, so every earlier branch ends before `start`.
    let first = libm::floor(start * FRAC_1_PI - phase + 0.499) as i32;
    for k in first..first + 3 {
        let offset = if k % 2 == 0 { offsets[0] } else { offsets[1] };
        let branch = Interval::point(f64::from(k) + phase) * Interval::PI + offset;
        if branch.high() >= start {
            return branch.low().max(start);
        }
    }
    start
}
