//! Products, on bounds.

use crate::graph::cells::Cells;
use crate::graph::interval::{Bounds, EMPTY, hull, is_fixed, magnitude, negated, positive};
use crate::graph::program::{Propagator, View};
use crate::graph::space::Space;

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, p: &Propagator) -> bool {
    let (a, b) = (space.bounds(p.a), space.bounds(p.b));
    let scaled = |by: i64| ((a.0 * by).min(a.1 * by), (a.0 * by).max(a.1 * by));
    space.confine(p.c, hull(scaled(b.0), scaled(b.1)));
    if a == (0, 0) || b == (0, 0) || (is_fixed(a) && is_fixed(b)) {
        return true;
    }
    let product = space.bounds(p.c);
    narrow_factor(space, p.a, b, product);
    narrow_factor(space, p.b, a, product);
    false
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn narrow_factor(space: &mut Space<'_, impl Cells>, factor: View, other: Bounds, product: Bounds) {
    if magnitude(product).0 > 0 {
        space.remove(factor, 0);
    } else if magnitude(other).0 == 0 {
        return;
    }
    let above = positive(other).map_or(EMPTY, |other| cofactors(product, other));
    let below = positive(negated(other)).map_or(EMPTY, |other| cofactors(negated(product), other));
    space.confine(factor, hull(above, below));
}

/// The integers that, times some positive `factor`, can give `product`.
fn cofactors(product: Bounds, factor: Bounds) -> Bounds {
    let most = |product: i64| product.div_euclid(if product >= 0 { factor.0 } else { factor.1 });
    (-most(-product.0), most(product.1))
}
