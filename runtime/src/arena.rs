//! One stretch of device memory that handles are offsets into. It grows by moving.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use swingletree_device::abi::Region;
use swingletree_device::memory::{Address, Extent};

use crate::executor::{Allocation, Executor};
use crate::{Backend, Result};

/// A cache line, so that arrays are read in whole lines.
const ALIGN: u64 = 128;
const LEAST_BYTES: u64 = 1 << 16;

#[derive(Default)]
pub struct Arena {
    pub memory: Allocation,
    /// The live arrays, by their offsets.
    arrays: BTreeMap<u64, Extent>,
}

/// An array on the host. What `contents` lacks of its size is zeros.
#[derive(Clone, Serialize, Deserialize)]
pub struct Array {
    /// An [`Address`]. In a checkpoint of format 1, every tag is zero.
    start: u64,
    pub bytes: u64,
    #[serde(with = "serde_bytes")]
    pub contents: Vec<u8>,
}

/// Where the array after this one may start. An empty one takes room too, so that offsets differ.
fn end(offset: u64, bytes: u64) -> u64 {
    offset.saturating_add(bytes.max(1)).saturating_add(ALIGN - 1) / ALIGN * ALIGN
}

/// A tag that none of the last million allocations of this process had.
pub fn new_tag() -> u32 {
    /// Any thread increments it. It starts at random, since a checkpoint brings another process's tags.
    static NEXT: LazyLock<AtomicU32> = LazyLock::new(|| fastrand::u32(..).into());
    NEXT.fetch_add(1, Relaxed) % (Address::TAGS - 1) + 1
}

impl Array {
    pub fn offset(&self) -> u64 {
        Address(self.start).offset()
    }

    /// The size of an arena that holds `arrays`, if an arena could have placed them so.
    pub fn extent(arrays: &[Self]) -> Option<u64> {
        arrays.iter().try_fold(0, |free, array| {
            let (offset, filled) = (array.offset(), array.contents.len() as u64);
            let is_sound = offset >= free && offset.is_multiple_of(ALIGN) && filled <= array.bytes;
            is_sound.then(|| end(offset, array.bytes)).filter(|end| *end < Address::MOST_BYTES)
        })
    }
}

impl Arena {
    /// An arena with `arrays` at their offsets, in `bytes` bytes.
    pub fn holding(executor: &mut dyn Executor, arrays: &[Array], bytes: u64) -> Result<Self> {
        let memory = if bytes == 0 { Allocation::default() } else { executor.allocate(bytes)? };
        for array @ Array { bytes, contents, .. } in arrays {
            let (offset, filled) = (array.offset(), contents.len() as u64);
            executor.upload(&memory, offset, contents)?;
            // The host's fresh memory is zeros, and costs nothing until it is touched.
            if filled < *bytes && executor.device().backend == Backend::Cuda {
                executor.zero(&memory, offset + filled, bytes - filled)?;
            }
        }
        let entry =
            |array: &Array| (array.offset(), Extent { start: Address(array.start), bytes: array.bytes });
        Ok(Self { memory, arrays: arrays.iter().map(entry).collect() })
    }

    /// Copies the arrays to the host: of each, as many bytes as `kept` gives for its offset and size.
    pub fn save(&self, executor: &mut dyn Executor, kept: impl Fn(u64, u64) -> u64) -> Result<Vec<Array>> {
        let save = |(&offset, &Extent { start: Address(start), bytes })| {
            let mut contents = vec![0; kept(offset, bytes) as usize];
            executor.download(&self.memory, offset, &mut contents).map(|()| Array { start, bytes, contents })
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
        self.arrays.get(&offset).map(|array| array.bytes)
    }

    /// The live array that `part` is all or some of.
    pub fn array_of(&self, part: Extent) -> Option<Extent> {
        // An empty slice at an array's end has the offset at which the next array may start.
        let nearest = self.arrays.range(..=part.start.offset()).rev().take(2);
        nearest.map(|(_, array)| *array).find(|array| array.contains(part))
    }

    /// The start of `bytes` free bytes, if the arena has them without growing.
    pub fn take(&mut self, bytes: u64) -> Option<Address> {
        let starts =
            [0].into_iter().chain(self.arrays.iter().map(|(offset, array)| end(*offset, array.bytes)));
        let limits = self.arrays.keys().copied().chain([self.memory.bytes()]);
        let (offset, _) = starts.zip(limits).find(|(start, limit)| end(*start, bytes) <= *limit)?;
        let start = Address::new(new_tag(), offset);
        self.arrays.insert(offset, Extent { start, bytes });
        Some(start)
    }

    fn used_end(&self) -> u64 {
        self.arrays.last_key_value().map_or(0, |(offset, array)| end(*offset, array.bytes))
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

    /// The live arrays, in the order of their offsets.
    pub fn arrays(&self) -> Vec<Extent> {
        self.arrays.values().copied().collect()
    }

    /// `kept` is from [`arrays`](Self::arrays).
    pub fn release_all_but(&mut self, kept: &[Extent]) {
        self.arrays.retain(|offset, array| {
            kept.binary_search_by_key(offset, |kept| kept.start.offset()).is_ok_and(|at| kept[at] == *array)
        });
    }

    /// Frees the array that starts at `offset`.
    pub fn release(&mut self, offset: u64) {
        self.arrays.remove(&offset);
    }
}
