//! Division of intervals, whose divisor may hold zero.

use crate::interval::{Bound, Interval};

impl<T: Bound> Interval<T> {
    /// The quotients by the members of `divisor` other than zero.
    #[inline]
    pub fn checked_div(self, divisor: Self) -> Option<Self> {
        if !divisor.contains(T::ZERO) {
            Some(self.div_nonzero(divisor))
        } else if divisor == Self::ZERO {
            None
        } else if divisor.low() == T::ZERO {
            Some(self.div_from_zero(divisor.high()))
        } else if divisor.high() == T::ZERO {
            Some((-self).div_from_zero(-divisor.low()))
        } else {
            Some(if self == Self::ZERO { self } else { Self::entire() })
        }
    }

    /// The quotients by an interval that does not hold zero.
    #[inline]
    pub(crate) fn div_nonzero(self, divisor: Self) -> Self {
        let (a, b) = if divisor.low() > T::ZERO { (self, divisor) } else { (-self, -divisor) };
        Self::new(
            a.low().div_down(if a.low() >= T::ZERO { b.high() } else { b.low() }),
            a.high().div_up(if a.high() <= T::ZERO { b.high() } else { b.low() }),
        )
    }

    /// The quotients by `0 < y ≤ limit`.
    #[inline]
    fn div_from_zero(self, limit: T) -> Self {
        Self::new(
            if self.low() >= T::ZERO { self.low().div_down(limit) } else { -T::INFINITY },
            if self.high() <= T::ZERO { self.high().div_up(limit) } else { T::INFINITY },
        )
    }

    /// Extended division: every `x` with `x * y = z` for some `y` in `factor` and `z` in `self`, as up
    /// to two intervals in ascending order.
    #[inline]
    pub fn div_extended(self, factor: Self) -> [Option<Self>; 2] {
        let has_gap = factor.contains(T::ZERO);
        if has_gap && self.contains(T::ZERO) {
            return [Some(Self::entire()), None];
        }
        let is_positive = if has_gap { self.low() } else { factor.low() } > T::ZERO;
        let (z, y) = if is_positive { (self, factor) } else { (-self, -factor) };
        // Lanes that divide together share these two divisions, whichever case each is in.
        let low = z.low().div_down(if z.low() >= T::ZERO { y.high() } else { y.low() });
        let top = if has_gap { z.low() } else { z.high() };
        let high = top.div_up(if top <= T::ZERO { y.high() } else { y.low() });
        if !has_gap {
            return [Some(Self::new(low, high)), None];
        }
        [
            (y.low() < T::ZERO).then_some(Self::new(-T::INFINITY, high)),
            (y.high() > T::ZERO).then_some(Self::new(low, T::INFINITY)),
        ]
    }
}
