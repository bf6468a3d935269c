//! Moves self-contained tasks off a device and onto one, with the heap blocks that they own.

use std::slice;

use bytesize::ByteSize;
use serde_bytes::ByteBuf;
use swingletree_device::abi::{HEAP_UNIT, Region};
use swingletree_device::api::{Packer, ProcedureInfo};

use super::cargo::{Cargo, Parcel, Slots};
use super::driver::Driver;
use crate::site::Site;
use crate::{Error, Result};

impl Driver<'_> {
    /// Whether tasks leave as parcels. Nothing else then holds a heap block, so the heap can be emptied.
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

    /// Takes out the tasks that may move.
    pub fn unload(&mut self) -> Result<Cargo> {
        self.collect_parked()?;
        let slots = self.backlog.take(|info| info.self_contained);
        let cargo = self.pack(slots)?;
        self.has_ties &= !self.packs();
        Ok(cargo)
    }

    /// Makes parcels of those of `slots` that may own heap blocks. A range cannot, since it is copied.
    pub fn pack(&mut self, slots: Vec<Slots>) -> Result<Cargo> {
        let (graph, packs) = (self.graph, self.packs());
        let info =
            |slots: &Slots| -> &ProcedureInfo { &graph.graph_info.procedures[slots.procedure as usize] };
        let (owners, slots): (Vec<_>, _) =
            slots.into_iter().partition(|slots| packs && !info(slots).is_range());
        let mut parcels = Vec::new();
        for owners in &owners {
            for slot in owners.iter() {
                let (heap, name, mut slot) =
                    (self.heap.unwrap_or_default(), info(owners).name, slot.to_vec());
                let mut packer = Departure { site: self.site, heap, name, blocks: Vec::new() };
                (graph.pack)(owners.procedure, &mut slot, &self.settings.env, &mut packer);
                let blocks = packer.blocks.into_iter().collect::<Result<_>>()?;
                parcels.push(Parcel { procedure: owners.procedure, slot, blocks });
            }
        }
        Ok(Cargo { slots, parcels, parts: Vec::new() })
    }

    /// Empties the heap, and takes in as many of the last `parcels` as half of it has room for. No task
    /// in the backlog may own a block.
    pub fn unpack(&mut self, parcels: &mut Vec<Parcel>) -> Result<()> {
        self.prepare()?;
        let (heap, mut bytes, mut reserved) = (self.heap.unwrap_or_default(), Vec::new(), 0u64);
        let mut arrived = Vec::new();
        while let Some(parcel) = parcels.last() {
            let (before, mut slot) = (bytes.len(), parcel.slot.clone());
            let blocks = parcel.blocks.iter();
            let mut packer =
                Arrival { blocks, heap: heap.address, bytes: &mut bytes, reserved: &mut reserved };
            (self.graph.pack)(parcel.procedure, &mut slot, &self.settings.env, &mut packer);
            if !arrived.is_empty() && reserved.saturating_add(bytes.len() as u64) > heap.bytes / 2 {
                bytes.truncate(before);
                break;
            }
            if bytes.len() as u64 > heap.bytes {
                let procedure = self.graph.graph_info.procedures[parcel.procedure as usize].name;
                return Err(Error::HeapFull { procedure, heap: ByteSize(heap.bytes) });
            }
            arrived.push(Slots { procedure: parcel.procedure, count: 1, bytes: slot });
            parcels.pop();
        }
        arrived.into_iter().rev().for_each(|slots| self.backlog.add(slots.into()));
        for &offset in &self.settings.local {
            let bytes = self.site.buffers.size_at(offset).unwrap_or(0);
            self.site.executor.zero(&self.site.buffers.memory, offset, bytes)?;
        }
        self.stats.bytes_copied += bytes.len() as u64;
        self.refill_heap(&bytes)
    }
}

struct Departure<'a> {
    site: &'a mut Site,
    heap: Region,
    name: &'static str,
    blocks: Vec<Result<ByteBuf>>,
}

impl Packer for Departure<'_> {
    fn carry(&mut self, offset: u64, bytes: u64) -> u64 {
        let start = offset.wrapping_sub(self.heap.address);
        self.blocks.push(if start < self.heap.bytes && bytes <= self.heap.bytes - start {
            let mut block = vec![0; bytes as usize];
            self.site.executor.download(&self.site.buffers.memory, offset, &mut block).map(|()| block.into())
        } else {
            Err(Error::Luggage { procedure: self.name })
        });
        0
    }

    fn reserve(&mut self, _: u64) {}
}

struct Arrival<'a> {
    blocks: slice::Iter<'a, ByteBuf>,
    heap: u64,
    /// What the start of the heap is to hold.
    bytes: &'a mut Vec<u8>,
    reserved: &'a mut u64,
}

impl Packer for Arrival<'_> {
    fn carry(&mut self, _: u64, bytes: u64) -> u64 {
        // A handle without its block points nowhere, so the task that uses it fails.
        let Some(block) = self.blocks.next().filter(|block| block.len() as u64 == bytes) else {
            return u64::MAX;
        };
        let start = self.bytes.len();
        self.bytes.extend_from_slice(block);
        self.bytes.resize(start + bytes.max(HEAP_UNIT).next_power_of_two() as usize, 0);
        self.heap + start as u64
    }

    fn reserve(&mut self, bytes: u64) {
        *self.reserved = self.reserved.saturating_add(bytes);
    }
}
