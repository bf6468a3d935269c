//! Tasks in the form that a kernel reads: *chunks* of one size, each a header and slots of one procedure.

use std::mem::offset_of;

use swingletree_device::abi::{ChunkHeader, log_entry_words};
use swingletree_device::api::GraphInfo;
use swingletree_device::layout::Layout;

use super::bytes::{field, put};
use super::records::Records;
use super::tasks::{Tasks, slot_bytes};

const HEADER: usize = size_of::<ChunkHeader>();

/// Puts `count` slots in a chunk of zeros.
pub fn write_chunk(chunk: &mut [u8], procedure: usize, count: usize, slots: &[u8]) {
    put(chunk, offset_of!(ChunkHeader, procedure), procedure as u16);
    put(chunk, offset_of!(ChunkHeader, count), count as u32);
    chunk[HEADER..][..slots.len()].copy_from_slice(slots);
}

/// The tasks of each chunk that has some, with the time at which it was filled.
pub fn read_chunks(graph_info: &GraphInfo, layout: &Layout, chunks: &[u8]) -> Vec<(u64, Tasks)> {
    let read = |chunk: &[u8]| {
        let count =
            Some(field::<u32>(chunk, offset_of!(ChunkHeader, count)) as usize).filter(|count| *count != 0)?;
        let procedure = u32::from(field::<u16>(chunk, offset_of!(ChunkHeader, procedure)));
        let first = usize::from(field::<u16>(chunk, offset_of!(ChunkHeader, first)));
        let size = slot_bytes(&graph_info.procedures[procedure as usize]);
        let slots = Records::new(count, chunk[HEADER + first * size..][..count * size].to_vec());
        Some((field(chunk, offset_of!(ChunkHeader, key)), Tasks { procedure, slots }))
    };
    chunks.chunks_exact(layout.block.chunk_bytes as usize).filter_map(read).collect()
}

/// The procedure and the slot of each task in an evicted chunk of an overflow log, newest first.
pub fn read_log<'c>(graph_info: &GraphInfo, chunk: &'c [u8]) -> impl Iterator<Item = (u32, &'c [u8])> {
    let mut entries = &chunk[HEADER..][..4 * field::<u32>(chunk, offset_of!(ChunkHeader, count)) as usize];
    std::iter::from_fn(move || {
        let procedure = field::<u32>(entries, entries.len().checked_sub(4)?);
        let info = &graph_info.procedures[procedure as usize];
        let entry = entries.split_off(entries.len() - 4 * log_entry_words(info.slot_words) as usize..)?;
        Some((procedure, &entry[..slot_bytes(info)]))
    })
}
