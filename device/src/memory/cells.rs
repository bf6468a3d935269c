//! Memory that threads share, read and written by value.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use bytemuck::Pod;

use super::hooks::Hooks;
use super::{atomic, racy};
use crate::sealed::Sealed;

/// A slice of shared memory: a task's scratch, or a buffer.
///
/// A race between [`get`](Self::get) and a write gives a stale or mixed value, and nothing worse.
/// The other operations are atomic, and order nothing around them unless their name says so; see also
/// [`fence`](crate::fence). Every index is checked: one that is out of bounds panics.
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
    pub(crate) fn atomic<A>(&self, index: usize) -> &A {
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

impl Cells<'_, u64> {
    /// Like [`fetch_add`](Self::fetch_add), with one atomic for all lanes that come here together.
    #[inline(always)]
    pub(crate) fn fetch_add_together(&self, index: usize, value: u64) -> u64 {
        atomic::add_together(self.atomic(index), value)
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

/// The types with a compare-and-swap: `u32`, `i32`, `u64`, `i64` and `u128`.
pub trait Exchangeable: Pod + Sealed {
    #[doc(hidden)]
    fn compare_exchange(cells: &Cells<'_, Self>, index: usize, old: Self, new: Self) -> Result<Self, Self>;
}

impl<T: Exchangeable> Cells<'_, T> {
    /// Replaces a cell with `new` if it holds `old`.
    ///
    /// For `u128` it is one instruction from compute capability 9.0 on, and takes a lock before that. No other access
    /// to such a cell is atomic: to read one whole, exchange a value for itself.
    ///
    /// # Errors
    /// The value that the cell held instead.
    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange(&self, index: usize, old: T, new: T) -> Result<T, T> {
        T::compare_exchange(self, index, old, new)
    }
}

impl Sealed for u128 {}

impl Exchangeable for u128 {
    #[inline(always)]
    #[track_caller]
    fn compare_exchange(cells: &Cells<'_, Self>, index: usize, old: Self, new: Self) -> Result<Self, Self> {
        cells.let_others_run();
        // SAFETY: the cell is in bounds.
        let found = unsafe { atomic::exchange_wide(cells.cell(index), old, new) };
        if found == old { Ok(found) } else { Err(found) }
    }
}

/// Declares a trait of atomic operations, and the methods of [`Cells`] that call them.
macro_rules! operations {
    ($(#[$about:meta])* $trait:ident: $first:ident + $second:ident { $($(#[$doc:meta])* $name:ident;)* }) => {
        $(#[$about])*
        pub trait $trait: $first + $second {
            $(#[doc(hidden)] fn $name(cells: &Cells<'_, Self>, index: usize, value: Self) -> Self;)*
        }

        impl<T: $trait> Cells<'_, T> {$(
            $(#[$doc])*
            #[inline(always)]
            #[track_caller]
            pub fn $name(&self, index: usize, value: T) -> T {
                T::$name(self, index, value)
            }
        )*}
    };
}

operations! {
    /// The types with atomic arithmetic: `u32`, `i32`, `u64`, `i64`, `f32` and `f64`.
    Number: Pod + Sealed {
        /// Adds to a cell, and returns its previous value. Integers wrap.
        fetch_add;
        /// Lowers a cell to `value`, and returns its previous value. Floats are ordered as by `total_cmp`.
        fetch_min;
        /// Raises a cell to `value`, and returns its previous value. Floats are ordered as by `total_cmp`.
        fetch_max;
    }
}

operations! {
    /// The types with every atomic operation: `u32`, `i32`, `u64` and `i64`.
    Integer: Number + Exchangeable {
        /// Sets the bits of `value` in a cell, and returns its previous value.
        fetch_or;
        /// Keeps only the bits of `value` in a cell, and returns its previous value.
        fetch_and;
        /// Replaces a cell, and returns its previous value.
        swap;
    }
}

impl<T: Number> Cells<'_, T> {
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

    /// Like [`load`](Self::load). If it reads what [`store_release`](Self::store_release) stored, this thread then sees
    /// all that the storing thread wrote before.
    #[inline(always)]
    #[track_caller]
    pub fn load_acquire(&self, index: usize) -> T {
        self.let_others_run();
        // SAFETY: the cell is in bounds.
        unsafe { atomic::load_acquire(self.cell(index)) }
    }

    /// Writes a cell, and publishes this thread's earlier writes to [`load_acquire`](Self::load_acquire).
    #[inline(always)]
    #[track_caller]
    pub fn store_release(&self, index: usize, value: T) {
        self.let_others_run();
        // SAFETY: the cell is in bounds.
        unsafe { atomic::store_release(self.cell(index), value) };
    }
}

macro_rules! integers {
    ($($integer:ident $atomic:ident;)*) => {$(
        impl Sealed for $integer {}

        impl Number for $integer {
            integers!(@forward $atomic: fetch_add fetch_min fetch_max);
        }

        impl Integer for $integer {
            integers!(@forward $atomic: fetch_or fetch_and swap);
        }

        impl Exchangeable for $integer {
            #[inline(always)]
            #[track_caller]
            fn compare_exchange(cells: &Cells<'_, Self>, index: usize, old: Self, new: Self) -> Result<Self, Self> {
                cells.atomic::<$atomic>(index).compare_exchange(old, new, Relaxed, Relaxed)
            }
        }
    )*};
    (@forward $atomic:ident: $($name:ident)*) => {$(
        #[inline(always)]
        #[track_caller]
        fn $name(cells: &Cells<'_, Self>, index: usize, value: Self) -> Self {
            cells.atomic::<$atomic>(index).$name(value, Relaxed)
        }
    )*};
}

integers! {
    u32 AtomicU32;
    i32 AtomicI32;
    u64 AtomicU64;
    i64 AtomicI64;
}

macro_rules! floats {
    ($($float:ident $bits:ident $signed:ident $instruction:literal $register:ident;)*) => {$(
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

            floats!(@extreme $bits $signed fetch_min fetch_max);
            floats!(@extreme $bits $signed fetch_max fetch_min);
        }
    )*};
    // Against a positive float, bits compare as signed integers. Against a negative one, as unsigned ones in reverse.
    (@extreme $bits:ident $signed:ident $name:ident $opposite:ident) => {
        #[inline(always)]
        #[track_caller]
        fn $name(cells: &Cells<'_, Self>, index: usize, value: Self) -> Self {
            Self::from_bits(if value.is_sign_positive() {
                cells.cast::<$signed>().$name(index, value.to_bits().cast_signed()).cast_unsigned()
            } else {
                cells.cast::<$bits>().$opposite(index, value.to_bits())
            })
        }
    };
}

floats! {
    f32 u32 i32 "atom.relaxed.gpu.add.f32 {}, [{}], {};" reg32;
    f64 u64 i64 "atom.relaxed.gpu.add.f64 {}, [{}], {};" reg64;
}
