//! A container's memory, as checked cells.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::mem::offset_of;

use bytemuck::Pod;

use crate::abi::{Header, Shape};
use crate::memory::{Cells, Hooks};

/// The shape of a vector of `T`, without its capacity.
pub const fn vector_shape<T>() -> Shape {
    const {
        assert!(matches!(size_of::<T>(), 1..=1024), "a vector's items have 1 to 1024 bytes");
        assert!(align_of::<T>() <= 16, "a vector's items have an alignment of at most 16");
    }
    Shape { slot_bytes: size_of::<T>() as u16, ..bytemuck::zeroed() }
}

#[derive(Clone, Copy)]
pub struct Slots<'a> {
    /// The header, and then the slots.
    start: *mut u8,
    shape: Shape,
    hooks: Option<Hooks>,
    memory: PhantomData<&'a ()>,
}

impl<'a> Slots<'a> {
    /// # Safety
    /// `start` is aligned to 16 bytes, and what `shape` needs stays allocated for `'a` with no reference to it.
    #[inline(always)]
    pub unsafe fn new(start: *mut u8, shape: Shape, hooks: Option<Hooks>) -> Self {
        Self { start, shape, hooks, memory: PhantomData }
    }

    /// Tells the compiler the size of a slot, after checking it, and whether this is a vector.
    #[inline(always)]
    #[track_caller]
    pub fn of_shape(self, Shape { slot_bytes, key_words, .. }: Shape) -> Self {
        assert!(self.shape.slot_bytes == slot_bytes, "this container was made for other types");
        Self { shape: Shape { slot_bytes, key_words, ..self.shape }, ..self }
    }

    #[inline(always)]
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The one cell at `offset` bytes into a slot.
    #[inline(always)]
    pub fn cell<T: Pod>(&self, slot: u64, offset: usize) -> Cells<'a, T> {
        // With `of_shape`, the compiler settles the first check, and the second is one comparison in a main table.
        let bytes = usize::from(self.shape.slot_bytes);
        assert!(offset + size_of::<T>() <= bytes && (bytes | offset).is_multiple_of(align_of::<T>()));
        if slot >= self.shape.capacity {
            core::hint::cold_path();
            assert!(slot < self.shape.slots(), "slot out of bounds");
        }
        self.at(Header::BYTES + slot as usize * bytes + offset)
    }

    #[inline(always)]
    fn at<T: Pod>(&self, offset: usize) -> Cells<'a, T> {
        const { assert!(align_of::<T>() <= 16) };
        // SAFETY: the callers name a field of the header, or have checked the place and its alignment.
        unsafe { Cells::from_raw(self.start.wrapping_add(offset).cast(), 1, self.hooks) }
    }

    /// These three are the fields of the [`Header`].
    #[inline(always)]
    pub fn count(&self) -> Cells<'a, u64> {
        self.at(offset_of!(Header, count))
    }

    #[inline(always)]
    pub fn overflow_end(&self) -> Cells<'a, u64> {
        self.at(offset_of!(Header, overflow_end))
    }

    #[inline(always)]
    pub fn has_zero(&self) -> Cells<'a, u64> {
        self.at(offset_of!(Header, has_zero))
    }

    /// Notes that a hash table's `slot` is now in use.
    #[inline(always)]
    pub fn note_used(&self, slot: u64) {
        if slot >= self.shape.capacity && self.overflow_end().load(0) <= slot {
            self.overflow_end().fetch_max(0, slot + 1);
        }
    }
}
