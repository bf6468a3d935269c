//! Memory that threads share, read and written by value.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use bytemuck::Pod;

use super::hooks::Hooks;
use super::racy;
use crate::sealed::Sealed;

/// A slice of shared memory: a task's scratch, or a buffer.
///
/// A race between [`get`](Self::get) and a write gives a stale or mixed value, and nothing worse.
/// The other operations are atomic, and order nothing around them. Every index is checked: one
/// that is out of bounds panics.
#[derive(Clone, Copy)]
pub struct Cells<'a, T> {
    start: *mut T,
    len: usize,
    /// The elements from one cell to the next.
    stride: u32,
    /// The simulator's number for the heap block that the cells are in, or zero.
    #[cfg(not(target_arch = "nvptx64"))]
    block: u32,
    #[cfg(not(target_arch = "nvptx64"))]
    hooks: Option<Hooks>,
    memory: PhantomData<&'a ()>,
}

impl<'a, T: Pod> Cells<'a, T> {
    /// # Safety
    /// `start` is aligned, and `len` elements stay allocated for `'a` with no reference to them.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(start: *mut T, len: usize, _hooks: Option<Hooks>) -> Self {
        Self {
            start,
            len,
            stride: 1,
            #[cfg(not(target_arch = "nvptx64"))]
            block: 0,
            #[cfg(not(target_arch = "nvptx64"))]
            hooks: _hooks,
            memory: PhantomData,
        }
    }

    /// Cells that alternate with those of other tasks.
    ///
    /// # Safety
    /// As for [`from_raw`](Self::from_raw), with `stride` times the elements.
    #[inline(always)]
    pub(crate) unsafe fn strided(self, stride: u32) -> Self {
        Self { stride, ..self }
    }

    /// Has the simulator check at each access that its heap block `_block` is still live.
    #[inline(always)]
    pub(crate) fn watching(self, _block: u32) -> Self {
        Self {
            #[cfg(not(target_arch = "nvptx64"))]
            block: _block,
            ..self
        }
    }

    /// Views an ordinary slice as cells, to test code outside a job.
    pub fn from_mut(slice: &'a mut [T]) -> Self {
        // SAFETY: the exclusive borrow lasts for `'a`.
        unsafe { Self::from_raw(slice.as_mut_ptr(), slice.len(), None) }
    }

    /// The number of cells.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no cells.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Some of the cells.
    #[inline(always)]
    #[track_caller]
    #[must_use]
    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len, "range out of bounds");
        Self {
            start: self.start.wrapping_add(range.start * self.stride as usize),
            len: range.end - range.start,
            ..*self
        }
    }

    /// The same bytes as cells of another type, as many as fit.
    ///
    /// # Panics
    /// If the first cell is not aligned for `U`. Scratch and whole buffers are aligned to 16 bytes.
    /// Also if the size changes in the scratch of a one-thread procedure: the cells of a warp's
    /// tasks alternate there, so that lanes never meet in a bank of shared memory.
    #[inline(always)]
    #[track_caller]
    pub fn cast<U: Pod>(&self) -> Cells<'a, U> {
        let start = self.start.cast::<U>();
        assert!(align_of::<U>() <= align_of::<T>() || start.is_aligned(), "misaligned cast");
        assert!(
            self.stride == 1 || size_of::<U>() == size_of::<T>(),
            "a one-thread scratch cannot change its cell size"
        );
        Cells {
            start,
            len: self.len * size_of::<T>() / size_of::<U>(),
            stride: self.stride,
            #[cfg(not(target_arch = "nvptx64"))]
            block: self.block,
            #[cfg(not(target_arch = "nvptx64"))]
            hooks: self.hooks,
            memory: PhantomData,
        }
    }

    /// Reads a cell.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, index: usize) -> T {
        // SAFETY: the cell is in bounds.
        unsafe { racy::read(self.cell(index)) }
    }

    /// Writes a cell.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, index: usize, value: T) {
        // SAFETY: the cell is in bounds.
        unsafe { racy::write(self.cell(index), value) };
    }

    #[inline(always)]
    #[track_caller]
    fn cell(&self, index: usize) -> *mut T {
        // Indexing a slice gives `core`'s message, whose numbers cost the caller no local memory.
        let () = [(); usize::MAX][..self.len][index];
        #[cfg(not(target_arch = "nvptx64"))]
        if let Some(hooks) = self.hooks {
            core::hint::cold_path();
            hooks.check_block(self.block);
        }
        self.start.wrapping_add(index * self.stride as usize)
    }

    #[inline(always)]
    #[track_caller]
    fn atomic<A>(&self, index: usize) -> &A {
        const { assert!(size_of::<A>() == size_of::<T>() && align_of::<A>() == align_of::<T>()) };
        self.let_others_run();
        // SAFETY: the cell is in bounds, and callers name the atomic type with `T`'s layout.
        unsafe { &*self.cell(index).cast() }
    }

    #[inline(always)]
    fn let_others_run(&self) {
        #[cfg(not(target_arch = "nvptx64"))]
        if let Some(hooks) = self.hooks {
            hooks.preempt();
        }
    }
}

impl Cells<'_, u128> {
    /// Like [`get`](Self::get), but the compiler may not make narrower loads of it.
    #[inline(always)]
    pub(crate) fn get_whole(&self, index: usize) -> u128 {
        if cfg!(target_arch = "nvptx64") {
            // SAFETY: the cell is in bounds.
            unsafe { self.cell(index).read_volatile() }
        } else {
            self.get(index)
        }
    }
}

/// The types that can be added atomically: `u32`, `i32`, `u64`, `i64`, `f32` and `f64`.
pub trait Number: Pod + Sealed {
    #[doc(hidden)]
    fn fetch_add(cells: &Cells<'_, Self>, index: usize, value: Self) -> Self;
}

impl<T: Number> Cells<'_, T> {
    /// Adds to a cell, and returns its previous value. Integers wrap.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_add(&self, index: usize, value: T) -> T {
        T::fetch_add(self, index, value)
    }
}

macro_rules! integer_operations {
    ($($(#[$doc:meta])* $name:ident;)*) => {
        /// The types with every atomic operation: `u32`, `i32`, `u64` and `i64`.
        pub trait Integer: Number {
            $(#[doc(hidden)] fn $name(cells: &Cells<'_, Self>, index: usize, value: Self) -> Self;)*
            #[doc(hidden)]
            fn compare_exchange(cells: &Cells<'_, Self>, index: usize, old: Self, new: Self) -> Result<Self, Self>;
        }

        impl<T: Integer> Cells<'_, T> {$(
            $(#[$doc])*
            #[inline(always)]
            #[track_caller]
            pub fn $name(&self, index: usize, value: T) -> T {
                T::$name(self, index, value)
            }
        )*}

        integer_operations!(@impl [$($name)*] u32 AtomicU32);
        integer_operations!(@impl [$($name)*] i32 AtomicI32);
        integer_operations!(@impl [$($name)*] u64 AtomicU64);
        integer_operations!(@impl [$($name)*] i64 AtomicI64);
    };
    (@impl [$($name:ident)*] $integer:ident $atomic:ident) => {
        impl Sealed for $integer {}

        impl Number for $integer {
            integer_operations!(@forward fetch_add $atomic);
        }

        impl Integer for $integer {
            $(integer_operations!(@forward $name $atomic);)*

            #[inline(always)]
            #[track_caller]
            fn compare_exchange(cells: &Cells<'_, Self>, index: usize, old: Self, new: Self) -> Result<Self, Self> {
                cells.atomic::<$atomic>(index).compare_exchange(old, new, Relaxed, Relaxed)
            }
        }
    };
    (@forward $name:ident $atomic:ident) => {
        #[inline(always)]
        #[track_caller]
        fn $name(cells: &Cells<'_, Self>, index: usize, value: Self) -> Self {
            cells.atomic::<$atomic>(index).$name(value, Relaxed)
        }
    };
}

integer_operations! {
    /// Lowers a cell to `value`, and returns its previous value.
    fetch_min;
    /// Raises a cell to `value`, and returns its previous value.
    fetch_max;
    /// Sets the bits of `value` in a cell, and returns its previous value.
    fetch_or;
    /// Keeps only the bits of `value` in a cell, and returns its previous value.
    fetch_and;
    /// Replaces a cell, and returns its previous value.
    swap;
}

impl<T: Integer> Cells<'_, T> {
    /// Reads a cell afresh. Unlike [`get`](Self::get), it soon sees what running tasks store.
    #[inline(always)]
    #[track_caller]
    pub fn load(&self, index: usize) -> T {
        if cfg!(target_arch = "nvptx64") {
            // SAFETY: the cell is in bounds. A volatile load is the GPU's relaxed one.
            unsafe { self.cell(index).read_volatile() }
        } else {
            self.let_others_run();
            self.get(index)
        }
    }

    /// Replaces a cell with `new` if it holds `old`.
    ///
    /// # Errors
    /// The value that the cell held instead.
    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange(&self, index: usize, old: T, new: T) -> Result<T, T> {
        T::compare_exchange(self, index, old, new)
    }
}

macro_rules! floats {
    ($($float:ident $bits:ident $instruction:literal $register:ident;)*) => {$(
        impl Sealed for $float {}

        impl Number for $float {
            #[cfg(target_arch = "nvptx64")]
            #[inline(always)]
            #[track_caller]
            fn fetch_add(cells: &Cells<'_, Self>, index: usize, value: Self) -> Self {
                let cell = cells.cell(index);
                let old;
                // SAFETY: the cell is in bounds and aligned.
                unsafe {
                    core::arch::asm!($instruction, out($register) old, in(reg64) cell, in($register) value, options(nostack));
                }
                old
            }

            #[cfg(not(target_arch = "nvptx64"))]
            #[track_caller]
            fn fetch_add(cells: &Cells<'_, Self>, index: usize, value: Self) -> Self {
                let bits = cells.cast::<$bits>();
                let mut old = bits.get(index);
                while let Err(found) = bits.compare_exchange(index, old, (Self::from_bits(old) + value).to_bits()) {
                    old = found;
                }
                Self::from_bits(old)
            }
        }
    )*};
}

floats! {
    f32 u32 "atom.relaxed.gpu.add.f32 {}, [{}], {};" reg32;
    f64 u64 "atom.relaxed.gpu.add.f64 {}, [{}], {};" reg64;
}
