//! The memory of a search node.

use core::cell::Cell;

/// A handle to 32-bit cells that lanes share. Every access is a relaxed atomic one.
pub trait Cells: Copy {
    /// Reads a cell.
    fn get(self, index: u32) -> i32;
    /// Writes a cell.
    fn set(self, index: u32, value: i32);
    /// Raises a cell to at least `value`.
    fn max(self, index: u32, value: i32);
    /// Adds to a cell, which may wrap, and returns what it held.
    fn add(self, index: u32, amount: u32) -> u32;
    /// Sets the given bits of a cell.
    fn or(self, index: u32, bits: u32);
    /// Clears all but the given bits of a cell.
    fn and(self, index: u32, bits: u32);
    /// The same cells, for indices that have already been checked. A GPU then only clamps them.
    fn prechecked(self) -> Self;
}

/// Memory that a single thread owns.
impl Cells for &[Cell<i32>] {
    #[inline]
    fn get(self, index: u32) -> i32 {
        self[index as usize].get()
    }
    #[inline]
    fn set(self, index: u32, value: i32) {
        self[index as usize].set(value);
    }
    #[inline]
    fn max(self, index: u32, value: i32) {
        self[index as usize].update(|old| old.max(value));
    }
    #[inline]
    fn add(self, index: u32, amount: u32) -> u32 {
        let cell = &self[index as usize];
        cell.replace(cell.get().wrapping_add_unsigned(amount)) as u32
    }
    #[inline]
    fn or(self, index: u32, bits: u32) {
        self[index as usize].update(|old| old | bits as i32);
    }
    #[inline]
    fn and(self, index: u32, bits: u32) {
        self[index as usize].update(|old| old & bits as i32);
    }
    #[inline]
    fn prechecked(self) -> Self {
        self
    }
}
