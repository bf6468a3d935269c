//! A part of an array, as plain data.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

/// Consecutive items of one of a network's arrays.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}
