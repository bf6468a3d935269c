//! Products, quotients and remainders, on bounds. Operands have 32 bits, so 64 hold every product.

use super::super::space::{Bounds, EMPTY, hull};
use super::super::{Cells, Propagator, Space, View};

/// The least and the greatest absolute value.
pub(super) fn magnitude((min, max): Bounds) -> Bounds {
    (min.max(-max).max(0), max.max(-min))
}

fn negated((min, max): Bounds) -> Bounds {
    (-max, -min)
}

/// The part above zero, if there is one.
fn positive((min, max): Bounds) -> Option<Bounds> {
    (min.max(1) <= max).then_some((min.max(1), max))
}

fn is_fixed((min, max): Bounds) -> bool {
    min == max
}

/// The integers that, times some positive `factor`, can give `product`.
fn cofactors(product: Bounds, factor: Bounds) -> Bounds {
    let most = |product: i64| product.div_euclid(if product >= 0 { factor.0 } else { factor.1 });
    (-most(-product.0), most(product.1))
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

impl<C: Cells> Space<'_, C> {
    /// Keeps the absolute value within bounds.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn confine_magnitude(&mut self, view: View, (least, most): Bounds) {
        self.confine(view, (-most, most));
        if self.min(view) > -least {
            self.at_least(view, least);
        } else if self.max(view) < least {
            self.at_most(view, -least);
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn times(&mut self, p: &Propagator) -> bool {
        let (a, b) = (self.bounds(p.a), self.bounds(p.b));
        let scaled = |by: i64| ((a.0 * by).min(a.1 * by), (a.0 * by).max(a.1 * by));
        self.confine(p.c, hull(scaled(b.0), scaled(b.1)));
        if a == (0, 0) || b == (0, 0) || (is_fixed(a) && is_fixed(b)) {
            return true;
        }
        let product = self.bounds(p.c);
        self.narrow_factor(p.a, b, product);
        self.narrow_factor(p.b, a, product);
        false
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn narrow_factor(&mut self, factor: View, other: Bounds, product: Bounds) {
        if magnitude(product).0 > 0 {
            self.remove(factor, 0);
        } else if magnitude(other).0 == 0 {
            return;
        }
        let above = positive(other).map_or(EMPTY, |other| cofactors(product, other));
        let below = positive(negated(other)).map_or(EMPTY, |other| cofactors(negated(product), other));
        self.confine(factor, hull(above, below));
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn divide(&mut self, p: &Propagator) -> bool {
        self.remove(p.b, 0);
        let (a, b, c) = (self.bounds(p.a), self.bounds(p.b), self.bounds(p.c));
        let (mut dividend, mut quotient) = (EMPTY, EMPTY);
        // A negative divisor is a positive one with the opposite quotient.
        for flip in [false, true] {
            let turned = |bounds| if flip { negated(bounds) } else { bounds };
            let Some(divisor) = positive(turned(b)) else { continue };
            let reach = turned(quotients(a, divisor));
            if reach.0 > c.1 || reach.1 < c.0 {
                self.at_most(if flip { -p.b } else { p.b }, -1);
            } else {
                quotient = hull(quotient, reach);
                dividend = hull(dividend, dividends(turned(c), divisor));
            }
        }
        self.confine(p.a, dividend);
        self.confine(p.c, quotient);
        let (top, result) = (magnitude(a), magnitude(c));
        let most = if result.0 > 0 { top.1 / result.0 } else { i32::MAX.into() };
        self.confine_magnitude(p.b, (top.0 / (result.1.max(0) + 1) + 1, most));
        is_fixed(a) && is_fixed(b)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn remainder(&mut self, p: &Propagator) -> bool {
        self.remove(p.b, 0);
        self.confine_magnitude(p.b, (magnitude(self.bounds(p.c)).0 + 1, i32::MAX.into()));
        let (a, (least, modulus)) = (self.bounds(p.a), magnitude(self.bounds(p.b)));
        self.confine(p.c, (a.0.min(0).max(1 - modulus), a.1.max(0).min(modulus - 1)));
        if magnitude(a).1 < least {
            self.equate(p.a, p.c, 0);
            return false;
        }
        let known = least == modulus && modulus > 0;
        for (dividend, rest) in [(p.a, p.c), (-p.a, -p.c)] {
            if self.min(rest) > 0 {
                self.at_least(dividend, self.min(rest));
            }
            if known {
                self.step_to_remainder(dividend, rest, modulus);
            }
        }
        if known && a.0 / modulus == a.1 / modulus {
            return self.equate(p.a, p.c, a.0 / modulus * modulus) && is_fixed(a);
        }
        false
    }

    /// Moves the bounds of a dividend that is not negative to the nearest with a possible remainder.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn step_to_remainder(&mut self, dividend: View, rest: View, modulus: i64) {
        let ((min, max), (least, most)) = (self.bounds(dividend), self.bounds(rest));
        if min >= 0 {
            let (low, high) = (min % modulus, max % modulus);
            self.at_least(dividend, min - low + least.max(0) + if low > most { modulus } else { 0 });
            self.at_most(dividend, max - high + most - if high < least { modulus } else { 0 });
        }
    }
}
