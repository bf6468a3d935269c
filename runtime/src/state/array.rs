//! An input or a buffer, copied to the host.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use swingletree_device::memory::Address;

/// A cache line, so that arrays are read in whole lines.
pub const ARRAY_ALIGN: u64 = 128;

#[derive(Clone, Serialize, Deserialize)]
pub struct Array {
    /// An [`Address`]. In a checkpoint of format 1, every tag is zero.
    pub start: u64,
    pub bytes: u64,
    /// What it lacks of `bytes` is zeros.
    #[serde(with = "serde_bytes")]
    pub contents: Vec<u8>,
}

/// Where the array after this one may start. An empty one takes room too, so that offsets differ.
pub fn array_end(offset: u64, bytes: u64) -> u64 {
    offset.saturating_add(bytes.max(1)).saturating_add(ARRAY_ALIGN - 1) / ARRAY_ALIGN * ARRAY_ALIGN
}

/// A tag for an [`Address`], which none of the last million allocations of this process had.
pub fn new_tag() -> u32 {
    /// Any thread increments it. It starts at random, since a checkpoint brings another process's tags.
    static NEXT: LazyLock<AtomicU32> = LazyLock::new(|| fastrand::u32(..).into());
    NEXT.fetch_add(1, Relaxed) % (Address::TAGS - 1) + 1
}

impl Array {
    pub fn offset(&self) -> u64 {
        Address(self.start).offset()
    }

    /// The size of an arena that holds `arrays`, or `None` if they overlap or are misplaced.
    pub fn arena_size(arrays: &[Self]) -> Option<u64> {
        arrays.iter().try_fold(0, |free, array| {
            let (offset, filled) = (array.offset(), array.contents.len() as u64);
            let is_valid = offset >= free && offset.is_multiple_of(ARRAY_ALIGN) && filled <= array.bytes;
            is_valid.then(|| array_end(offset, array.bytes)).filter(|end| *end < Address::MOST_BYTES)
        })
    }
}
