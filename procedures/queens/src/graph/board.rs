//! A board of up to 32 by 32 squares, as sets of lines.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Board {
    /// The taken diagonals: bit `column + row`, and bit `column - row + 31`.
    pub rising: u64,
    pub falling: u64,
    /// The columns and the rows that have no queen.
    pub columns: u32,
    pub rows: u32,
}

impl Board {
    pub fn empty(size: u32) -> Self {
        let all = u32::MAX >> (32 - size);
        Self { rising: 0, falling: 0, columns: all, rows: all }
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.rows == 0
    }

    #[inline(always)]
    pub fn next_row(&self) -> u32 {
        self.rows.trailing_zeros() % 32
    }

    /// The squares of `row` on no taken column or diagonal.
    #[inline(always)]
    pub fn free_in(&self, row: u32) -> u32 {
        self.columns & !(self.rising >> row | self.falling >> (31 - row)) as u32
    }

    /// The free squares of the next empty row.
    #[inline(always)]
    pub fn free(&self) -> u32 {
        self.free_in(self.next_row())
    }

    /// The board with a queen in `row`, on the square whose bit is `queen`.
    #[inline(always)]
    pub fn with(&self, row: u32, queen: u32) -> Self {
        Self {
            rising: self.rising | u64::from(queen) << row,
            falling: self.falling | u64::from(queen) << (31 - row),
            columns: self.columns & !queen,
            rows: self.rows & !(1 << row),
        }
    }

    #[inline(always)]
    pub fn with_next(&self, queen: u32) -> Self {
        self.with(self.next_row(), queen)
    }
}
