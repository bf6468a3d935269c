//! Access to the tables, each named by its offset in bytes. [`Placement`](super::Placement) has their layout.

use bytemuck::Pod;
use swingletree::Cells;

use super::bag::DIGIT_BITS;
use super::ext_float::ExtFloat;

/// The memory starts with this many bytes of zeros, which are loaded in place of an entry that is not wanted.
pub const ZERO_BYTES: u64 = 128;

#[derive(Clone, Copy)]
pub struct Memory<'a>(Cells<'a, ExtFloat>);

impl<'a> Memory<'a> {
    #[inline(always)]
    pub fn new(cells: Cells<'a, ExtFloat>) -> Self {
        Self(cells)
    }

    /// An entry if it is `wanted`, and otherwise zero. It has no branch, so that several loads can overlap.
    #[inline(always)]
    pub fn entry<T: Pod>(self, table: u64, row: u32, wanted: bool) -> T {
        self.0.cast().get(if wanted { table as usize / size_of::<T>() + row as usize } else { 0 })
    }

    #[inline(always)]
    pub fn set_entry<T: Pod>(self, table: u64, row: u32, value: T) {
        self.0.cast().set(table as usize / size_of::<T>() + row as usize, value);
    }

    /// Whether the line that holds `row` has an entry that is not zero.
    #[inline(always)]
    pub fn has_line(self, table: u64, row: u32) -> bool {
        self.0.cast::<u8>().get(table as usize - 1 - (row >> DIGIT_BITS) as usize) != 0
    }

    #[inline(always)]
    pub fn mark_line(self, table: u64, line: u32, non_zero: bool) {
        self.0.cast().set(table as usize - 1 - line as usize, u8::from(non_zero));
    }
}
