//! The domains of a search node.
//!
//! Every variable has bounds. Some also have a bitset, with a bit for each value; the others have every value
//! between their bounds, and can lose only those at the ends. A *window* is 32 neighbouring values of a domain,
//! as the bits of a `u32` from the least value up.

use super::cells::Cells;
use super::interval::{Bounds, EMPTY};
use super::program::{Program, View};
use super::scan;

/// A search node, as one lane sees it. Each lane of the group has its own, over the same cells.
///
/// Any lane may narrow a domain at any time. That raises an event, which the next round of propagation handles.
pub struct Space<'a, C> {
    program: &'a Program<'a>,
    cells: C,
    has_failed: bool,
    has_gained: bool,
}

impl<'a, C: Cells> Space<'a, C> {
    /// A node in `cells`, of which there are `program.layout.cells`.
    #[inline(always)]
    pub fn new(program: &'a Program<'a>, cells: C) -> Self {
        Self { program, cells, has_failed: false, has_gained: false }
    }

    #[inline(always)]
    pub(super) fn program(&self) -> &'a Program<'a> {
        self.program
    }

    /// For what a node holds besides domains, such as the rows of a table.
    #[inline(always)]
    pub(super) fn cells(&self) -> C {
        self.cells
    }

    /// Checks that a view is of one of the variables. A view that the program does not store must pass through
    /// here. That covers the cells of its bounds and of their events, so the many uses of those need no check.
    #[inline(always)]
    pub(super) fn checked(&self, view: View) -> View {
        self.program.check.record(view.slot < 2 * self.program.layout.variables);
        view
    }

    /// A view of a list that the program stores, at a position that a loop over that list gives.
    #[inline(always)]
    pub(super) fn view(&self, index: u32) -> View {
        self.program.views[index]
    }

    /// [`view`](Self::view), at a position that was read or computed.
    #[inline(always)]
    pub(super) fn view_at(&self, index: u32) -> View {
        *self.program.get(&self.program.views, index)
    }

    #[inline(always)]
    pub(super) fn number(&self, index: u32) -> i64 {
        (*self.program.get(&self.program.numbers, index)).into()
    }

    /// Whether this lane has found a contradiction. It carries on even so, since the others wait for it in
    /// their collective calls.
    #[inline(always)]
    pub(super) fn has_failed(&self) -> bool {
        self.has_failed
    }

    #[inline(always)]
    pub(super) fn fail_if(&mut self, is_contradiction: bool) {
        self.has_failed |= is_contradiction;
    }

    /// For when the cells are replaced by those of another node.
    #[inline(always)]
    pub(super) fn clear_failure(&mut self) {
        self.has_failed = false;
    }

    /// Records that all_different or Hall intervals have deduced more than a `≠` for each pair would.
    #[inline(always)]
    pub(super) fn note_gain(&mut self, has_gained: bool) {
        self.has_gained |= has_gained;
    }

    /// Whether this lane has [noted a gain](Self::note_gain) since the last call.
    #[inline(always)]
    pub(super) fn take_gain(&mut self) -> bool {
        core::mem::take(&mut self.has_gained)
    }

    /// The least value of a view.
    #[inline(always)]
    pub fn min(&self, view: View) -> i64 {
        self.cells.prechecked().get(view.slot).wrapping_add(view.offset).into()
    }

    /// The greatest value of a view.
    #[inline(always)]
    pub fn max(&self, view: View) -> i64 {
        // Negated in 32 bits, so that the compiler can compare in 32 bits.
        view.offset.wrapping_sub(self.cells.prechecked().get((-view).slot)).into()
    }

    /// The least and the greatest value of a view.
    #[inline(always)]
    pub fn bounds(&self, view: View) -> (i64, i64) {
        (self.min(view), self.max(view))
    }

    /// Removes the values below `least`.
    #[inline(always)]
    pub fn at_least(&mut self, view: View, least: i64) {
        if least > self.min(view) {
            // Bounds never leave the root's domain, even in a failed node, so they are safe as indices.
            if least > self.max(view) {
                self.has_failed = true;
            } else {
                self.cells.prechecked().max(view.slot, (least as i32).wrapping_sub(view.offset));
                self.raise_event(self.cells.prechecked(), view.slot);
            }
        }
    }

    /// Removes the values above `most`.
    #[inline(always)]
    pub fn at_most(&mut self, view: View, most: i64) {
        self.at_least(-view, -most);
    }

    /// Removes the values outside some bounds.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn confine(&mut self, view: View, (least, most): Bounds) {
        self.at_least(view, least);
        self.at_most(view, most);
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn assign(&mut self, view: View, value: i64) {
        self.confine(view, (value, value));
    }

    #[inline(always)]
    fn raise_event(&self, cells: C, event: u32) {
        cells.or(self.program.layout.events + event / 32, 1 << (event % 32));
        scan::mark(&self.program.layout, cells, event / 32);
    }

    /// The value of a Boolean, once it has one.
    #[inline(always)]
    pub(super) fn truth(&self, flag: View) -> Option<bool> {
        let (min, max) = self.bounds(flag);
        (min >= max).then_some(min > 0)
    }

    /// Whether a view can lose values between its bounds.
    #[inline(always)]
    pub fn has_bitset(&self, view: View) -> bool {
        // The same comparison as the bounds check of `bitsets`, so that the compiler can drop that one.
        view.variable().wrapping_sub(1) < self.program.bitsets.len()
    }

    /// Whether a view can still take a value.
    #[inline(always)]
    pub fn contains(&self, view: View, value: i64) -> bool {
        let (min, max) = self.bounds(view);
        min <= value && value <= max && (!self.has_bitset(view) || self.has_bit(view, value))
    }

    /// [`contains`](Self::contains), for a view with a bitset and a value within its bounds.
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
        // A fixed view needs no look at its bit: if that is clear, a pending event will fail the node.
        if min >= max || !self.has_bitset(view) {
            return within;
        }
        let (cell, bit) = self.locate_window(view, base);
        let both = u64::from(self.cells.get(cell + 1) as u32) << 32 | u64::from(self.cells.get(cell) as u32);
        within & oriented(view, (both >> bit) as u32)
    }

    /// How many values a view has.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn size(&self, view: View) -> u32 {
        let (mut base, max) = self.bounds(view);
        if !self.has_bitset(view) {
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
        if !self.has_bitset(view) {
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

    /// A variable's first and last value within some bounds.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn bounds_off_holes(&self, variable: u32, (min, max): Bounds) -> Bounds {
        if !self.has_bitset(View::of(2 * variable)) {
            return (min, max);
        }
        let bitset = self.program.bitsets[variable - 1];
        let cell_of = |bit: i32| self.cells.get(bitset.cell + bit as u32 / 32) as u32;
        let (mut low, mut high) = (min as i32 - bitset.base, max as i32 - bitset.base);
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
                return (
                    (bitset.base + low).into(),
                    (bitset.base + high - bits.leading_zeros() as i32).into(),
                );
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
            if !self.has_bitset(view) {
                return false;
            }
            let (cell, bit) = self.locate(view, value);
            if (self.cells.get(cell) >> bit) & 1 == 1 {
                self.cells.and(cell, !(1 << bit));
                self.raise_event(self.cells, self.program.layout.hole_event(view.variable()));
            }
        }
        true
    }

    /// Removes some values of the window at `base` from a view with a bitset. The engine moves the bounds later.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn remove_from_window(&mut self, view: View, base: i64, removed: u32) {
        if removed != 0 {
            let (cell, bit) = self.locate_window(view, base);
            let both = u64::from(oriented(view, removed)) << bit;
            self.cells.and(cell, !both as u32);
            if both >> 32 != 0 {
                self.cells.and(cell + 1, !(both >> 32) as u32);
            }
            self.raise_event(self.cells, self.program.layout.hole_event(view.variable()));
        }
    }

    /// The cell and the bit of a value. For one that is up to 31 outside the root's bounds, the cell may be next to
    /// the bitset and belong to something else, so callers mask such bits out.
    #[inline(always)]
    fn locate(&self, view: View, value: i64) -> (u32, u32) {
        let bitset = self.program.bitsets[view.variable() - 1];
        let signed = (value as i32).wrapping_sub(view.offset);
        let plain = if view.is_negated() { signed.wrapping_neg() } else { signed };
        let bit = plain.wrapping_sub(bitset.base);
        (bitset.cell.wrapping_add_signed(bit >> 5), bit as u32 % 32)
    }

    /// The place of a window's lowest bit, which is that of its last value if the view is negated.
    #[inline(always)]
    fn locate_window(&self, view: View, base: i64) -> (u32, u32) {
        self.locate(view, if view.is_negated() { base + 31 } else { base })
    }
}

/// The values of a view within some bounds, in order. It borrows nothing, so the domain may be narrowed meanwhile.
pub(super) struct Values {
    view: View,
    /// The current window, and those of its values that are still to come.
    base: i64,
    bits: u32,
    last: i64,
}

impl Values {
    #[inline(always)]
    pub fn new(space: &Space<'_, impl Cells>, view: View, (least, most): Bounds) -> Self {
        Self { view, base: least.max(space.min(view)) - 32, bits: 0, last: most.min(space.max(view)) }
    }

    #[inline(always)]
    pub fn next(&mut self, space: &Space<'_, impl Cells>) -> Option<i64> {
        while self.bits == 0 {
            self.base += 32;
            if self.base > self.last {
                return None;
            }
            self.bits = space.window(self.view, self.base);
        }
        let value = self.base + i64::from(self.bits.trailing_zeros());
        self.bits &= self.bits - 1;
        (value <= self.last).then_some(value)
    }
}

/// A variable's bits in the order of a view's values, or the other way round.
#[inline(always)]
fn oriented(view: View, bits: u32) -> u32 {
    if view.is_negated() { bits.reverse_bits() } else { bits }
}
