//! The kernel's first argument: where everything is, and what the launch starts with.

use bytemuck::{Pod, Zeroable};

use super::container::Rehash;
use super::layout::BlockLayout;
use super::trace::TraceBuffer;
use crate::limits::MAX_PHASES;

/// A stretch of device memory.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Region {
    pub address: u64,
    pub bytes: u64,
}

/// Blocks of one size, numbered from 1.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Pool {
    /// Where block 0 would be.
    pub address: u64,
    /// Taking a block past this one asks for a pause.
    pub soft_limit: u32,
    pub last: u32,
}

/// The job's heap. Its sizes are in units of `HEAP_UNIT` bytes.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Heap {
    /// Among the buffers: its first unit, and a bitmap with a bit for each, in which free blocks are merged.
    pub offset: u64,
    pub bitmap: u64,
    pub bitmap_words: u32,
    pub units: u32,
    /// Taking fresh units past this one asks for a pause, unless it is `most_units`.
    pub soft_limit: u32,
    /// The size that it may grow to.
    pub most_units: u32,
}

/// Each block keeps a copy in its shared memory.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Launch {
    pub fingerprint: u64,
    /// The addresses of the `Control`, the `Allocators`, the `Shard`s, the mailboxes (which each worker's
    /// lowest bucket follows), the `Report`s, the stacks that are not in shared memory, and the `Link`.
    pub control: u64,
    pub allocators: u64,
    pub shards: u64,
    pub mailboxes: u64,
    pub reports: u64,
    pub global_stacks: u64,
    pub link: u64,
    /// In host memory: `INBOX_CHUNKS` chunks and then `EVICTED_CHUNKS`, and a stamp and a value for each output slot.
    pub inbox: u64,
    pub output_stamps: u64,
    pub output_values: u64,
    /// In the host's own memory: the `PageTable` of each `Space`. A GPU has copies in constant memory.
    pub page_tables: [u64; 2],
    pub heap: Heap,
    pub pool: Pool,
    pub frames: Pool,
    pub first_phase: u64,
    /// The best value so far, as `best_key` gives it.
    pub best: u64,
    /// The device's number among those of the job.
    pub device: u64,
    pub workers: u32,
    /// The chunks from 1 to this one hold the tasks to start with. There is at least one.
    pub initial_chunks: u32,
    /// A power of two.
    pub output_slots: u32,
    /// How many of each free list's stripes are in use: a power of two.
    pub stripes: u32,
    /// Not zero if the host may send tasks through the inbox.
    pub has_feeders: u32,
    /// Not zero if the host holds more tasks, so that running dry is a pause and not an end.
    pub host_has_tasks: u32,
    pub rehash: Rehash,
    pub block: BlockLayout,
    /// Once chunks past this one have been taken, the rest of the pool is for pausing, and logs go to the host.
    pub eviction_limit: u32,
    /// For each phase, one bit for each procedure that may run in it.
    pub phases: [u32; MAX_PHASES],
    /// Only a profiled kernel reads it.
    pub trace: TraceBuffer,
}
