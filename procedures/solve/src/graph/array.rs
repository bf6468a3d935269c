//! The read-only arrays of a program.

use core::ops::Index;

use bytemuck::Pod;

pub(super) const ON_GPU: bool = cfg!(target_arch = "nvptx64");

/// On a GPU a minimum stands in for the bounds check, which the compiler then drops: a thousand branches
/// to a panic cost the assembler minutes, and the search its time in fetching them. The CPU and the
/// simulator keep the check.
#[inline(always)]
pub(super) fn clamped(index: u32, last: u32) -> usize {
    (if ON_GPU { index.min(last) } else { index }) as usize
}

/// A slice with 32-bit indices, which are clamped on a GPU.
#[derive(Clone, Copy, Debug)]
pub struct Array<'a, T> {
    items: &'a [T],
    last: u32,
}

impl<'a, T: Pod> From<&'a [T]> for Array<'a, T> {
    #[inline(always)]
    fn from(items: &'a [T]) -> Self {
        /// Large and aligned enough to stand in for an item of any array.
        const BLANK: &[u128] = &[0; 3];
        if !ON_GPU {
            return Self { items, last: 0 };
        }
        let items = if items.is_empty() { bytemuck::cast_slice(BLANK) } else { items };
        let last = (items.len() - 1) as u32;
        Self { items: &items[..last as usize + 1], last }
    }
}

impl<T> Index<u32> for Array<'_, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: u32) -> &T {
        &self.items[clamped(index, self.last)]
    }
}
