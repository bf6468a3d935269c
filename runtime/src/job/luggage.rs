//! Moves self-contained tasks off a device and onto one, with the heap blocks that they own.

use std::collections::{HashMap, HashSet};

use bytesize::ByteSize;
use swingletree_device::abi::Region;
use swingletree_device::memory::Address;
use tracing::warn;

use super::cargo::{Cargo, Parcel, Slots};
use super::driver::Driver;
use super::saved::Setup;
use super::summary::field;
use super::ties::block_size;
use crate::site::Site;
use crate::{Error, Result};

/// A copy of this many bytes from a GPU takes little longer than one of a single word.
const PAGE_BYTES: u64 = 16 << 10;
/// Buffers are compared in pieces of this size, so that no second copy of them is needed.
const PIECE_BYTES: usize = 8 << 20;
/// Between the two calls of `pack`, a handle to the `n`th block has this offset less `n`, which no heap reaches.
const PLACEHOLDER: u64 = Address::MOST_BYTES - 1;

/// Reads a heap in pages, so that many small blocks take few copies.
pub struct HeapReader {
    heap: Region,
    pages: HashMap<u64, Vec<u8>>,
}

impl HeapReader {
    pub fn read(&mut self, site: &mut Site, start: u64, len: u64) -> Result<Vec<u8>> {
        let mut download = |start: u64, len: u64| {
            let mut bytes = vec![0; len as usize];
            site.executor
                .download(&site.buffers.memory, self.heap.address + start, &mut bytes)
                .map(|()| bytes)
        };
        let page = start / PAGE_BYTES * PAGE_BYTES;
        if start + len > page + PAGE_BYTES {
            return download(start, len);
        }
        if !self.pages.contains_key(&page) {
            self.pages.insert(page, download(page, PAGE_BYTES.min(self.heap.bytes - page))?);
        }
        Ok(self.pages[&page][(start - page) as usize..][..len as usize].to_vec())
    }
}

/// The pairs of words in a slot that could be handles: an offset, and a number of elements.
fn possible_handles(slot: &[u8]) -> impl Iterator<Item = (u64, u64)> {
    slot.windows(16).step_by(4).map(|words| (Address(field(words, 0)).offset(), field(words, 8)))
}

impl Driver<'_> {
    /// Whether tasks leave as parcels.
    pub fn packs(&self) -> bool {
        self.settings.heap_bytes != 0 && self.graph.is_self_contained() && self.arriving.is_none()
    }

    /// Whether any of its tasks may move. A phase would have to end on all devices at once.
    pub fn can_share(&self) -> bool {
        let graph_info = self.graph.graph_info;
        graph_info.phases.is_empty()
            && graph_info.procedures.iter().any(|info| info.self_contained)
            && (self.settings.heap_bytes == 0 || self.packs())
    }

    /// Takes out the tasks that may move. After an error they are all still here.
    pub fn unload(&mut self) -> Result<Cargo> {
        self.collect_parked()?;
        if !self.packs() {
            return Ok(Cargo { slots: self.backlog.take(|info| info.self_contained), ..Cargo::default() });
        }
        let cargo = self.pack()?;
        self.backlog.take(|_| true);
        self.has_ties = false;
        Ok(cargo)
    }

    /// Says, once in a job, why its tasks stay on this device.
    pub fn warn_once(&mut self, reason: impl std::fmt::Display) {
        if !std::mem::replace(&mut self.has_warned, true) {
            warn!("{reason}");
        }
    }

    fn is_shared(&self, offset: u64) -> bool {
        let Self { settings, per_device, heap, .. } = self;
        !settings.local.contains(&offset)
            && !per_device.contains(&offset)
            && heap.is_none_or(|heap| heap.address != offset)
    }

    /// Whether a buffer that all devices must agree on differs from its copy in `setup`.
    pub fn has_written(&mut self, setup: &Setup) -> Result<bool> {
        let mut now = Vec::new();
        for array in &setup.buffers {
            let contents = if self.is_shared(array.offset()) { &array.contents[..] } else { &[] };
            for (offset, before) in (array.offset()..).step_by(PIECE_BYTES).zip(contents.chunks(PIECE_BYTES))
            {
                now.resize(before.len(), 0);
                self.site.executor.download(&self.site.buffers.memory, offset, &mut now)?;
                if now != before {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// A copy of the backlog, in which each task has the heap blocks that it owns.
    ///
    /// The blocks that `pack` names must be all the live ones, and have one handle each. Otherwise some task
    /// would arrive with a handle to memory that stayed behind.
    pub fn pack(&mut self) -> Result<Cargo> {
        let (graph, heap, tasks) = (self.graph, self.heap.unwrap_or_default(), self.backlog.slots());
        let info = |id: u32| &graph.graph_info.procedures[id as usize];
        let refusal = |reason: String| {
            let names: Vec<_> =
                tasks.iter().map(|slots| format!("`{}`", info(slots.procedure).name)).collect();
            Err(Error::Unpackable { procedures: names.join(" and "), reason })
        };
        let (mut cargo, mut named, mut handles) = (Cargo::default(), Vec::new(), HashSet::new());
        for slots in &tasks {
            // A range is cut into pieces that share its payload, so it can own nothing.
            if info(slots.procedure).is_range() {
                cargo.slots.push(slots.clone());
                continue;
            }
            for original in slots.iter() {
                let mut slot = original.to_vec();
                let first = named.len();
                graph.pack(slots.procedure, &mut slot, &self.settings.env, |offset, bytes| {
                    handles.extend(
                        possible_handles(original).filter(|(start, len)| {
                            *start == offset && *len != 0 && bytes.is_multiple_of(*len)
                        }),
                    );
                    named.push((offset.wrapping_sub(heap.address), bytes));
                    PLACEHOLDER - (named.len() - 1) as u64
                });
                if named[first..]
                    .iter()
                    .any(|&(start, bytes)| start >= heap.bytes || bytes > heap.bytes - start)
                {
                    return Err(Error::Luggage { procedure: info(slots.procedure).name });
                }
                cargo.parcels.push(Parcel { procedure: slots.procedure, slot, blocks: Vec::new() });
            }
        }
        let mut blocks: Vec<_> =
            named.iter().map(|&(start, bytes)| start..start + block_size(bytes)).collect();
        blocks.sort_unstable_by_key(|block| block.start);
        let slots = cargo
            .slots
            .iter()
            .flat_map(Slots::iter)
            .chain(cargo.parcels.iter().map(|parcel| &parcel.slot[..]));
        if blocks.windows(2).any(|pair| pair[0].end > pair[1].start)
            || slots
                .flat_map(possible_handles)
                .any(|handle| handle.0 >= heap.address && handles.contains(&handle))
        {
            return refusal("they have two handles to one heap block".to_owned());
        }
        let mut reader = HeapReader { heap, pages: HashMap::new() };
        let live = if tasks.is_empty() && !self.buffers_may_hold_handles() {
            0
        } else {
            self.live_heap_bytes(&mut reader)?
        };
        let carried: u64 = blocks.iter().map(|block| block.end - block.start).sum();
        if carried != live {
            return refusal(format!("`pack` names {carried} bytes of the heap, and {live} are in use"));
        }
        // A second call finds the handles that `pack` has kept. The blocks of the others are dropped.
        for parcel in &mut cargo.parcels {
            let mut kept = Vec::new();
            graph.pack(parcel.procedure, &mut parcel.slot, &self.settings.env, |offset, _| {
                kept.extend(named.get((PLACEHOLDER - offset) as usize).copied());
                0
            });
            for (start, bytes) in kept {
                parcel.blocks.push(reader.read(self.site, start, bytes)?.into());
            }
        }
        Ok(cargo)
    }

    fn buffers_may_hold_handles(&self) -> bool {
        self.site
            .buffers
            .arrays()
            .iter()
            .any(|array| array.bytes >= 16 && self.is_shared(array.start.offset()))
    }

    /// Takes in as many of the last `parcels` as half of the free heap has room for. No task in the backlog
    /// may own a block.
    pub fn unpack(&mut self, parcels: &mut Vec<Parcel>) -> Result<()> {
        self.prepare()?;
        let kept = if self.buffers_may_hold_handles() { self.save_ties()? } else { None };
        let mut image = kept.map(|ties| ties.heap).filter(|heap| heap.live_bytes() != 0).unwrap_or_default();
        let (graph, heap, env) = (self.graph, self.heap.unwrap_or_default(), &self.settings.env);
        let (room, mut needed, mut arrived) = ((heap.bytes - image.live_bytes()) / 2, 0u64, Vec::new());
        while let Some(parcel) = parcels.last() {
            let reserved = graph.pack(parcel.procedure, &mut parcel.slot.clone(), env, |_, _| 0);
            let sizes = parcel.blocks.iter().map(|block| block_size(block.len() as u64));
            needed = sizes.chain([reserved]).fold(needed, u64::saturating_add);
            if !arrived.is_empty() && needed > room {
                break;
            }
            let procedure = graph.graph_info.procedures[parcel.procedure as usize].name;
            let starts = parcel
                .blocks
                .iter()
                .map(|block| Some((image.allocate(block, heap.bytes)?, block.len() as u64)));
            let starts = starts
                .collect::<Option<Vec<_>>>()
                .ok_or(Error::HeapFull { procedure, heap: ByteSize(heap.bytes) })?;
            let (mut starts, mut slot) = (starts.into_iter(), parcel.slot.clone());
            // A handle without its block points nowhere, so the task that uses it fails.
            graph.pack(parcel.procedure, &mut slot, env, |_, bytes| {
                starts
                    .next()
                    .filter(|(_, len)| *len == bytes)
                    .map_or(u64::MAX, |(start, _)| heap.address + start)
            });
            arrived.push(Slots { procedure: parcel.procedure, count: 1, bytes: slot });
            parcels.pop();
        }
        arrived.into_iter().rev().for_each(|slots| self.backlog.add(slots.into()));
        for &offset in &self.settings.local {
            let bytes = self.site.buffers.size_at(offset).unwrap_or(0);
            self.site.executor.zero(&self.site.buffers.memory, offset, bytes)?;
        }
        self.refill_heap(image)
    }
}
