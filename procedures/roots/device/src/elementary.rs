//! The ranges of the elementary functions between two ends, which lie in their domains.
//!
//! All rest on the `libm` crate, which runs the same code on the CPU and the GPU. Its `exp`, `log`, `sin`, `cos`,
//! `tan`, `asin` and `atan` descend from fdlibm and err by less than one unit in the last place, for any argument.
//! Each end is moved outward by two floats, which covers that error even at a power of two. The signs of `sin`
//! and `cos` are therefore exact, and locate extremes and poles.
//!
//! They stay out of line: each is long, and an interpreter names it in several places.

use core::f64::consts::FRAC_PI_2;

use swingletree_device::rounding::DirectedRounding;

use crate::bound::Ends;

/// A little less than π: an interval this narrow holds at most one extreme or pole.
const UNDER_PI: f64 = 3.125;

#[inline(never)]
pub(crate) fn exp(x: Ends) -> Ends {
    clamp(increasing(x, libm::exp, (0.0, 1.0)), 0.0, f64::INFINITY)
}

#[inline(never)]
pub(crate) fn ln(x: Ends) -> Ends {
    increasing(x, libm::log, (1.0, 0.0))
}

#[inline(never)]
pub(crate) fn sin(x: Ends) -> Ends {
    sinusoid(x, |x| {
        let (sin, cos) = sincos(x);
        (if x == 0.0 { (0.0, 0.0) } else { enclose(sin) }, cos > 0.0)
    })
}

#[inline(never)]
pub(crate) fn cos(x: Ends) -> Ends {
    sinusoid(x, |x| {
        let (sin, cos) = sincos(x);
        (if x == 0.0 { (1.0, 1.0) } else { enclose(cos) }, sin < 0.0)
    })
}

#[inline(never)]
pub(crate) fn tan(x: Ends) -> Ends {
    let side = |x: f64| sincos(x).1 > 0.0;
    if width(x) < UNDER_PI && side(x.0) == side(x.1) {
        increasing(x, tan_at, (0.0, 0.0))
    } else {
        (f64::NEG_INFINITY, f64::INFINITY)
    }
}

#[inline(never)]
pub(crate) fn atan(x: Ends) -> Ends {
    clamp(increasing(x, libm::atan, (0.0, 0.0)), -FRAC_PI_2.next_up(), FRAC_PI_2.next_up())
}

#[inline(never)]
pub(crate) fn asin(x: Ends) -> Ends {
    increasing(x, libm::asin, (0.0, 0.0))
}

/// One copy of the long code that reduces an angle.
#[inline(never)]
fn sincos(x: f64) -> (f64, f64) {
    libm::sincos(x)
}

#[inline(never)]
fn tan_at(x: f64) -> f64 {
    libm::tan(x)
}

/// Encloses the exact value behind a result of `libm`.
#[inline]
fn enclose(value: f64) -> Ends {
    (value.next_down().next_down(), value.next_up().next_up())
}

#[inline]
fn width((low, high): Ends) -> f64 {
    high.add_up(-low)
}

#[inline]
fn clamp((low, high): Ends, least: f64, most: f64) -> Ends {
    (low.max(least), high.min(most))
}

/// Encloses an increasing function that takes the value `exact.1` at `exact.0`.
#[inline]
fn increasing((low, high): Ends, function: impl Fn(f64) -> f64, exact: (f64, f64)) -> Ends {
    let at = |x: f64| if x == exact.0 { (exact.1, exact.1) } else { enclose(function(x)) };
    let first = at(low);
    (first.0, if low == high { first.1 } else { at(high).1 })
}

/// Encloses the sine or cosine, given its enclosure at a point and whether it rises there.
#[inline]
fn sinusoid(x: Ends, at: impl Fn(f64) -> (Ends, bool)) -> Ends {
    let width = width(x);
    if width >= 2.0 * UNDER_PI {
        return (-1.0, 1.0);
    }
    let (first, rises_first) = at(x.0);
    let (last, rises_last) = if width == 0.0 { (first, rises_first) } else { at(x.1) };
    let (least, most) = clamp((first.0.min(last.0), first.1.max(last.1)), -1.0, 1.0);
    match (rises_first, rises_last) {
        (true, false) => (least, 1.0),
        (false, true) => (-1.0, most),
        _ if width < UNDER_PI => (least, most),
        _ => (-1.0, 1.0),
    }
}
