//! Quotients, rounded toward zero, on bounds.

use super::common::confine_magnitude;
use crate::graph::cells::Cells;
use crate::graph::interval::{Bounds, EMPTY, hull, is_fixed, magnitude, negated, positive};
use crate::graph::program::Propagator;
use crate::graph::space::Space;

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, p: &Propagator) -> bool {
    space.remove(p.b, 0);
    let (a, b, c) = (space.bounds(p.a), space.bounds(p.b), space.bounds(p.c));
    let (mut dividend, mut quotient) = (EMPTY, EMPTY);
    // A negative divisor is a positive one with the opposite quotient.
    for flip in [false, true] {
        let turned = |bounds| if flip { negated(bounds) } else { bounds };
        let Some(divisor) = positive(turned(b)) else { continue };
        let reach = turned(quotients(a, divisor));
        if reach.0 > c.1 || reach.1 < c.0 {
            space.at_most(if flip { -p.b } else { p.b }, -1);
        } else {
            quotient = hull(quotient, reach);
            dividend = hull(dividend, dividends(turned(c), divisor));
        }
    }
    space.confine(p.a, dividend);
    space.confine(p.c, quotient);
    let (top, result) = (magnitude(a), magnitude(c));
    let most = if result.0 > 0 { top.1 / result.0 } else { i32::MAX.into() };
    confine_magnitude(space, p.b, (top.0 / (result.1.max(0) + 1) + 1, most));
    is_fixed(a) && is_fixed(b)
}

/// The truncated quotients by a positive divisor.
fn quotients(dividend: Bounds, divisor: Bounds) -> Bounds {
    let most = |dividend: i64| dividend / if dividend >= 0 { divisor.0 } else { divisor.1 };
    (-most(-dividend.0), most(dividend.1))
}

/// The dividends that give these truncated quotients by a positive divisor.
fn dividends(quotient: Bounds, divisor: Bounds) -> Bounds {
    let most = |q: i64| if q >= 0 { (q + 1) * divisor.1 - 1 } else { q * divisor.0 };
    (-most(-quotient.0), most(quotient.1))
}
