//! Reads and writes of memory that another thread may be writing. A race gives a stale or mixed value,
//! but always one value: what a bounds check has seen is what is then used.
#![allow(unsafe_code)]

pub use self::machine::{read, write};

/// Atomic accesses would bypass the first-level cache, and could not be merged into vectors. So these are
/// plain ones, which PTX allows to race. LLVM makes the result of such a load `undef`, which may differ at
/// each use; an empty `asm!` freezes it, and costs no instruction.
#[cfg(target_arch = "nvptx64")]
mod machine {
    use core::arch::asm;
    use core::mem::MaybeUninit;

    use bytemuck::Pod;

    /// # Safety
    /// `cell` is aligned and allocated.
    #[inline(always)]
    pub unsafe fn read<T: Pod>(cell: *mut T) -> T {
        // SAFETY: the caller's promise.
        let mut value = unsafe { cell.cast::<MaybeUninit<T>>().read() };
        macro_rules! freeze {
            ($piece:ty, $class:ident) => {
                for index in 0..size_of::<T>() / size_of::<$piece>() {
                    // SAFETY: the piece is within `value` and aligned. The `asm!` is a comment.
                    unsafe {
                        let piece = value.as_mut_ptr().cast::<$piece>().add(index);
                        let loaded = piece.cast::<MaybeUninit<$piece>>().read();
                        asm!("// {}", inout($class) loaded => *piece, options(pure, nomem, nostack));
                    }
                }
            };
        }
        match align_of::<T>() {
            1 => freeze!(u8, reg16),
            2 => freeze!(u16, reg16),
            4 => freeze!(u32, reg32),
            _ => freeze!(u64, reg64),
        }
        // SAFETY: every piece has a value, and any bytes make a valid `T`.
        unsafe { value.assume_init() }
    }

    /// # Safety
    /// `cell` is aligned and allocated.
    #[inline(always)]
    pub unsafe fn write<T: Pod>(cell: *mut T, value: T) {
        // SAFETY: the caller's promise.
        unsafe { cell.write(value) }
    }
}

/// Relaxed atomic accesses, which are ordinary moves.
#[cfg(not(target_arch = "nvptx64"))]
mod machine {
    use core::sync::atomic::Ordering::Relaxed;
    use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

    use bytemuck::Pod;

    /// # Safety
    /// `cell` is aligned and allocated.
    #[inline(always)]
    pub unsafe fn read<T: Pod>(cell: *mut T) -> T {
        let mut value = T::zeroed();
        // SAFETY: the caller's promise.
        unsafe { copy(cell, &raw mut value) };
        value
    }

    /// # Safety
    /// `cell` is aligned and allocated.
    #[inline(always)]
    pub unsafe fn write<T: Pod>(cell: *mut T, mut value: T) {
        // SAFETY: the caller's promise.
        unsafe { copy(&raw mut value, cell) }
    }

    #[inline(always)]
    unsafe fn copy<T: Pod>(from: *mut T, to: *mut T) {
        macro_rules! pieces {
            ($atomic:ty) => {
                for piece in 0..size_of::<T>() / size_of::<$atomic>() {
                    let (from, to) =
                        // SAFETY: the caller passes valid pointers, aligned for `T` and so for the piece.
                        unsafe { (&*from.cast::<$atomic>().add(piece), &*to.cast::<$atomic>().add(piece)) };
                    to.store(from.load(Relaxed), Relaxed);
                }
            };
        }
        match align_of::<T>() {
            1 => pieces!(AtomicU8),
            2 => pieces!(AtomicU16),
            4 => pieces!(AtomicU32),
            _ => pieces!(AtomicU64),
        }
    }
}
