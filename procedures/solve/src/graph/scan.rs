//! Finding the cells that have bits for pending events or scheduled propagators.
//!
//! In a small node every lane looks at its share of all those cells. A large node also has a *summary*, with a bit
//! for each of them that may be in use, so that a round's cost follows its work and not the size of the model.
//! Neighbouring cells have their bits in neighbouring words, so a cluster of work is still spread over the lanes.
//!
//! Cells are numbered from [`Layout::events`].

use super::cells::Cells;
use super::lanes::Lanes;
use super::program::Layout;

/// The words of a summary come in groups of as many as a team has lanes.
const WORDS: u32 = 128;
/// The cells that a group covers.
const COVERED: u32 = 32 * WORDS;

/// The length of the summary of so many cells.
pub const fn summary_len(cells: u32) -> u32 {
    cells.div_ceil(COVERED) * WORDS
}

/// Records that a cell is in use.
#[inline(always)]
pub(super) fn mark(layout: &Layout, cells: impl Cells, cell: u32) {
    if layout.summary != 0 {
        cells.or(layout.summary + cell / COVERED * WORDS + cell % WORDS, 1 << (cell / WORDS % 32));
    }
}

/// Records that any cell may be in use. The summary is no part of a node's state, so this follows a copy of a
/// state that has propagation to do.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub fn mark_all(layout: &Layout, cells: impl Cells, lanes: &mut impl Lanes) {
    if layout.summary != 0 {
        for word in lanes.strided(layout.summary, summary_len(layout.queue - layout.events)) {
            cells.set(word, -1);
        }
        lanes.sync();
    }
}

/// One lane's way through a range of cells. It clears their bits in the summary, so no lane may
/// [`mark`] during a call of [`next`](Self::next).
pub(super) struct Scan {
    start: u32,
    end: u32,
    step: u32,
    /// The last cell; or the last word of the summary, and those of its bits that are still to be visited.
    at: u32,
    bits: u32,
}

impl Scan {
    #[inline(always)]
    pub fn new(layout: &Layout, lanes: &impl Lanes, start: u32, end: u32) -> Self {
        let first = if layout.summary == 0 { start } else { start / COVERED * WORDS };
        Self {
            start,
            end,
            step: lanes.size(),
            at: (first + lanes.lane()).wrapping_sub(lanes.size()),
            bits: 0,
        }
    }

    /// The next cell, or a number that is not below the end.
    #[inline(always)]
    pub fn next(&mut self, layout: &Layout, cells: impl Cells) -> u32 {
        if layout.summary == 0 {
            self.at = self.at.wrapping_add(self.step);
            return self.at;
        }
        let first_cell = |word: u32| word / WORDS * COVERED + word % WORDS;
        while self.bits == 0 {
            self.at = self.at.wrapping_add(self.step);
            let first = first_cell(self.at);
            if first >= self.end {
                return self.end;
            }
            let all = cells.get(layout.summary + self.at) as u32;
            if all != 0 {
                let below =
                    |cell: u32| ((1u64 << cell.saturating_sub(first).div_ceil(WORDS).min(32)) - 1) as u32;
                self.bits = all & below(self.end) & !below(self.start);
                cells.set(layout.summary + self.at, (all & !self.bits) as i32);
            }
        }
        let cell = first_cell(self.at) + self.bits.trailing_zeros() * WORDS;
        self.bits &= self.bits - 1;
        cell
    }
}
