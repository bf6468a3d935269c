//! Constraints whose result is one item of a list: the largest, or the one at an index.

use super::super::lanes::Teamwork;
use super::super::space::{EMPTY, hull};
use super::super::{Cells, Lanes, Propagator, Space};

/// The widest result whose holes an element constraint looks for; each 32 values cost it a pass.
const WIDEST_SIFTED: i64 = 128;

impl<C: Cells> Space<'_, C> {
    /// Also the minimum, on negated views, and the absolute value, as the larger of `x` and `-x`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn maximum(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        let (least, most) = self.bounds(p.c);
        let (mut floor, mut ceiling) = (EMPTY.1, EMPTY.1);
        let (mut candidates, mut candidate) = (0, None);
        for index in lanes.share(p.start, p.len) {
            let item = self.view(index);
            let (min, max) = self.bounds(item);
            (floor, ceiling) = (floor.max(min), ceiling.max(max));
            if max >= least {
                (candidates, candidate) = (candidates + 1, Some(item));
            }
        }
        let (negated_floor, ceiling) = lanes.hull((-floor, ceiling));
        let candidates = lanes.sum(candidates);
        self.confine(p.c, (-negated_floor, ceiling));
        if ceiling > most {
            for index in lanes.share(p.start, p.len) {
                self.at_most(self.view(index), most);
            }
        }
        if let (1, Some(item)) = (candidates, candidate) {
            self.at_least(item, least);
        }
        -negated_floor == ceiling
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn element(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        let ((first, last), (least, most)) = (self.bounds(p.a), self.bounds(p.c));
        lanes.sync();
        let item = |space: &Self, position: u32| space.view(p.start + position - 1);
        if first >= last {
            return lanes.lane() == 0 && self.equate(item(self, first as u32), p.c, 0);
        }
        let (first, len) = (first as u32, (last - first) as u32 + 1);
        if most - least < 32 {
            return self.element_in_window(lanes, p, (first, len), least);
        }
        let (mut positions, mut values) = (EMPTY, EMPTY);
        for position in lanes.share(first, len) {
            let at = i64::from(position);
            if self.has_holes(p.a) && !self.has_bit(p.a, at) {
                continue;
            }
            let item = item(self, position);
            if self.may_meet(item, p.c, 0) {
                (positions, values) = (hull(positions, (at, at)), hull(values, self.bounds(item)));
            } else {
                self.remove(p.a, at);
            }
        }
        let (positions, values) = (lanes.hull(positions), lanes.hull(values));
        self.confine(p.a, positions);
        self.confine(p.c, values);
        let (mut base, most) = (least.max(values.0), most.min(values.1));
        if self.has_holes(p.c) && (2..WIDEST_SIFTED).contains(&(most - base)) {
            while base < most {
                let mut supported = 0;
                for position in lanes.share(first, len) {
                    if self.contains(p.a, position.into()) {
                        supported |= self.window(item(self, position), base);
                    }
                }
                let supported = lanes.union(supported);
                if lanes.lane() == 0 {
                    self.strike(p.c, base, self.window(p.c, base) & !supported);
                }
                base += 32;
            }
        }
        values.0 == values.1 && self.has_holes(p.a)
    }

    /// The usual case: one window, at `base`, holds the result, so one pass finds every support.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn element_in_window(
        &mut self,
        lanes: &mut impl Lanes,
        p: &Propagator,
        (first, len): (u32, u32),
        base: i64,
    ) -> bool {
        let wanted = self.window(p.c, base);
        let (mut positions, mut supported, mut open) = (EMPTY, 0, false);
        for (start, share) in lanes.share_windows(first, len) {
            let (mut left, mut dead) = (self.window(p.a, start.into()) & share, 0);
            while left != 0 {
                let bit = left.trailing_zeros();
                left &= left - 1;
                let item = self.view(p.start + start + bit - 1);
                let (min, max) = self.bounds(item);
                let values = self.window_within(item, (min, max), base) & wanted;
                if values == 0 {
                    dead |= 1 << bit;
                } else {
                    let at = i64::from((start + bit) as i32);
                    (positions, supported) = (hull(positions, (at, at)), supported | values);
                    open |= min != max;
                }
            }
            if self.has_holes(p.a) {
                self.strike(p.a, start.into(), dead);
            }
        }
        let supported = lanes.union(supported);
        self.failed |= supported == 0;
        if !self.has_holes(p.a) {
            let positions = lanes.hull(positions);
            self.confine(p.a, positions);
        }
        if lanes.lane() == 0 && wanted & !supported != 0 {
            if self.has_holes(p.c) {
                self.strike(p.c, base, wanted & !supported);
            } else {
                let (low, high) = (supported.trailing_zeros(), supported.leading_zeros());
                self.confine(p.c, (base + i64::from(low), base + 31 - i64::from(high)));
            }
        }
        supported.is_power_of_two() && self.has_holes(p.a) && !lanes.any(open)
    }
}
