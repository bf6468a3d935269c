//! A stretch of the trace buffer, to which workers only add.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::sync::atomic::AtomicU64;

use crate::hardware::Hardware;

/// Like [`Words`](super::Words), it trusts its indices, and checks them in builds with debug assertions.
#[derive(Clone, Copy)]
pub struct Sums<'a, H>(&'a [AtomicU64], PhantomData<H>);

impl<'a, H: Hardware> Sums<'a, H> {
    #[inline(always)]
    pub(super) fn new(words: &'a [AtomicU64]) -> Self {
        Self(words, PhantomData)
    }

    #[inline(always)]
    pub fn add(self, index: u32, value: u64) {
        debug_assert!((index as usize) < self.0.len());
        // SAFETY: the index comes from the layout that gave the words.
        H::add_unread(unsafe { self.0.get_unchecked(index as usize) }, value);
    }
}
