//! Tables, as sets of rows. An *entry* is a value in a column, with the set of the rows that have it.
//!
//! Each entry whose value has gone strikes out its rows, 32 at a time, and is then forgotten. If any
//! did, the values whose rows are all gone are removed.

use core::ops::Range;

use super::super::lanes::Teamwork;
use super::super::{Cells, Lanes, Propagator, Space, View};

struct Entry {
    item: View,
    value: i64,
    /// Where its rows are among the numbers.
    words: Range<u32>,
}

impl<C: Cells> Space<'_, C> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn table(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        let (live_rows, entries) = (p.a.slot, self.number(p.constant as u32) as u32);
        let mut has_changed = false;
        for index in lanes.share(0, entries) {
            if !self.has_entry(p, index) {
                continue;
            }
            let Entry { item, value, mut words } = self.entry(p, index);
            // An item without holes may only now be able to lose a value that has long had no row.
            has_changed |= !self.has_holes(item);
            if !self.contains(item, value) {
                has_changed = true;
                self.forget_entry(p, index);
                while let Some((cell, rows)) = self.next_rows(&mut words) {
                    if self.cells.get(live_rows + cell) as u32 & rows != 0 {
                        self.cells.and(live_rows + cell, !rows);
                    }
                }
            }
        }
        if !lanes.any(has_changed) {
            return false;
        }
        let mut has_any_row = false;
        for index in lanes.share(0, entries) {
            if !self.has_entry(p, index) {
                continue;
            }
            let Entry { item, value, mut words } = self.entry(p, index);
            let mut has_row = false;
            while !has_row && let Some((cell, rows)) = self.next_rows(&mut words) {
                has_row = self.cells.get(live_rows + cell) as u32 & rows != 0;
            }
            has_any_row |= has_row;
            if !has_row && self.remove(item, value) {
                self.forget_entry(p, index);
            }
        }
        self.failed |= !lanes.any(has_any_row);
        false
    }

    #[inline(always)]
    fn has_entry(&self, p: &Propagator, index: u32) -> bool {
        (self.cells.get(p.b.slot + index / 32) >> (index % 32)) & 1 == 1
    }

    #[inline(always)]
    fn forget_entry(&self, p: &Propagator, index: u32) {
        self.cells.and(p.b.slot + index / 32, !(1 << (index % 32)));
    }

    #[inline(always)]
    fn entry(&self, p: &Propagator, index: u32) -> Entry {
        let table = p.constant as u32;
        let field = |field: u32| self.number(table + 1 + 4 * index + field);
        Entry {
            item: self.view(p.start + field(0) as u32),
            value: field(1),
            words: table + field(2) as u32..table + field(3) as u32,
        }
    }

    /// The next cell of a set of rows, and its bits.
    #[inline(always)]
    fn next_rows(&self, words: &mut Range<u32>) -> Option<(u32, u32)> {
        if words.start >= words.end {
            return None;
        }
        words.start += 2;
        Some((self.number(words.start - 2) as u32, self.number(words.start - 1) as u32))
    }
}
