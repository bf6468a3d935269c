//! The tasks that a pause left in the pool, on their way to the backlog. There may be gigabytes of
//! them, so they move a piece at a time, and the job can stop between two pieces.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use swingletree_device::layout::Layout;
use tracing::info_span;

use super::backlog::{Backlog, Label};
use crate::Result;
use crate::site::Site;

/// How many chunks make a piece: a few milliseconds of copying.
pub fn piece(layout: &Layout) -> u64 {
    (8 << 20) / u64::from(layout.block.chunk_bytes)
}

#[derive(Default)]
pub struct Parked {
    /// The chunks at the start of the pool that are still to be fetched.
    pub on_device: u64,
    /// Where each piece arrives. Most of a pool is often empty, and memory is slow at its first use.
    landing: Vec<u8>,
    /// The slots that were in each piece.
    pieces: Vec<Vec<u8>>,
    chunks: BinaryHeap<Reverse<Fetched>>,
}

/// A chunk that held tasks. They sort by age, and then as they lay in the pool, whose end is fetched first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fetched {
    age: u64,
    piece: Reverse<usize>,
    start: usize,
    len: usize,
    label: Label,
}

impl Parked {
    pub fn is_empty(&self) -> bool {
        self.on_device == 0 && self.chunks.is_empty()
    }

    /// Moves one piece on. Returns the bytes that were copied from the device.
    pub fn advance(&mut self, site: &mut Site, layout: &Layout, backlog: &mut Backlog) -> Result<u64> {
        let copied = if self.on_device == 0 {
            let oldest = std::iter::from_fn(|| self.chunks.pop()).take(piece(layout) as usize);
            for Reverse(Fetched { piece: Reverse(piece), start, len, label, .. }) in oldest {
                backlog.push(&label, &self.pieces[piece][start..][..len]);
            }
            0
        } else {
            self.fetch(site, layout, backlog)?
        };
        if self.is_empty() {
            *self = Self::default();
        }
        Ok(copied)
    }

    fn fetch(&mut self, site: &mut Site, layout: &Layout, backlog: &Backlog) -> Result<u64> {
        let (chunk_bytes, count) = (u64::from(layout.block.chunk_bytes), self.on_device.min(piece(layout)));
        let _span = info_span!("download", bytes = count * chunk_bytes).entered();
        self.landing.resize((count * chunk_bytes) as usize, 0);
        self.on_device -= count;
        site.executor.download(&site.workspace.pool, self.on_device * chunk_bytes, &mut self.landing)?;
        let full = backlog.open(layout, &self.landing);
        let mut kept = Vec::with_capacity(full.clone().map(|(_, slots)| slots.len()).sum());
        for (label, slots) in full {
            let (piece, start, len) = (Reverse(self.pieces.len()), kept.len(), slots.len());
            self.chunks.push(Reverse(Fetched { age: label.age, piece, start, len, label }));
            kept.extend_from_slice(slots);
        }
        self.pieces.push(kept);
        Ok(count * chunk_bytes)
    }
}
