//! The values between the bounds. A *window* is 32 neighbouring values, as bits from the least up.
//!
//! A variable without value bits has every value between its bounds, and can lose only those at its ends.

use super::{Cells, Space, View};

/// The lowest `count` bits, for a count up to 32.
#[inline]
pub(super) fn low_bits(count: u32) -> u32 {
    ((1u64 << count) - 1) as u32
}

impl<C: Cells> Space<'_, C> {
    /// Whether a view can lose values between its bounds.
    #[inline(always)]
    pub fn has_holes(&self, view: View) -> bool {
        view.variable().wrapping_sub(1) < self.program.layout.holey
    }

    /// The cell and the bit of a value that lies within the bounds.
    #[inline(always)]
    fn locate(&self, view: View, value: i64) -> (u32, u32) {
        let holes = self.program.holes[view.variable() as usize - 1];
        let signed = (value as i32).wrapping_sub(view.offset);
        let plain = if view.is_negated() { signed.wrapping_neg() } else { signed };
        let bit = plain.wrapping_sub(holes.base) as u32;
        (holes.cell + bit / 32, bit % 32)
    }

    /// Whether a view can still take a value.
    #[inline(always)]
    pub fn contains(&self, view: View, value: i64) -> bool {
        let (min, max) = self.bounds(view);
        min <= value && value <= max && (!self.has_holes(view) || self.has_bit(view, value))
    }

    #[inline(always)]
    pub(super) fn has_bit(&self, view: View, value: i64) -> bool {
        let (cell, bit) = self.locate(view, value);
        (self.cells.get(cell) >> bit) & 1 == 1
    }

    /// Which of the 32 values from `base` on a view can take.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn window(&self, view: View, base: i64) -> u32 {
        let (min, max) = self.bounds(view);
        let (first, last) = (min.max(base), max.min(base + 31));
        if first > last {
            return 0;
        }
        let count = (last - first) as u32 + 1;
        let mut bits = u32::MAX;
        // A fixed value whose bit is clear fails the node anyway.
        if min < max && self.has_holes(view) {
            let (cell, bit) = self.locate(view, if view.is_negated() { last } else { first });
            bits = self.cells.get(cell) as u32 >> bit;
            if bit + count > 32 {
                bits |= (self.cells.get(cell + 1) as u32) << (32 - bit);
            }
            if view.is_negated() {
                bits = bits.reverse_bits() >> (32 - count);
            }
        }
        (bits & low_bits(count)) << (first - base)
    }

    /// Moves the lower bound of a view with holes on to one of its values, and says whether it was off them.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn skip_holes(&mut self, view: View) -> bool {
        let (min, max) = self.bounds(view);
        if self.has_bit(view, min) {
            return false;
        }
        let mut least = min + 1;
        while least <= max {
            match self.window(view, least) {
                0 => least += 32,
                bits => {
                    least += i64::from(bits.trailing_zeros());
                    break;
                }
            }
        }
        self.at_least(view, least);
        true
    }

    /// Removes a value if the view is able to lose it, and says whether it is gone.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn remove(&mut self, view: View, value: i64) -> bool {
        let (min, max) = self.bounds(view);
        if value == min || value == max {
            let (side, bound) = if value == min { (view, min) } else { (-view, -max) };
            self.at_least(side, bound + 1);
        } else if min < value && value < max {
            if !self.has_holes(view) {
                return false;
            }
            let (cell, bit) = self.locate(view, value);
            if (self.cells.get(cell) >> bit) & 1 == 1 {
                self.cells.and(cell, !(1 << bit));
                self.signal(self.program.layout.hole_event(view.variable()));
            }
        }
        true
    }

    /// Removes the values whose bits are set, in the window at `base`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn remove_all(&mut self, view: View, base: i64, bits: u32) {
        let mut doomed = self.window(view, base) & bits;
        while doomed != 0 {
            self.remove(view, base + i64::from(doomed.trailing_zeros()));
            doomed &= doomed - 1;
        }
    }

    /// How many values a view has.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn size(&self, view: View) -> u32 {
        let (mut base, max) = self.bounds(view);
        if !self.has_holes(view) {
            return (max - base + 1) as u32;
        }
        let mut size = 0;
        while base <= max {
            size += self.window(view, base).count_ones();
            base += 32;
        }
        size
    }

    /// The value that has `rank` smaller ones, for a rank below the size.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn nth(&self, view: View, mut rank: u32) -> i64 {
        let (mut base, max) = self.bounds(view);
        if !self.has_holes(view) {
            return base + i64::from(rank);
        }
        while base <= max {
            let bits = self.window(view, base);
            if rank < bits.count_ones() {
                let rest = (0..rank).fold(bits, |bits, _| bits & (bits - 1));
                return base + i64::from(rest.trailing_zeros());
            }
            rank -= bits.count_ones();
            base += 32;
        }
        max
    }

    /// Whether `a == b + shift` may be possible. Holes count only where the bounds overlap by little.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn may_meet(&self, a: View, b: View, shift: i64) -> bool {
        let first = self.min(a).max(self.min(b) + shift);
        let last = self.max(a).min(self.max(b) + shift);
        if first > last || last - first >= 32 || !(self.has_holes(a) || self.has_holes(b)) {
            return first <= last;
        }
        if first == last {
            return (!self.has_holes(a) || self.has_bit(a, first))
                && (!self.has_holes(b) || self.has_bit(b, first - shift));
        }
        self.window(a, first) & self.window(b, first - shift) != 0
    }

    /// Enforces `a == b + shift`, and says whether that is entailed.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn equate(&mut self, a: View, b: View, shift: i64) -> bool {
        let (min, max) = self.bounds(b);
        self.confine(a, (min + shift, max + shift));
        let (min, max) = self.bounds(a);
        self.confine(b, (min - shift, max - shift));
        let mut base = min;
        while base < max && self.has_holes(a) && self.has_holes(b) {
            self.remove_all(a, base, !self.window(b, base - shift));
            self.remove_all(b, base - shift, !self.window(a, base));
            base += 32;
        }
        min == max
    }
}
