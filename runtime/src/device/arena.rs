//! One allocation that holds many arrays. Handles are offsets into it, so it can grow by moving.

use std::collections::BTreeMap;

use swingletree_device::abi::Region;
use swingletree_device::memory::{Address, Extent};

use crate::backend::{Allocation, Executor};
use crate::error::Result;
use crate::options::Backend;
use crate::state::{ARRAY_ALIGN, Array, array_end, new_tag};

const LEAST_BYTES: u64 = 1 << 16;

#[derive(Default)]
pub struct Arena {
    memory: Allocation,
    /// The live arrays, by their offsets.
    arrays: BTreeMap<u64, Extent>,
}

impl Arena {
    /// An arena with `arrays` at their offsets, in `bytes` bytes.
    pub fn holding(executor: &mut dyn Executor, arrays: &[Array], bytes: u64) -> Result<Self> {
        let memory = if bytes == 0 { Allocation::default() } else { executor.allocate(bytes)? };
        for array @ Array { bytes, contents, .. } in arrays {
            let (offset, filled) = (array.offset(), contents.len() as u64);
            executor.upload(&memory, offset, contents)?;
            // The host's fresh memory is zeros, and costs nothing until it is touched.
            if filled < *bytes && !matches!(executor.info().backend, Backend::Cpu | Backend::Sim) {
                executor.zero(&memory, offset + filled, bytes - filled)?;
            }
        }
        let entry =
            |array: &Array| (array.offset(), Extent { start: Address(array.start), bytes: array.bytes });
        Ok(Self { memory, arrays: arrays.iter().map(entry).collect() })
    }

    /// Copies the arrays to the host, without the contents of those at the `blank` offsets.
    pub fn save(&self, executor: &mut dyn Executor, blank: &[u64]) -> Result<Vec<Array>> {
        let save = |(&offset, &Extent { start: Address(start), bytes })| {
            let mut contents = vec![0; if blank.contains(&offset) { 0 } else { bytes as usize }];
            executor.download(&self.memory, offset, &mut contents).map(|()| Array { start, bytes, contents })
        };
        self.arrays.iter().map(save).collect()
    }

    pub fn memory(&self) -> &Allocation {
        &self.memory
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
            [0].into_iter().chain(self.arrays.iter().map(|(offset, array)| array_end(*offset, array.bytes)));
        let limits = self.arrays.keys().copied().chain([self.memory.bytes()]);
        let (offset, _) = starts.zip(limits).find(|(start, limit)| array_end(*start, bytes) <= *limit)?;
        let start = Address::new(new_tag(), offset);
        self.arrays.insert(offset, Extent { start, bytes });
        Some(start)
    }

    fn used_end(&self) -> u64 {
        self.arrays.last_key_value().map_or(0, |(offset, array)| array_end(*offset, array.bytes))
    }

    /// The least size at which [`take`](Self::take) has `bytes`, and a size with room to spare.
    pub fn sizes_for(&self, bytes: u64) -> (u64, u64) {
        let least = array_end(self.used_end(), bytes);
        (least, least.max(self.memory.bytes() * 3 / 2).max(LEAST_BYTES) / ARRAY_ALIGN * ARRAY_ALIGN)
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
