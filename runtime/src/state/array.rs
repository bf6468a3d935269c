//! An input or a buffer, copied to the host.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use swingletree_device::abi::{CONTAINER_BYTES, Header, PAGE_BYTES, PAGES, Shape};
use swingletree_device::memory::Address;

/// A cache line, so that arrays are read in whole lines.
pub const ARRAY_ALIGN: u64 = 128;
/// The offsets of ordinary arrays. The heap may grow into those after them, but for the last page, which is never used.
pub const ARRAY_OFFSETS: Range<u64> = 0..500 * PAGE_BYTES;
pub const HEAP_OFFSET: u64 = ARRAY_OFFSETS.end;
/// A container starts at each multiple of `CONTAINER_BYTES` among these.
pub const CONTAINER_OFFSETS: Range<u64> = PAGES as u64 * PAGE_BYTES..Address::MOST_BYTES;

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

    /// The shape of the container that this is, if it is one that tasks can use safely.
    pub fn shape(&self) -> Option<Shape> {
        let shape = bytemuck::pod_read_unaligned::<Header>(self.contents.get(..size_of::<Header>())?).shape;
        let key_end = u32::from(shape.key_offset) + 4 * u32::from(shape.key_words);
        let is_valid = CONTAINER_OFFSETS.contains(&self.offset())
            && self.offset().is_multiple_of(CONTAINER_BYTES)
            && (1..CONTAINER_BYTES).contains(&shape.capacity)
            && shape == shape.with_capacity(shape.capacity)
            && shape.overflow_tables <= Shape::MOST_TABLES
            && key_end.max(1) <= shape.slot_bytes.into()
            && shape.bytes(shape.slots()) == self.bytes
            && self.bytes <= CONTAINER_BYTES;
        is_valid.then_some(shape)
    }

    /// The offsets of each allocation that it takes to hold `arrays`, or `None` if they overlap or are misplaced.
    pub fn segments(arrays: &[Self]) -> Option<Vec<Range<u64>>> {
        let mut segments: Vec<Range<u64>> = Vec::new();
        for array in arrays {
            let (offset, end) = (array.offset(), array_end(array.offset(), array.bytes));
            let is_placed = end <= ARRAY_OFFSETS.end || array.shape().is_some();
            if !is_placed || !offset.is_multiple_of(ARRAY_ALIGN) || array.contents.len() as u64 > array.bytes
            {
                return None;
            }
            let page = offset / PAGE_BYTES * PAGE_BYTES;
            match segments.last_mut() {
                Some(last) if offset < last.end => return None,
                Some(last) if page < last.end => last.end = end,
                _ => segments.push(page..end),
            }
        }
        Some(segments)
    }
}
