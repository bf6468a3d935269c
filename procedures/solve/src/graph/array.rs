//! The read-only arrays of a program.

use core::ops::Index;

use bytemuck::Pod;

use super::index_check::{IS_DEFERRED, clamp};

/// A slice with 32-bit indices, which a GPU only clamps. One that the host has not validated goes
/// through [`Program::get`](super::program::Program::get).
#[derive(Clone, Copy)]
pub struct Array<'a, T> {
    /// If the check is deferred, an empty array gets a blank item here, for indices to be clamped to.
    items: &'a [T],
    /// How many of the items are real.
    len: u32,
    last: u32,
}

impl<'a, T: Pod> Array<'a, T> {
    #[inline(always)]
    pub fn new(items: &'a [T]) -> Self {
        /// Large and aligned enough to stand in for an item of any array.
        const BLANK: &[u128] = &[0; 3];
        let len = items.len() as u32;
        if !IS_DEFERRED {
            return Self { items, len, last: 0 };
        }
        let items = if items.is_empty() { bytemuck::cast_slice(BLANK) } else { items };
        let last = (items.len() - 1) as u32;
        Self { items: &items[..last as usize + 1], len, last }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> u32 {
        self.len
    }
}

impl<T> Index<u32> for Array<'_, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: u32) -> &T {
        &self.items[clamp(index, self.last)]
    }
}
