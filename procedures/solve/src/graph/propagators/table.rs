//! Tables, by simple tabular reduction: strike out the rows that have become impossible, then remove
//! the values that no row is left to support.

use super::super::lanes::Teamwork;
use super::super::{Cells, Lanes, Propagator, Space};

impl<C: Cells> Space<'_, C> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn table(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        let (table, live_rows) = (p.constant as u32, p.a.slot);
        let (rows, entries) = (self.number(table) as u32, self.number(table + 1) as u32);
        let (first_row, first_entry) = (table + 2, table + 2 + rows * p.len);
        let is_live = |space: &Self, row: u32| (space.cells.get(live_rows + row / 32) >> (row % 32)) & 1 == 1;

        let mut live = 0;
        for row in lanes.share(0, rows).filter(|&row| is_live(self, row)) {
            let values = first_row + row * p.len;
            // Not `all`, which stays a call and so puts `self` in a GPU's local memory.
            let mut column = 0;
            while column < p.len && self.contains(self.view(p.start + column), self.number(values + column)) {
                column += 1;
            }
            if column == p.len {
                live += 1;
            } else {
                self.cells.and(live_rows + row / 32, !(1 << (row % 32)));
            }
        }
        if lanes.sum(live) == 0 {
            self.failed = true;
            return false;
        }
        for entry in lanes.share(0, entries) {
            let field = |offset: u32| self.number(first_entry + 4 * entry + offset);
            let (view, value) = (self.view(p.start + field(0) as u32), field(1));
            let mut supports = table + field(2) as u32..table + field(3) as u32;
            if self.contains(view, value) && !supports.any(|at| is_live(self, self.number(at) as u32)) {
                self.remove(view, value);
            }
        }
        false
    }
}
