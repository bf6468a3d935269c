//! Inverses of whole powers and of periodic functions, for running an operation backwards.

use core::f64::consts::FRAC_1_PI;

use crate::interval::Interval;

/// Beyond this size a periodic function's branch is not worked out.
const LARGEST_ANGLE: f64 = 1e8;

/// The roots of the members that are not negative.
#[inline]
pub(crate) fn root(power: Interval, degree: u32) -> Option<Interval> {
    if degree == 2 { power.sqrt() } else { power.pow(Interval::ratio(1.0, degree.into())) }
}

/// Trims `x` to the branches `(k + phase) π + offsets[k mod 2]`, whose offsets lie within about ±π/2.
#[inline(never)]
pub(crate) fn periodic(x: Interval, phase: f64, offsets: [Interval; 2]) -> Option<Interval> {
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
