//! Functions that jump. Over a box that may hold a jump they are [`Partial`](crate::Decoration::Partial), so that no
//! Newton step is taken across it.

use crate::decoration::Decorated;
use crate::interval::Interval;

/// −1, 0 or 1.
#[inline]
pub(crate) fn sign(x: Interval) -> Decorated {
    let at = |x: f64| f64::from(i32::from(x > 0.0) - i32::from(x < 0.0));
    steps(at(x.low()), at(x.high()))
}

#[inline]
pub(crate) fn floor(x: Interval) -> Decorated {
    steps(libm::floor(x.low()), libm::floor(x.high()))
}

/// A rising step function, from its values at the ends.
#[inline]
fn steps(first: f64, last: f64) -> Decorated {
    Decorated::of(Some(Interval::new(first, last)), false, first == last)
}

/// The angle of the point `(x, y)`, above −π and up to π. The origin has none.
#[inline(never)]
pub(crate) fn angle(y: Interval, x: Interval) -> Decorated {
    let right_angle = Interval::PI * Interval::point(0.5);
    Decorated::smooth(if x.low() > 0.0 {
        y.div_nonzero(x).atan()
    } else if !y.contains(0.0) {
        (if y.low() > 0.0 { right_angle } else { -right_angle }) - x.div_nonzero(y).atan()
    } else if x.high() < 0.0 && y.low() == 0.0 {
        Interval::PI + y.div_nonzero(x).atan()
    } else {
        let widest = if x.low() == 0.0 { right_angle } else { Interval::PI }.high();
        let range = Interval::new(if y.low() == 0.0 { 0.0 } else { -widest }, widest);
        return Decorated::of((x != Interval::ZERO || y != Interval::ZERO).then_some(range), false, false);
    })
}
