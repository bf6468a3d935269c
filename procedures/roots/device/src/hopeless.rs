//! Telling by a few samples that an interval is not worth searching, so that a bad spot is given up in few pieces.
//!
//! Giving up is always sound: the interval is reported as undecided.

use crate::equations::Evaluator;
use crate::geometry::Tolerance;
use crate::interval::Interval;
use crate::number::Dual;

/// Where the samples are. They are uneven, since roots often are not.
const SHARES: [f64; 4] = [0.0, 0.381_966, 0.732_051, 1.0];
/// A derivative whose enclosure is so many times its true size is mostly overestimate.
const OVERESTIMATE: f64 = 1e3;

/// Whether rounding errors or overflow hide the function's sign at each sample of `x`; or whether, at each sample
/// in and around it, terms cancel so badly that not even the narrowest box that a search can afford is decided.
#[inline(always)]
pub(crate) fn is_hopeless(x: Interval, function: &mut impl Evaluator, tolerance: Tolerance) -> bool {
    // A few samples say little about an interval that spans many scales.
    if 8.0 * x.radius() > x.mignitude() && !tolerance.admits(x) {
        return false;
    }
    // The samples must be far apart for their widths, or all could touch one multiple root.
    let (middle, margin) = (x.midpoint(), 32.0 * tolerance.affordable_width(x.midpoint()));
    let around = x.hull(Interval::new((middle - margin).max(f64::MIN), (middle + margin).min(f64::MAX)));
    let mut evaluate = |side: Interval| {
        function.set_side(0, side);
        function.derivative()
    };
    (0..2).any(|round| {
        let zone = if round == 0 { x } else { around };
        SHARES.iter().all(|share| {
            let point = zone.low() * (1.0 - share) + zone.high() * share;
            let at = evaluate(Interval::point(point));
            let reach = 0.5 * tolerance.affordable_width(point);
            at.value.may_vanish()
                || (round == 1
                    && is_swamped(at, evaluate(Interval::new(point - reach, point + reach)), reach))
        })
    })
}

/// Whether a box is undecided only through overestimates, given the function at its middle and over it.
#[inline(always)]
fn is_swamped(at: Dual, over: Dual, radius: f64) -> bool {
    let steepest = over.slope.magnitude();
    over.value.may_vanish()
        && over.value.is_smooth()
        && over.slope.contains(0.0)
        && at.value.range.mignitude() <= steepest * radius
        && at.slope.mignitude() * OVERESTIMATE <= steepest
}
