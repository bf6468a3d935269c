//! What ties tasks to a device, join frames and the heap, in a form that any device can take up.

use std::mem::offset_of;

use serde::{Deserialize, Serialize};
use swingletree_device::abi::{Allocators, FreeListHeads, HEAP_CLASSES, HEAP_UNIT, MAX_STRIPES};

use super::backlog::put;
use super::driver::Driver;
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
    heap: Blocks,
    /// Where the heap is among the buffers, since payloads name its blocks by that.
    pub heap_offset: Option<u64>,
}

/// The part of an allocator's memory that has been used.
#[derive(Clone, Serialize, Deserialize)]
struct Blocks {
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

    fn read(&self, allocators: &[u8], bytes: Vec<u8>) -> Blocks {
        // A task that has freed a block twice may have made a loop.
        let mut budget = bytes.len() / self.unit.max(1);
        let mut list = |size| {
            let mut free = Vec::new();
            for shard in 0..MAX_STRIPES {
                let mut block = field::<u64>(allocators, self.head(size, shard)) as u32;
                while let Some(link) = self.link(block, bytes.len()).filter(|_| budget != 0) {
                    free.push(block);
                    (block, budget) = (field::<u64>(&bytes, link) as u32, budget - 1);
                }
            }
            free
        };
        Blocks { free: (0..self.sizes).map(&mut list).collect(), bytes }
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
            frames: frames.read(&allocators, download(&site.workspace.frames, first, used)?),
            slabs: Slabs::default(),
            heap: Allocator::HEAP.read(&allocators, download(&site.buffers.memory, heap.address, heap_used)?),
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

    /// Starts the heap anew, with `blocks` at its start and nothing free among them.
    pub(super) fn refill_heap(&mut self, blocks: &[u8]) -> Result<()> {
        let mut allocators = vec![0; ControlMap::TRANSIENT as usize];
        put(&mut allocators, Allocator::HEAP.fresh, blocks.len() as u64 / HEAP_UNIT);
        self.site.executor.upload(&self.site.workspace.control, 0, &allocators)?;
        self.site.executor.sanitizer().into_iter().for_each(Sanitizer::replace_heap);
        self.has_ties = true;
        self.site.executor.upload(&self.site.buffers.memory, self.heap.unwrap_or_default().address, blocks)
    }
}
