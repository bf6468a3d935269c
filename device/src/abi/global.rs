//! What a launch keeps in global memory and in host memory. All but the [`Allocators`] starts it as zeros.

use core::cell::Cell;
use core::sync::atomic::AtomicU64;

use bytemuck::{Pod, Zeroable};

use super::text::Text;

/// Maps the best value to a word that starts at zero and only grows.
#[inline(always)]
pub const fn best_key(value: i64) -> u64 {
    (value ^ i64::MAX) as u64
}

/// The inverse of [`best_key`].
#[inline(always)]
pub const fn best_value(key: u64) -> i64 {
    key as i64 ^ i64::MAX
}

/// Why a launch is ending: the bits of [`Control::causes`] and of [`Shard::signal`].
pub mod cause {
    pub const DONE: u64 = 1;
    pub const CANCELLED: u64 = 1 << 1;
    pub const FAILED: u64 = 1 << 2;
    pub const PAUSED: u64 = 1 << 3;
    pub const POOL_LOW: u64 = 1 << 4;
    pub const FRAMES_LOW: u64 = 1 << 5;
    /// The pause is for another device, which wants tasks.
    pub const STEAL_REQUEST: u64 = 1 << 6;
    /// A task has paused the job.
    pub const PAUSED_BY_TASK: u64 = 1 << 7;
    pub const HEAP_LOW: u64 = 1 << 8;
    /// A set, a map or a vector has reached its limit.
    pub const CONTAINER_LOW: u64 = 1 << 9;

    /// The causes after which no task is kept.
    pub const FINAL: u64 = DONE | CANCELLED | FAILED;
    pub const ANY: u64 = 0xffff;
}

/// An atomic with a cache line to itself.
#[derive(Default)]
#[repr(C, align(128))]
pub struct CacheLine(pub AtomicU64);

/// A GPU's side of a ring in host memory, which any lane fills and the host reads in order.
#[derive(Default)]
#[repr(C)]
pub struct RingCounts {
    /// How many entries were begun.
    pub begun: CacheLine,
    /// A copy of the [`Link`]'s count, raised by the first lane that finds the ring full.
    pub read: CacheLine,
}

/// The state of one launch. Every worker writes these, at device scope.
#[derive(Default)]
#[repr(C)]
pub struct Control {
    /// The termination detector's counts: the credits, less the launch's initial chunks (low half), and the
    /// idle workers that hold tasks for a later phase (high half). The workers and the chunks bound both.
    pub credits: CacheLine,
    /// How many of the initial chunks were asked for.
    pub initial_taken: CacheLine,
    /// How many never-used chunks were asked for.
    pub fresh_chunks: CacheLine,
    pub outputs: RingCounts,
    pub evictions: RingCounts,
    /// When a worker may next poll the host, in nanoseconds. The one that moves it on does.
    pub poll_due: CacheLine,
    pub causes: AtomicU64,
    /// Phases ended in this launch. Written only by the worker that ends one.
    pub phase: AtomicU64,
    pub best: AtomicU64,
    /// How many workers have taken a [`Report`].
    pub reporters: AtomicU64,
    /// How many chunks of the inbox were claimed.
    pub inbox_claimed: AtomicU64,
    /// How many lines a GPU's tasks have begun to print.
    pub printed: AtomicU64,
    /// The first lane to raise this from zero fills `failure`.
    pub failures: AtomicU64,
    pub failure: Failure,
}

/// The most stripes of a free list.
pub const MAX_STRIPES: usize = 256;
/// The heap's blocks are this many bytes, times two to a power below [`HEAP_CLASSES`].
pub const HEAP_UNIT: u64 = 16;
pub const HEAP_CLASSES: usize = 32;

/// The head of each stripe of a free list, whose low half is its top block.
/// Any lane writes them; a push releases the block to the pop that acquires it.
pub type FreeListHeads = [AtomicU64; MAX_STRIPES];

/// How many blocks are under a `head` of the lists of frames or of the heap.
#[inline(always)]
pub const fn stripe_len(head: u64) -> u64 {
    if head as u32 == 0 { 0 } else { head << 1 >> 33 }
}

/// What lanes share to do some work together, in rounds of steps.
#[derive(Default)]
#[repr(C)]
pub struct RoundCounters {
    /// Odd while a round runs. The lane that begins one raises it, and so does its last step, with release.
    pub round: CacheLine,
    /// The lane that begins a round raises it, with release, and each lane that takes a step lowers it.
    pub untaken: CacheLine,
    /// Each step but the last raises it, with release.
    pub ended: CacheLine,
}

/// The heap's allocator. It counts in units of [`HEAP_UNIT`] bytes.
#[repr(C)]
pub struct HeapState {
    /// Where the units that are in no block begin. Any lane raises it, even past the heap's end, and a merge lowers it.
    pub fresh: CacheLine,
    /// The highest that `fresh` has been before a merge.
    pub peak: AtomicU64,
    /// The largest block that a lane found no room for. The host clears it when the heap grows.
    pub wanted: AtomicU64,
    /// The units that a merge covers. Written by the lane that begins it.
    pub extent: AtomicU64,
    /// The free blocks and units after the last merge. Written by its last step.
    pub blocks_left: AtomicU64,
    pub units_left: AtomicU64,
    /// The requests that got no block since then. Any lane raises it.
    pub refusals: AtomicU64,
    pub merges: RoundCounters,
    /// Each written by the step of a merge that scans that slice, for the last step.
    pub slice_ends: [AtomicU64; MAX_STRIPES],
    pub free: [FreeListHeads; HEAP_CLASSES],
}

/// The allocators' state. All but `free_chunks` lasts from one launch of a job to the next.
#[repr(C)]
pub struct Allocators {
    /// How many never-used frames were asked for.
    pub fresh_frames: CacheLine,
    pub free_frames: FreeListHeads,
    pub heap: HeapState,
    pub free_chunks: FreeListHeads,
}

/// The most workers that share a [`Shard`].
pub const SHARD_WORKERS: u32 = 64;

/// The words that a group of workers poll, so that no address is polled by all.
#[derive(Default)]
#[repr(C, align(128))]
pub struct Shard {
    /// A worker sets its bit, with release, when its mailbox is empty and it wants work. Whoever
    /// clears the bit, with acquire, owns the mailbox.
    pub idle: AtomicU64,
    /// [`cause`] bits, set by anyone, and above them a count of ended phases, raised with release
    /// by the worker that ends one.
    pub signal: AtomicU64,
    /// A copy of [`Control::best`], raised by the lane that raised that.
    pub best: AtomicU64,
    /// The device's lowest bucket, written by any worker that has scanned for it.
    pub lowest_bucket: AtomicU64,
    /// When one of its workers may next do that, in nanoseconds. The one that moves it on does.
    pub scan_due: AtomicU64,
}

/// The head of a chunk of the pool. Its tasks follow. Only the chunk's owner touches the cells.
#[repr(C)]
pub struct ChunkHeader {
    /// The next free chunk. Written by the lane that frees this one; read by any that pops.
    pub next_free: AtomicU64,
    /// Neighbours in a worker's queue of chunks, or children in its heap of them.
    pub older: Cell<u32>,
    pub newer: Cell<u32>,
    /// Its best priority, or when it was filled.
    pub key: Cell<u64>,
    pub procedure: Cell<u16>,
    /// The tasks are in the slots `first..first + count`. A free chunk has none.
    pub first: Cell<u16>,
    pub count: Cell<u32>,
}

/// The chunks that the inbox holds.
pub const INBOX_CHUNKS: usize = 64;
/// Those that the ring of evictions holds. Each is from a lane's overflow log, and its `count` is its words in use.
pub const EVICTED_CHUNKS: usize = 64;

/// The words of an entry of an overflow log: a slot, then padding, and last the procedure's id.
#[inline(always)]
pub const fn log_entry_words(slot_words: u32) -> u32 {
    (slot_words + 1).next_multiple_of(4)
}

/// Host memory that a running kernel polls, at system scope.
#[repr(C)]
pub struct Link {
    /// [`cause`] bits that the host asks for.
    pub requests: AtomicU64,
    /// The best value that other devices have found, as [`best_key`] gives it. The host raises it.
    pub best: AtomicU64,
    /// Twice the number of chunks that the host has put in the inbox, plus one after the last.
    /// The host's release store publishes them.
    pub published: AtomicU64,
    /// How many outputs the host has read, and how many evicted chunks. Its release stores free their slots.
    pub outputs_read: AtomicU64,
    pub evictions_read: AtomicU64,
    /// For each slot of evicted chunks, one more than the number of the last. The lane that filled it writes that, with release.
    pub evicted: [AtomicU64; EVICTED_CHUNKS],
    /// For each place in the inbox, one more than the number of the last chunk copied out of it.
    /// The worker that claimed the chunk writes it, with release.
    pub copied: [AtomicU64; INBOX_CHUNKS],
}

/// [`Report::procedure`] for a worker that runs none.
pub const NO_PROCEDURE: u64 = u64::MAX;

/// What a worker tells the host, now and then and when it ends. A count of waiting tasks for each
/// procedure follows, and then its totals.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Report {
    pub procedure: u64,
    pub worker: u64,
    pub tasks: u64,
    pub hand_overs: u64,
    pub spills: u64,
    /// Joins that it made, less those that it completed, wrapping.
    pub open_joins: u32,
    /// Not zero once the totals are there.
    pub written: u32,
}

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Fault {
    Panic = 1,
    PoolFull,
    FramesFull,
    HeapFull,
    /// The kernel was compiled from another graph than the host's.
    Mismatch,
    /// The threads of a task disagreed about a group operation.
    Diverged,
}

/// The first failure of a launch.
#[derive(Default)]
#[repr(C)]
pub struct Failure {
    pub fault: Cell<u32>,
    pub procedure: Cell<u32>,
    pub line: Cell<u32>,
    pub file: Text,
    pub message: Text,
}
