//! What ties tasks to a device, join frames and the heap, in a form that any device can take up.

use std::mem::offset_of;

use serde::{Deserialize, Serialize};
use swingletree_device::abi::{Allocators, FreeListHeads, HEAP_CLASSES, HEAP_UNIT, MAX_STRIPES};

use super::backlog::put;
use super::driver::Driver;
use super::luggage::HeapReader;
use super::slabs::Slabs;
use super::summary::field;
use crate::Result;
use crate::executor::{Allocation, Sanitizer};
use crate::workspace::{ControlMap, Fit, MOST_FRAME_BYTES};

#[derive(Clone, Serialize, Deserialize)]
pub struct Ties {
    pub open_joins: u32,
    /// From frame 1 on.
    frames: Blocks,
    /// Empty, except in a checkpoint of format 1.
    slabs: Slabs,
    pub heap: Blocks,
    /// Where the heap is among the buffers, since payloads name its blocks by that.
    pub heap_offset: Option<u64>,
}

/// The part of an allocator's memory that has been used.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Blocks {
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    /// For each size, where the free blocks start: in units, counted from 1.
    free: Vec<Vec<u32>>,
}

/// Where an allocator's state is in the [`Allocators`].
struct Allocator {
    unit: usize,
    fresh: usize,
    lists: usize,
    sizes: usize,
}

impl Allocator {
    const HEAP: Self = Self {
        unit: HEAP_UNIT as usize,
        fresh: offset_of!(Allocators, fresh_heap),
        lists: offset_of!(Allocators, free_heap),
        sizes: HEAP_CLASSES,
    };

    fn frames(frame_words: u32) -> Self {
        let (fresh, lists) = (offset_of!(Allocators, fresh_frames), offset_of!(Allocators, free_frames));
        Self { unit: 4 * frame_words as usize, fresh, lists, sizes: 1 }
    }

    fn head(&self, size: usize, shard: usize) -> usize {
        self.lists + size * size_of::<FreeListHeads>() + 8 * shard
    }

    /// Where a free block keeps the number of the next, if `block` is among `len` bytes.
    fn link(&self, block: u32, len: usize) -> Option<usize> {
        let start = (block as usize).checked_sub(1)? * self.unit;
        (start + 8 <= len).then_some(start)
    }

    fn used_bytes(&self, allocators: &[u8], capacity: u64) -> usize {
        field::<u64>(allocators, self.fresh).saturating_mul(self.unit as u64).min(capacity) as usize
    }

    /// Follows the free lists through `used` bytes. `word_at` reads the word at an offset of those.
    fn free_lists(
        &self,
        allocators: &[u8],
        used: usize,
        mut word_at: impl FnMut(usize) -> Result<u64>,
    ) -> Result<Vec<Vec<u32>>> {
        // A task that has freed a block twice may have made a loop.
        let (mut budget, mut lists) = (used / self.unit.max(1), vec![Vec::new(); self.sizes]);
        for (size, free) in lists.iter_mut().enumerate() {
            for shard in 0..MAX_STRIPES {
                let mut block = field::<u64>(allocators, self.head(size, shard)) as u32;
                while let Some(link) = self.link(block, used).filter(|_| budget != 0) {
                    free.push(block);
                    (block, budget) = (word_at(link)? as u32, budget - 1);
                }
            }
        }
        Ok(lists)
    }

    fn read(&self, allocators: &[u8], bytes: Vec<u8>) -> Result<Blocks> {
        Ok(Blocks { free: self.free_lists(allocators, bytes.len(), |at| Ok(field(&bytes, at)))?, bytes })
    }

    /// Spreads the free blocks over the `shards` lists that the device uses.
    fn write(&self, allocators: &mut [u8], Blocks { bytes, free }: &mut Blocks, shards: usize) {
        put(allocators, self.fresh, (bytes.len() / self.unit.max(1)) as u64);
        for (size, blocks) in free.iter().enumerate().take(self.sizes) {
            for (index, &block) in blocks.iter().enumerate() {
                let (head, Some(link)) = (self.head(size, index % shards), self.link(block, bytes.len()))
                else {
                    continue;
                };
                put(bytes, link, field::<u64>(allocators, head));
                put(allocators, head, u64::from(block));
            }
        }
    }
}

/// The size of the heap block that holds `bytes`.
pub fn block_size(bytes: u64) -> u64 {
    bytes.max(HEAP_UNIT).next_power_of_two()
}

fn live_bytes(used: usize, free: &[Vec<u32>]) -> u64 {
    let free = (0..HEAP_CLASSES).zip(free).map(|(class, blocks)| (blocks.len() as u64 * HEAP_UNIT) << class);
    free.fold(used as u64, u64::saturating_sub)
}

impl Blocks {
    pub fn live_bytes(&self) -> u64 {
        live_bytes(self.bytes.len(), &self.free)
    }

    /// Puts `contents` in a new block of a heap of `capacity` bytes, and returns its offset.
    pub fn allocate(&mut self, contents: &[u8], capacity: u64) -> Option<u64> {
        let size = block_size(contents.len() as u64);
        let class = (size / HEAP_UNIT).ilog2() as usize;
        let mut start = self.bytes.len();
        match (class..self.free.len()).find_map(|found| Some((found, self.free[found].pop()?))) {
            Some((found, unit)) => {
                (class..found).for_each(|half| self.free[half].push(unit + (1 << half)));
                start = (unit as usize - 1) * HEAP_UNIT as usize;
            }
            None if start as u64 + size <= capacity => self.bytes.resize(start + size as usize, 0),
            None => return None,
        }
        self.bytes.get_mut(start..start + contents.len())?.copy_from_slice(contents);
        Some(start as u64)
    }
}

impl Ties {
    pub fn frame_bytes(&self) -> u64 {
        self.frames.bytes.len() as u64
    }

    /// Whether they could have come from a job with frames of `frame_words` and a heap of `heap_bytes`.
    pub fn suit(&self, frame_words: u32, heap_bytes: u64) -> bool {
        let (heap, frame_bytes) = (self.heap.bytes.len() as u64, 4 * u64::from(frame_words));
        self.frames.bytes.len().is_multiple_of(frame_bytes as usize)
            && self.frame_bytes() < MOST_FRAME_BYTES
            && self.slabs.fit(self.frame_bytes(), frame_bytes)
            && heap.is_multiple_of(HEAP_UNIT)
            && heap <= heap_bytes
            && self.heap_offset.is_some() == (heap_bytes != 0)
    }
}

impl Driver<'_> {
    pub(super) fn can_have_ties(&self, fit: &Fit) -> bool {
        fit.frame_bytes != 0 || self.heap.is_some()
    }

    /// A copy of the frames and the heap, if any task may depend on them.
    pub fn save_ties(&mut self) -> Result<Option<Ties>> {
        let Some(fit) = self.fit.as_ref().filter(|fit| self.has_ties && self.can_have_ties(fit)) else {
            return Ok(self.arriving.clone());
        };
        let (site, heap) = (&mut *self.site, self.heap.unwrap_or_default());
        let mut download = |memory: &Allocation, offset: u64, len: usize| {
            let mut bytes = vec![0; len];
            site.executor.download(memory, if len == 0 { 0 } else { offset }, &mut bytes).map(|()| bytes)
        };
        let allocators = download(&site.workspace.control, 0, ControlMap::TRANSIENT as usize)?;
        let frames = Allocator::frames(self.graph.graph_info.frame_words());
        let first = frames.unit as u64;
        // The frames may be due to grow, so the fit may have more of them than the device.
        let capacity = fit.frame_bytes.min(site.workspace.frames.bytes()) / first.max(1);
        let used = frames.used_bytes(&allocators, capacity.saturating_sub(1) * first);
        let heap_used = Allocator::HEAP.used_bytes(&allocators, heap.bytes);
        Ok(Some(Ties {
            open_joins: self.open_joins,
            frames: frames.read(&allocators, download(&site.workspace.frames, first, used)?)?,
            slabs: Slabs::default(),
            heap: Allocator::HEAP
                .read(&allocators, download(&site.buffers.memory, heap.address, heap_used)?)?,
            heap_offset: self.heap.map(|heap| heap.address),
        }))
    }

    /// Finds the scheduler's memory, and puts `ties` in it.
    pub(super) fn restore_ties(&mut self, fit: &mut Fit, mut ties: Ties) -> Result<()> {
        let (site, frames) = (&mut *self.site, Allocator::frames(self.graph.graph_info.frame_words()));
        let used = ties.frames.bytes.len() / frames.unit.max(1);
        if let Some(free) = ties.frames.free.first_mut() {
            free.extend(ties.slabs.free_frames(&ties.frames.bytes, frames.unit));
        }
        while (fit.frames(&site.workspace).soft_limit as usize) < used && fit.grow_frames() {}
        site.workspace.provide(&mut *site.executor, fit, 0)?;
        let mut allocators = vec![0; ControlMap::TRANSIENT as usize];
        frames.write(&mut allocators, &mut ties.frames, fit.stripes() as usize);
        Allocator::HEAP.write(&mut allocators, &mut ties.heap, fit.stripes() as usize);
        site.executor.upload(&site.workspace.control, 0, &allocators)?;
        site.executor.upload(&site.workspace.frames, frames.unit as u64, &ties.frames.bytes)?;
        site.executor.upload(&site.buffers.memory, ties.heap_offset.unwrap_or(0), &ties.heap.bytes)?;
        site.executor.sanitizer().into_iter().for_each(Sanitizer::replace_heap);
        (self.open_joins, self.has_ties) = (ties.open_joins, true);
        Ok(())
    }

    /// The bytes of the heap's blocks that are not free.
    pub(super) fn live_heap_bytes(&mut self, reader: &mut HeapReader) -> Result<u64> {
        if !self.has_ties {
            return Ok(0);
        }
        let (site, mut allocators) = (&mut *self.site, vec![0; ControlMap::TRANSIENT as usize]);
        site.executor.download(&site.workspace.control, 0, &mut allocators)?;
        let used = Allocator::HEAP.used_bytes(&allocators, self.settings.heap_bytes);
        let word_at = |at| Ok(field(&reader.read(site, at as u64, 8)?, 0));
        Ok(live_bytes(used, &Allocator::HEAP.free_lists(&allocators, used, word_at)?))
    }

    /// Replaces the heap, in a graph that has no frames.
    pub(super) fn refill_heap(&mut self, mut heap: Blocks) -> Result<()> {
        let mut allocators = vec![0; ControlMap::TRANSIENT as usize];
        let stripes = self.fit.as_ref().map_or(1, Fit::stripes);
        Allocator::HEAP.write(&mut allocators, &mut heap, stripes as usize);
        self.site.executor.upload(&self.site.workspace.control, 0, &allocators)?;
        self.site.executor.sanitizer().into_iter().for_each(Sanitizer::replace_heap);
        self.has_ties = true;
        self.stats.bytes_copied += heap.bytes.len() as u64;
        self.site.executor.upload(
            &self.site.buffers.memory,
            self.heap.unwrap_or_default().address,
            &heap.bytes,
        )
    }
}
