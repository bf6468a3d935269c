//! The atomic operations that `core` lacks, or gets wrong on a GPU, where its loads and stores lose their ordering.
//!
//! Each takes a cell that is aligned and allocated, and that nothing holds a reference to.
#![allow(unsafe_code)]

pub use self::machine::*;

#[cfg(target_arch = "nvptx64")]
mod machine {
    use core::arch::asm;
    use core::sync::atomic::Ordering::Relaxed;
    use core::sync::atomic::{AtomicU32, AtomicU64};

    use bytemuck::Pod;

    // SAFETY: these are the signatures that LLVM gives the intrinsics.
    unsafe extern "C" {
        #[link_name = "llvm.nvvm.activemask"]
        safe fn active_lanes() -> u32;
        #[link_name = "llvm.nvvm.match.any.sync.i64"]
        safe fn lanes_with(mask: u32, value: u64) -> u32;
        #[link_name = "llvm.nvvm.vote.ballot.sync"]
        safe fn ballot(mask: u32, vote: bool) -> u32;
        #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
        safe fn shuffle(mask: u32, value: u32, lane: u32, clamp: u32) -> u32;
        #[link_name = "llvm.nvvm.read.ptx.sreg.lanemask.lt"]
        safe fn lanes_below() -> u32;
    }

    /// The lanes may be any of a warp, so they sum their values by a vote on each bit, and not by shuffles.
    #[inline(always)]
    pub fn add_together(cell: &AtomicU64, value: u64) -> u64 {
        let lanes = lanes_with(active_lanes(), core::ptr::from_ref(cell).addr() as u64);
        let (mut below, mut sum, mut bit) = (0u64, 0u64, 0);
        while bit < u64::BITS && ballot(lanes, value >> bit != 0) != 0 {
            let votes = ballot(lanes, value >> bit & 1 == 1);
            below = below.wrapping_add(u64::from((votes & lanes_below()).count_ones()) << bit);
            sum = sum.wrapping_add(u64::from(votes.count_ones()) << bit);
            bit += 1;
        }
        let start = if lanes & lanes_below() == 0 && sum != 0 { cell.fetch_add(sum, Relaxed) } else { 0 };
        let halves = bytemuck::cast::<u64, [u32; 2]>(start)
            .map(|half| shuffle(lanes, half, lanes.trailing_zeros(), 31));
        bytemuck::cast::<_, u64>(halves).wrapping_add(below)
    }

    /// Orders this thread's accesses before it against those after it, for all threads of the device. Put it before
    /// an atomic to release with that, and after one to acquire.
    #[inline(always)]
    pub fn fence() {
        // SAFETY: a fence.
        unsafe { asm!("fence.acq_rel.gpu;", options(nostack)) };
    }

    #[inline(always)]
    pub unsafe fn load_acquire<T: Pod>(cell: *mut T) -> T {
        let (narrow, wide): (u32, u64);
        // SAFETY: the caller's promise.
        unsafe {
            if size_of::<T>() == 4 {
                asm!("ld.acquire.gpu.b32 {}, [{}];", out(reg32) narrow, in(reg64) cell, options(nostack));
                bytemuck::cast(narrow)
            } else {
                asm!("ld.acquire.gpu.b64 {}, [{}];", out(reg64) wide, in(reg64) cell, options(nostack));
                bytemuck::cast(wide)
            }
        }
    }

    #[inline(always)]
    pub unsafe fn store_release<T: Pod>(cell: *mut T, value: T) {
        // SAFETY: the caller's promise.
        unsafe {
            if size_of::<T>() == 4 {
                asm!("st.release.gpu.b32 [{}], {};", in(reg64) cell, in(reg32) bytemuck::cast::<T, u32>(value), options(nostack));
            } else {
                asm!("st.release.gpu.b64 [{}], {};", in(reg64) cell, in(reg64) bytemuck::cast::<T, u64>(value), options(nostack));
            }
        }
    }

    /// Returns the previous value.
    #[inline(always)]
    pub unsafe fn exchange_wide(cell: *mut u128, old: u128, new: u128) -> u128 {
        if !crate::math::is_sm_90() {
            // SAFETY: the caller's promise.
            return unsafe { exchange_under_lock(cell, old, new) };
        }
        let (low, high): (u64, u64);
        // SAFETY: the caller's promise. The builder keeps the line only where this is reached.
        unsafe {
            asm!(
                concat!(
                    "{{ .reg .b128 old, new; mov.b128 old, {{{0}, {1}}}; mov.b128 new, {{{2}, {3}}}; ",
                    "atom.relaxed.gpu.cas.b128 old, [{4}], old, new; mov.b128 {{{0}, {1}}}, old; }} // swingletree needs sm_90",
                ),
                inout(reg64) old as u64 => low,
                inout(reg64) (old >> 64) as u64 => high,
                in(reg64) new as u64,
                in(reg64) (new >> 64) as u64,
                in(reg64) cell,
                options(nostack),
            );
        }
        u128::from(low) | u128::from(high) << 64
    }

    #[inline(always)]
    unsafe fn exchange_under_lock(cell: *mut u128, old: u128, new: u128) -> u128 {
        /// A lane takes one for the length of an exchange. The fences make that an acquire and a release.
        static LOCKS: [AtomicU32; 4096] = [const { AtomicU32::new(0) }; 4096];

        let (lock, halves) = (&LOCKS[cell.addr() / 16 % LOCKS.len()], cell.cast::<u64>());
        while lock.swap(1, Relaxed) != 0 {}
        fence();
        // SAFETY: the caller's promise. A volatile access is the GPU's relaxed one.
        let found = bytemuck::cast(unsafe { [halves.read_volatile(), halves.add(1).read_volatile()] });
        if found == old {
            // SAFETY: as above.
            unsafe {
                halves.write_volatile(new as u64);
                halves.add(1).write_volatile((new >> 64) as u64);
            }
        }
        fence();
        lock.swap(0, Relaxed);
        found
    }
}

#[cfg(not(target_arch = "nvptx64"))]
mod machine {
    use core::sync::atomic;
    use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

    use bytemuck::Pod;

    use crate::memory::racy;

    #[inline(always)]
    pub fn add_together(cell: &atomic::AtomicU64, value: u64) -> u64 {
        if value == 0 { 0 } else { cell.fetch_add(value, Relaxed) }
    }

    /// Orders this thread's accesses before it against those after it, for all threads of the device. Put it before
    /// an atomic to release with that, and after one to acquire.
    #[inline(always)]
    pub fn fence() {
        atomic::fence(AcqRel);
    }

    #[inline(always)]
    pub unsafe fn load_acquire<T: Pod>(cell: *mut T) -> T {
        // SAFETY: the caller's promise.
        let value = unsafe { racy::read(cell) };
        atomic::fence(Acquire);
        value
    }

    #[inline(always)]
    pub unsafe fn store_release<T: Pod>(cell: *mut T, value: T) {
        atomic::fence(Release);
        // SAFETY: the caller's promise.
        unsafe { racy::write(cell, value) };
    }

    #[inline(always)]
    pub unsafe fn exchange_wide(cell: *mut u128, old: u128, new: u128) -> u128 {
        // SAFETY: the caller's promise.
        let cell = unsafe { portable_atomic::AtomicU128::from_ptr(cell) };
        cell.compare_exchange(old, new, Relaxed, Relaxed).unwrap_or_else(|found| found)
    }
}
