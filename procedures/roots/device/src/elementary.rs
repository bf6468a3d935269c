//! Elementary functions of `f64` intervals.
//!
//! All rest on the `libm` crate, which runs the same code on the CPU and the GPU. Its `exp`, `log`,
//! `sin`, `cos`, `tan`, `asin` and `atan` descend from fdlibm and err by less than one unit in the last
//! place, for any argument. Each end is moved outward by two numbers, which covers that error even at
//! a power of two. The signs of `sin` and `cos` are therefore exact, and locate extremes and poles.
//!
//! They stay out of line: each is long, and an interpreter names it in several places.

use core::f64::consts::{FRAC_PI_2, PI};

use crate::interval::Interval;

/// A little less than π: an interval this narrow holds at most one extreme or pole.
const UNDER_HALF_TURN: f64 = 3.125;

/// Encloses the exact value behind a result of `libm`.
#[inline]
fn around(value: f64) -> Interval {
    Interval::new(value.next_down().next_down(), value.next_up().next_up())
}

/// One copy of the long code that reduces an angle.
#[inline(never)]
fn sincos(x: f64) -> (f64, f64) {
    libm::sincos(x)
}

#[inline(never)]
fn tan(x: f64) -> f64 {
    libm::tan(x)
}

/// Encloses an increasing function that takes the value `exact.1` at `exact.0`.
#[inline]
fn increasing(x: Interval, function: impl Fn(f64) -> f64, exact: (f64, f64)) -> Interval {
    let at = |x: f64| if x == exact.0 { Interval::point(exact.1) } else { around(function(x)) };
    let low = at(x.low());
    Interval::new(low.low(), if x.low() == x.high() { low.high() } else { at(x.high()).high() })
}

#[inline]
fn clamp(x: Interval, low: f64, high: f64) -> Interval {
    Interval::new(x.low().max(low), x.high().min(high))
}

/// Encloses the sine or cosine, given its enclosure at a point and whether it rises there.
#[inline]
fn wave(x: Interval, at: impl Fn(f64) -> (Interval, bool)) -> Interval {
    let (width, whole) = (x.width(), Interval::new(-1.0, 1.0));
    if width >= 2.0 * UNDER_HALF_TURN {
        return whole;
    }
    let (first, rises_first) = at(x.low());
    let (last, rises_last) = if width == 0.0 { (first, rises_first) } else { at(x.high()) };
    let ends = clamp(first.hull(last), -1.0, 1.0);
    match (rises_first, rises_last) {
        (true, false) => Interval::new(ends.low(), 1.0),
        (false, true) => Interval::new(-1.0, ends.high()),
        _ if width < UNDER_HALF_TURN => ends,
        _ => whole,
    }
}

impl Interval {
    /// Encloses π.
    pub const PI: Self = Self::new(PI, PI.next_up());

    /// The exponential.
    #[inline(never)]
    pub fn exp(self) -> Self {
        clamp(increasing(self, libm::exp, (0.0, 1.0)), 0.0, f64::INFINITY)
    }

    /// The natural logarithms of the positive members.
    #[inline(never)]
    pub fn ln(self) -> Option<Self> {
        (self.high() > 0.0).then(|| increasing(clamp(self, 0.0, f64::INFINITY), libm::log, (1.0, 0.0)))
    }

    /// The real power `x^y`, which exists where `x > 0`, and where `x = 0` and `y > 0`.
    #[inline(never)]
    pub fn pow(self, exponent: Self) -> Option<Self> {
        match self.ln() {
            Some(logarithm) => Some((logarithm * exponent).exp()),
            None => (self.high() == 0.0 && exponent.high() > 0.0).then_some(Self::ZERO),
        }
    }

    /// The hull of the whole numbers in this interval, if it has any.
    #[inline]
    pub(crate) fn whole_members(self) -> Option<Self> {
        let (low, high) = (libm::ceil(self.low()), libm::floor(self.high()));
        (low <= high).then_some(Self::new(low, high))
    }

    /// The sine.
    #[inline(never)]
    pub fn sin(self) -> Self {
        wave(self, |x| {
            let (sin, cos) = sincos(x);
            (if x == 0.0 { Self::ZERO } else { around(sin) }, cos > 0.0)
        })
    }

    /// The cosine.
    #[inline(never)]
    pub fn cos(self) -> Self {
        wave(self, |x| {
            let (sin, cos) = sincos(x);
            (if x == 0.0 { Self::ONE } else { around(cos) }, sin < 0.0)
        })
    }

    /// The tangent. It is unbounded exactly when the interval may hold a pole.
    #[inline(never)]
    pub fn tan(self) -> Self {
        let side = |x: f64| sincos(x).1 > 0.0;
        if self.width() < UNDER_HALF_TURN && side(self.low()) == side(self.high()) {
            increasing(self, tan, (0.0, 0.0))
        } else {
            Self::entire()
        }
    }

    /// The inverse tangent.
    #[inline(never)]
    pub fn atan(self) -> Self {
        clamp(increasing(self, libm::atan, (0.0, 0.0)), -FRAC_PI_2.next_up(), FRAC_PI_2.next_up())
    }

    /// The inverse sines of the members that have one.
    #[inline(never)]
    pub fn asin(self) -> Option<Self> {
        Some(increasing(self.intersect(Self::new(-1.0, 1.0))?, libm::asin, (0.0, 0.0)))
    }
}
