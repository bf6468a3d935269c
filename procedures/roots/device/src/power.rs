//! `x^y` for any exponent. A negative base has a power exactly where the exponent is whole.
//!
//! An interval exponent may hold whole numbers without being one. The power of a negative base is then
//! [`Decoration::Partial`], so a root there is reported as undecided: it is neither proved nor lost.

use crate::decoration::{Decorated, Decoration};
use crate::interval::Interval;

/// The range of `x^y` over the points where it is defined.
#[inline(never)]
pub(crate) fn power(x: Interval, y: Interval) -> Decorated {
    let exponents = y.whole_members();
    if exponents == Some(y)
        && let Some(power) = whole_power(x, y)
    {
        return power;
    }
    let real = Decorated::of(x.pow(y), x.low() >= 0.0 && y.low() > 0.0, x.low() > 0.0);
    let (Some(exponents), Some(base)) = (exponents, x.intersect(-Interval::NON_NEGATIVE)) else {
        return real;
    };
    let whole = whole_power(base, exponents).unwrap_or_else(|| whole_powers(base, exponents));
    match (real.decoration, whole.decoration) {
        (Decoration::Continuous, _) | (_, Decoration::Undefined) => real,
        (Decoration::Undefined, _) => Decorated::of(Some(whole.range), false, false),
        _ => Decorated::of(Some(real.range.hull(whole.range)), false, false),
    }
}

/// `x^n`, if `n`, whose ends are whole, is one number that fits 32 bits.
#[inline]
fn whole_power(x: Interval, n: Interval) -> Option<Decorated> {
    if n.low() != n.high() || n.magnitude() > u32::MAX.into() {
        return None;
    }
    // The reciprocal comes first, since a power that underflows would look like a pole.
    let (base, is_smooth) = match n.low() < 0.0 {
        true => (Interval::ONE.checked_div(x), !x.contains(0.0)),
        false => (Some(x), true),
    };
    Some(Decorated::of(base.map(|base| base.powi(n.magnitude() as u32)), false, is_smooth))
}

/// `x^n` for `x ≤ 0` and any whole `n` in `exponents`, whether even or odd.
#[inline]
fn whole_powers(x: Interval, exponents: Interval) -> Decorated {
    let mut range = (-x).pow(exponents).map(|size| size.hull(-size));
    if exponents.contains(0.0) {
        range = Some(range.map_or(Interval::ONE, |range| range.hull(Interval::ONE)));
    }
    Decorated::of(range, false, false)
}

/// The part of `x` that can give `x^y` in `z`.
#[inline(never)]
pub(crate) fn project_base(x: Interval, y: Interval, z: Interval) -> Option<Interval> {
    let may_be_negative = x.low() < 0.0 && y.whole_members().is_some();
    if y.contains(0.0) {
        return Some(x);
    }
    let size = if may_be_negative { z.abs() } else { z }.pow(Interval::ONE.div_nonzero(y))?;
    x.intersect_pieces([may_be_negative.then_some(-size), Some(size)])
}
