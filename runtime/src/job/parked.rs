//! The tasks that a pause left in the pool, on their way to the backlog. There may be gigabytes of
//! them, so they move a piece at a time, and the job can stop between two pieces.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use swingletree_device::layout::Layout;
use tracing::info_span;

use super::backlog::{Backlog, age};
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
    pieces: Vec<Vec<u8>>,
    /// The age, the piece and the offset of each fetched chunk that holds tasks.
    chunks: BinaryHeap<Reverse<(u64, usize, usize)>>,
}

impl Parked {
    pub fn is_empty(&self) -> bool {
        self.on_device == 0 && self.chunks.is_empty()
    }

    /// Moves one piece on. Returns the bytes that were copied from the device.
    pub fn advance(&mut self, site: &mut Site, layout: &Layout, backlog: &mut Backlog) -> Result<u64> {
        let (chunk_bytes, count) = (layout.block.chunk_bytes as usize, self.on_device.min(piece(layout)));
        if count == 0 {
            let oldest = std::iter::from_fn(|| self.chunks.pop()).take(piece(layout) as usize);
            for Reverse((_, piece, offset)) in oldest {
                backlog.unpack(layout, &self.pieces[piece][offset..offset + chunk_bytes]);
            }
            if self.chunks.is_empty() {
                *self = Self::default();
            }
            return Ok(0);
        }
        let mut bytes = vec![0; count as usize * chunk_bytes];
        let _span = info_span!("download", bytes = bytes.len()).entered();
        self.on_device -= count;
        site.executor.download(&site.workspace.pool, self.on_device * chunk_bytes as u64, &mut bytes)?;
        let chunks = bytes.chunks_exact(chunk_bytes).enumerate();
        let number = self.pieces.len();
        self.chunks.extend(
            chunks.filter_map(|(index, chunk)| Some(Reverse((age(chunk)?, number, index * chunk_bytes)))),
        );
        self.pieces.push(bytes);
        Ok(count * chunk_bytes as u64)
    }
}
