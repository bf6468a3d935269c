//! One stretch of device memory that handles are offsets into. It grows by moving.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use swingletree_device::abi::Region;

use crate::executor::{Allocation, Executor};
use crate::{Backend, Result};

/// A cache line, so that arrays are read in whole lines.
const ALIGN: u64 = 128;
const LEAST_BYTES: u64 = 1 << 16;

#[derive(Default)]
pub struct Arena {
    pub memory: Allocation,
    /// The size of each array, by its offset.
    arrays: BTreeMap<u64, u64>,
}

/// An array on the host. What `contents` lacks of its size is zeros.
#[derive(Clone, Serialize, Deserialize)]
pub struct Array {
    pub offset: u64,
    pub bytes: u64,
    #[serde(with = "serde_bytes")]
    pub contents: Vec<u8>,
}

/// Where the array after this one may start. An empty one takes room too, so that offsets differ.
fn end(offset: u64, bytes: u64) -> u64 {
    offset.saturating_add(bytes.max(1)).saturating_add(ALIGN - 1) / ALIGN * ALIGN
}

impl Array {
    /// The size of an arena that holds `arrays`, if an arena could have placed them so.
    pub fn extent(arrays: &[Self]) -> Option<u64> {
        arrays.iter().try_fold(0, |free, Self { offset, bytes, contents }| {
            let is_sound = *offset >= free && offset.is_multiple_of(ALIGN) && contents.len() as u64 <= *bytes;
            is_sound.then(|| end(*offset, *bytes)).filter(|end| *end < 1 << 62)
        })
    }
}

impl Arena {
    /// An arena with `arrays` at their offsets, in `bytes` bytes.
    pub fn holding(executor: &mut dyn Executor, arrays: &[Array], bytes: u64) -> Result<Self> {
        let memory = if bytes == 0 { Allocation::default() } else { executor.allocate(bytes)? };
        for Array { offset, bytes, contents } in arrays {
            let filled = contents.len() as u64;
            executor.upload(&memory, *offset, contents)?;
            // The host's fresh memory is zeros, and costs nothing until it is touched.
            if filled < *bytes && executor.device().backend == Backend::Cuda {
                executor.zero(&memory, offset + filled, bytes - filled)?;
            }
        }
        Ok(Self { memory, arrays: arrays.iter().map(|array| (array.offset, array.bytes)).collect() })
    }

    /// Copies the arrays to the host: of each, as many bytes as `kept` gives for its offset and size.
    pub fn save(&self, executor: &mut dyn Executor, kept: impl Fn(u64, u64) -> u64) -> Result<Vec<Array>> {
        let save = |(&offset, &bytes)| {
            let mut contents = vec![0; kept(offset, bytes) as usize];
            executor.download(&self.memory, offset, &mut contents).map(|()| Array { offset, bytes, contents })
        };
        self.arrays.iter().map(save).collect()
    }

    pub fn region(&self) -> Region {
        Region { address: self.memory.address(), bytes: self.memory.bytes() }
    }

    pub fn is_empty(&self) -> bool {
        self.arrays.is_empty()
    }

    /// The size of the array that starts at `offset`.
    pub fn size_at(&self, offset: u64) -> Option<u64> {
        self.arrays.get(&offset).copied()
    }

    /// The offset of `bytes` free bytes, if the arena has them without growing.
    pub fn take(&mut self, bytes: u64) -> Option<u64> {
        let starts = [0].into_iter().chain(self.arrays.iter().map(|(offset, bytes)| end(*offset, *bytes)));
        let limits = self.arrays.keys().copied().chain([self.memory.bytes()]);
        let (offset, _) = starts.zip(limits).find(|(start, limit)| end(*start, bytes) <= *limit)?;
        self.arrays.insert(offset, bytes);
        Some(offset)
    }

    fn used_end(&self) -> u64 {
        self.arrays.last_key_value().map_or(0, |(offset, bytes)| end(*offset, *bytes))
    }

    /// The least size at which [`take`](Self::take) has `bytes`, and a size with room to spare.
    pub fn sizes_for(&self, bytes: u64) -> (u64, u64) {
        let least = end(self.used_end(), bytes);
        (least, least.max(self.memory.bytes() * 3 / 2).max(LEAST_BYTES) / ALIGN * ALIGN)
    }

    pub fn grow(&mut self, executor: &mut dyn Executor, bytes: u64) -> Result<()> {
        self.memory = executor.reallocate(&self.memory, bytes, self.used_end())?;
        Ok(())
    }

    pub fn offsets(&self) -> Vec<u64> {
        self.arrays.keys().copied().collect()
    }

    /// `kept` is from [`offsets`](Self::offsets).
    pub fn release_all_but(&mut self, kept: &[u64]) {
        self.arrays.retain(|offset, _| kept.binary_search(offset).is_ok());
    }

    /// Frees the array that starts at `offset`. False if none does.
    pub fn release(&mut self, offset: u64) -> bool {
        self.arrays.remove(&offset).is_some()
    }
}
