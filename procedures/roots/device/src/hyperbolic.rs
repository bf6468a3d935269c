//! The inverse hyperbolic sine. The other hyperbolic functions are read as formulas, but its own would cancel.

use crate::bound::Ends;
use crate::interval::{Interval, ends};

#[inline]
pub(crate) fn asinh(x: Interval) -> Interval {
    Interval::new(asinh_at(x.low()).0, asinh_at(x.high()).1)
}

/// Encloses `ln(x + √(x² + 1))`, in forms that neither cancel nor overflow.
#[inline(never)]
fn asinh_at(x: f64) -> Ends {
    let size = Interval::new(x.abs().min(f64::MAX), x.abs());
    let ln = |x: Interval| x.ln().unwrap_or(Interval::entire());
    let hypotenuse = |x: Interval| (Interval::ONE + x.square()).sqrt().unwrap_or(Interval::NON_NEGATIVE);
    let value = if x.abs() < 1e-5 {
        (size - size.powi(3)).hull(size)
    } else if x.abs() < 1e100 {
        ln(size + hypotenuse(size))
    } else {
        ln(size) + ln(Interval::ONE + hypotenuse(Interval::ONE.div_nonzero(size)))
    };
    ends(if x < 0.0 { -value } else { value })
}
