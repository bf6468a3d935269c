//! Memory that is known by its address.

use std::alloc::{self, Layout};

use bytesize::ByteSize;

use crate::{Error, Result};

const ALIGN: u64 = 128;

/// Memory on a device or on the host, freed on drop.
#[derive(Default)]
pub struct Allocation {
    address: u64,
    bytes: u64,
    on_host: bool,
    release: Option<Box<dyn FnOnce() + Send>>,
}

impl Allocation {
    /// # Safety
    /// `bytes` bytes at `address` are valid, on the host too if `on_host`, until `release` is called.
    pub(super) unsafe fn new(
        address: u64,
        bytes: u64,
        on_host: bool,
        release: impl FnOnce() + Send + 'static,
    ) -> Self {
        Self { address, bytes, on_host, release: Some(Box::new(release)) }
    }

    /// Zeroed memory whose pages cost nothing until they are touched.
    pub(super) fn on_host(bytes: u64) -> Result<Self> {
        let refused = || Error::Allocation { needed: ByteSize(bytes) };
        // Asking for the alignment would make the allocator write the zeros itself.
        let layout =
            Layout::from_size_align(bytes.saturating_add(ALIGN) as usize, 8).map_err(|_| refused())?;
        // SAFETY: the size is not zero.
        let start = unsafe { alloc::alloc_zeroed(layout) }.expose_provenance();
        if start == 0 {
            return Err(refused());
        }
        // SAFETY: it frees this allocation, with its layout, once.
        let release = move || unsafe { alloc::dealloc(std::ptr::with_exposed_provenance_mut(start), layout) };
        // SAFETY: the extra bytes leave room for the alignment.
        Ok(unsafe { Self::new((start as u64).next_multiple_of(ALIGN), bytes, true, release) })
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The address of a range.
    ///
    /// # Panics
    /// If the range reaches past the end.
    pub(super) fn range(&self, offset: u64, bytes: u64) -> u64 {
        assert!(
            offset <= self.bytes && bytes <= self.bytes - offset,
            "this handle does not belong to the runtime"
        );
        self.address + offset
    }

    /// A pointer to a range of host memory. It is never null.
    pub(crate) fn host_range(&self, offset: u64, bytes: u64) -> *mut u8 {
        assert!(self.on_host || self.bytes == 0, "the host cannot reach this memory");
        std::ptr::with_exposed_provenance_mut(self.range(offset, bytes).max(ALIGN) as usize)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(release) = self.release.take() {
            release();
        }
    }
}
