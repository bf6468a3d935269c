//! The read-only arrays of a program.

use core::ops::Index;

use bytemuck::Pod;

use super::{ON_GPU, Propagator};

/// A slice with 32-bit indices.
///
/// A GPU spends most of a search waiting for instructions, so there a minimum stands in for the bounds
/// check and its branch. The CPU and the simulator keep the check.
#[derive(Clone, Copy, Debug)]
pub struct Array<'a, T> {
    items: &'a [T],
    last: u32,
}

impl<'a, T: Pod> From<&'a [T]> for Array<'a, T> {
    #[inline(always)]
    fn from(items: &'a [T]) -> Self {
        /// Large and aligned enough to stand in for an item of any array.
        const BLANK: &[Propagator] = &[bytemuck::zeroed()];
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
        &self.items[if ON_GPU { index.min(self.last) } else { index } as usize]
    }
}
