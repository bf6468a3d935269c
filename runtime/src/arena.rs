//! One stretch of device memory that handles are offsets into. It grows by moving.

use std::collections::HashMap;

use range_alloc::RangeAllocator;
use swingletree_device::abi::Region;

use crate::Result;
use crate::executor::{Allocation, Executor};

/// A cache line, so that arrays are read in whole lines.
const ALIGN: u64 = 128;
const LEAST_BYTES: u64 = 1 << 16;

pub struct Arena {
    pub memory: Allocation,
    ranges: RangeAllocator<u64>,
    /// The end of each array, by its start.
    arrays: HashMap<u64, u64>,
}

impl Arena {
    pub fn new() -> Self {
        Self { memory: Allocation::default(), ranges: RangeAllocator::new(0..0), arrays: HashMap::new() }
    }

    pub fn region(&self) -> Region {
        Region { address: self.memory.address(), bytes: self.memory.bytes() }
    }

    /// The offset of `bytes` free bytes, if the arena has them without growing.
    pub fn take(&mut self, bytes: u64) -> Option<u64> {
        let bytes =
            bytes.max(1).checked_next_multiple_of(ALIGN).filter(|bytes| *bytes <= self.memory.bytes())?;
        let range = self.ranges.allocate_range(bytes).ok()?;
        self.arrays.insert(range.start, range.end);
        Some(range.start)
    }

    fn used_end(&self) -> u64 {
        self.arrays.values().copied().max().unwrap_or(0)
    }

    /// The least size at which [`take`](Self::take) has `bytes`, and a size with room to spare.
    pub fn sizes_for(&self, bytes: u64) -> (u64, u64) {
        let least = self.used_end().saturating_add(bytes.max(1)).saturating_add(ALIGN) / ALIGN * ALIGN;
        (least, least.max(self.memory.bytes() * 3 / 2).max(LEAST_BYTES) / ALIGN * ALIGN)
    }

    pub fn grow(&mut self, executor: &mut dyn Executor, bytes: u64) -> Result<()> {
        self.memory = executor.reallocate(&self.memory, bytes, self.used_end())?;
        if self.ranges.initial_range().is_empty() {
            self.ranges = RangeAllocator::new(0..bytes);
        } else {
            self.ranges.grow_to(bytes);
        }
        Ok(())
    }

    /// Frees the array that starts at `offset`. False if none does.
    pub fn release(&mut self, offset: u64) -> bool {
        self.arrays.remove(&offset).map(|end| self.ranges.free_range(offset..end)).is_some()
    }
}
