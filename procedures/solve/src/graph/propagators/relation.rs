//! Comparisons of two views, and membership of a constant set.

use super::super::{Cells, Propagator, Space};

impl<C: Cells> Space<'_, C> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn pair_at_most(&mut self, p: &Propagator) -> bool {
        let ((a_min, a_max), (b_min, b_max)) = (self.bounds(p.a), self.bounds(p.b));
        if a_max + b_max <= p.constant || a_min + b_min > p.constant {
            return self.conclude(p, a_max + b_max <= p.constant);
        }
        match self.truth(p.c) {
            Some(flag) if !p.link.binds(flag) => return true,
            Some(true) => {
                self.at_most(p.a, p.constant - b_min);
                self.at_most(p.b, p.constant - a_min);
            }
            Some(false) => {
                self.at_least(p.a, p.constant + 1 - b_max);
                self.at_least(p.b, p.constant + 1 - a_max);
            }
            None => return false,
        }
        a_min == a_max || b_min == b_max
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn pair_equal(&mut self, p: &Propagator) -> bool {
        let ((a_min, a_max), (b_min, b_max)) = (self.bounds(p.a), self.bounds(p.b));
        match self.truth(p.c) {
            Some(flag) if !p.link.binds(flag) => true,
            Some(true) => self.equate(p.a, -p.b, p.constant),
            Some(false) if a_min != a_max && b_min != b_max => false,
            Some(false) => {
                let (other, taken) = if b_min == b_max { (p.a, b_min) } else { (p.b, a_min) };
                self.remove(other, p.constant - taken)
            }
            None if a_min == a_max && b_min == b_max => self.conclude(p, a_min + b_min == p.constant),
            None => !self.may_meet(p.a, -p.b, p.constant) && self.conclude(p, false),
        }
    }

    /// Looks at the bounds alone: the compiler puts a set that must hold into the value bits.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn member(&mut self, p: &Propagator) -> bool {
        let (min, max) = self.bounds(p.a);
        let Some(low) = self.range_reaching(p, min).filter(|&range| self.range(p, range).0 <= max) else {
            return self.conclude(p, false);
        };
        let (first, last) = self.range(p, low);
        if first <= min && max <= last {
            return self.conclude(p, true);
        }
        let Some(flag) = self.truth(p.c) else { return false };
        if !p.link.binds(flag) {
            return true;
        }
        let high = match self.range_reaching(p, max) {
            Some(range) if self.range(p, range).0 <= max => range,
            Some(range) => range.saturating_sub(1),
            None => p.len - 1,
        };
        let (top_first, top_last) = self.range(p, high);
        if flag {
            self.confine(p.a, (first, top_last));
        } else {
            if first <= min {
                self.at_least(p.a, last + 1);
            }
            if max <= top_last {
                self.at_most(p.a, top_first - 1);
            }
        }
        false
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn range(&self, p: &Propagator, index: u32) -> (i64, i64) {
        (self.number(p.start + 2 * index), self.number(p.start + 2 * index + 1))
    }

    /// The first range that ends at `value` or later.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn range_reaching(&self, p: &Propagator, value: i64) -> Option<u32> {
        let (mut low, mut high) = (0, p.len);
        while low < high {
            let middle = (low + high) / 2;
            if self.range(p, middle).1 < value { low = middle + 1 } else { high = middle }
        }
        (low < p.len).then_some(low)
    }
}
