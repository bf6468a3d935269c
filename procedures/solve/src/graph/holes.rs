//! The values between the bounds. A *window* is 32 neighbouring values, as bits from the least up.
//!
//! A variable without value bits has every value between its bounds, and can lose only those at its ends.

use super::space::{Bounds, EMPTY};
use super::{Cells, Space, View};

/// A variable's bits in the order of a view's values, or the other way round.
#[inline(always)]
fn oriented(view: View, bits: u32) -> u32 {
    if view.is_negated() { bits.reverse_bits() } else { bits }
}

impl<C: Cells> Space<'_, C> {
    /// Whether a view can lose values between its bounds.
    #[inline(always)]
    pub fn has_holes(&self, view: View) -> bool {
        view.variable().wrapping_sub(1) < self.program.layout.holey
    }

    /// The cell and the bit of a value. One that is less than a window outside the bounds has its place
    /// in a neighbouring cell.
    #[inline(always)]
    fn locate(&self, view: View, value: i64) -> (u32, u32) {
        let holes = self.program.holes[view.variable() - 1];
        let signed = (value as i32).wrapping_sub(view.offset);
        let plain = if view.is_negated() { signed.wrapping_neg() } else { signed };
        let bit = plain.wrapping_sub(holes.base);
        (holes.cell.wrapping_add_signed(bit >> 5), bit as u32 % 32)
    }

    /// The place of a window's lowest bit, which is that of its last value if the view is negated.
    #[inline(always)]
    fn locate_window(&self, view: View, base: i64) -> (u32, u32) {
        self.locate(view, if view.is_negated() { base + 31 } else { base })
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
        self.window_within(view, self.bounds(view), base)
    }

    /// [`window`](Self::window), for a caller that has read the bounds.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn window_within(&self, view: View, (min, max): Bounds, base: i64) -> u32 {
        let (first, last) = (min - base, max - base);
        if first > 31 || last < 0 {
            return 0;
        }
        let within = u32::MAX << first.max(0) & u32::MAX >> (31 - last.min(31));
        // A fixed value whose bit is clear fails the node anyway.
        if min >= max || !self.has_holes(view) {
            return within;
        }
        let (cell, bit) = self.locate_window(view, base);
        let both = u64::from(self.cells.get(cell + 1) as u32) << 32 | u64::from(self.cells.get(cell) as u32);
        within & oriented(view, (both >> bit) as u32)
    }

    /// A variable's first and last value within some bounds.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn bounds_off_holes(&self, variable: u32, (min, max): Bounds) -> Bounds {
        if !self.has_holes(View::of(2 * variable)) {
            return (min, max);
        }
        let holes = self.program.holes[variable - 1];
        let cell_of = |bit: i32| self.cells.get(holes.cell + bit as u32 / 32) as u32;
        let (mut low, mut high) = (min as i32 - holes.base, max as i32 - holes.base);
        while low <= high {
            let bits = cell_of(low) >> (low & 31);
            if bits != 0 {
                low += bits.trailing_zeros() as i32;
                break;
            }
            low = (low | 31) + 1;
        }
        if low > high {
            return EMPTY;
        }
        loop {
            let bits = cell_of(high) << (!high & 31);
            if bits != 0 {
                return ((holes.base + low).into(), (holes.base + high - bits.leading_zeros() as i32).into());
            }
            high = (high & !31) - 1;
        }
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

    /// Removes some of the window at `base` from a view with holes. The engine then moves the bounds.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn strike(&mut self, view: View, base: i64, doomed: u32) {
        if doomed != 0 {
            let (cell, bit) = self.locate_window(view, base);
            let both = u64::from(oriented(view, doomed)) << bit;
            self.cells.and(cell, !both as u32);
            if both >> 32 != 0 {
                self.cells.and(cell + 1, !(both >> 32) as u32);
            }
            self.signal(self.program.layout.hole_event(view.variable()));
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
            let (of_a, of_b) = (self.window(a, base), self.window(b, base - shift));
            self.strike(a, base, of_a & !of_b);
            self.strike(b, base - shift, of_b & !of_a);
            base += 32;
        }
        min == max
    }
}
