//! The memory that the host and the workers share. All of it starts a launch as zeros.

use core::cell::Cell;
use core::sync::atomic::AtomicU64;

use bytemuck::{Pod, Zeroable};

use crate::layout::{BlockLayout, MAX_PHASES};
use crate::tape::Tape;
pub use crate::text::Text;

/// What follows a kernel's symbol in that of its profiled twin.
pub const PROFILED: &str = "_profiled";

/// A compiled kernel, embedded by the build script. Its files are compressed with DEFLATE.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    pub symbol: &'static str,
    /// Whether it formats text, which takes more stack than the assembler can see.
    pub formats: bool,
    pub ptx: &'static [u8],
    pub profiled_ptx: &'static [u8],
    /// Machine code, by compute capability (90 for 9.0).
    pub cubins: &'static [(u32, &'static [u8])],
}

impl Kernel {
    /// Picks a graph's kernel at compile time, so that a program embeds only those that it uses.
    pub const fn named(symbol: &str, mut kernels: &[Self]) -> Option<Self> {
        while let [kernel, others @ ..] = kernels {
            let (mut wanted, mut found) = (symbol.as_bytes(), kernel.symbol.as_bytes());
            while let ([first, rest @ ..], [other, more @ ..]) = (wanted, found)
                && *first == *other
            {
                (wanted, found) = (rest, more);
            }
            if wanted.is_empty() && found.is_empty() {
                return Some(*kernel);
            }
            kernels = others;
        }
        None
    }
}

/// A stretch of device memory.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Region {
    pub address: u64,
    pub bytes: u64,
}

/// Equal blocks, numbered from 1.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Blocks {
    /// Where block 0 would be.
    pub address: u64,
    /// Taking a block past this one asks for a pause.
    pub comfortable: u32,
    pub last: u32,
}

/// The kernel's first argument.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Launch {
    pub fingerprint: u64,
    /// The addresses of the [`Control`], the [`Durable`], the [`Station`]s, the mailboxes, the
    /// [`Report`]s, the stacks that are not in shared memory, and the [`Link`].
    pub control: u64,
    pub durable: u64,
    pub stations: u64,
    pub mailboxes: u64,
    pub reports: u64,
    pub deep_stacks: u64,
    pub link: u64,
    /// In host memory: [`INBOX_CHUNKS`] chunks, and a stamp and a value for each output slot.
    pub inbox: u64,
    pub output_stamps: u64,
    pub output_values: u64,
    pub inputs: Region,
    pub buffers: Region,
    /// The heap, as an offset into `buffers`.
    pub heap: Region,
    pub pool: Blocks,
    pub frames: Blocks,
    pub first_phase: u64,
    /// The best value so far, as [`best_key`] gives it.
    pub best: u64,
    /// The device's number among those of the job.
    pub device: u64,
    pub workers: u32,
    /// The chunks from 1 to this one hold the tasks to start with. There is at least one.
    pub seeds: u32,
    /// A power of two.
    pub output_slots: u32,
    /// How many of each free list's shards are in use: a power of two.
    pub shards: u32,
    /// Not zero if the host may send tasks through the inbox.
    pub fed: u32,
    /// Not zero if the host holds more tasks, so that running dry is a pause and not an end.
    pub partial: u32,
    pub block: BlockLayout,
    /// For each phase, one bit for each procedure that may run in it.
    pub phases: [u32; MAX_PHASES],
    /// Only a profiled kernel reads it.
    pub tape: Tape,
}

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

/// Why a launch is ending: the bits of [`Control::causes`] and of [`Station::signal`].
pub mod cause {
    pub const DONE: u64 = 1;
    pub const CANCELLED: u64 = 1 << 1;
    pub const FAILED: u64 = 1 << 2;
    pub const PAUSED: u64 = 1 << 3;
    pub const POOL_LOW: u64 = 1 << 4;
    pub const FRAMES_LOW: u64 = 1 << 5;
    /// The pause is for another device, which wants tasks.
    pub const WANTED: u64 = 1 << 6;
    /// A task has paused the job.
    pub const HALTED: u64 = 1 << 7;

    /// The causes after which no task is kept.
    pub const FINAL: u64 = DONE | CANCELLED | FAILED;
    pub const ANY: u64 = 0xff;
}

/// An atomic with a cache line to itself.
#[derive(Default)]
#[repr(C, align(128))]
pub struct Line(pub AtomicU64);

/// The state of one launch. Every worker writes these, at device scope.
#[derive(Default)]
#[repr(C)]
pub struct Control {
    /// Plus [`Launch::seeds`]: the units of work (low half), and the resting workers that hold
    /// tasks for a later phase (high half). Both are bounded by the workers and the chunks.
    pub census: Line,
    /// How many seeds were asked for.
    pub seeds_taken: Line,
    /// How many never-used chunks were asked for.
    pub fresh_chunks: Line,
    /// How many outputs were begun.
    pub emitted: Line,
    /// A copy of [`Link::consumed`], raised by the first lane that finds the stream full.
    pub consumed: Line,
    /// When a worker may next poll the host, in nanoseconds. The one that moves it on does.
    pub poll_due: Line,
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

/// The most shards of a free list.
pub const MAX_SHARDS: usize = 256;
/// The heap's blocks are 16 bytes times a power of two below this.
pub const HEAP_CLASSES: usize = 32;

/// The heads of the lists of free blocks: a change count (high half) and a block (low half).
/// Any lane writes them; a push releases the block to the pop that acquires it.
pub type Shards = [AtomicU64; MAX_SHARDS];

/// The allocators' state. All but `free_chunks` lasts from one launch of a job to the next.
#[repr(C)]
pub struct Durable {
    /// How many never-used frames were asked for.
    pub fresh_frames: Line,
    /// How many 16-byte units of the heap were ever used.
    pub fresh_heap: Line,
    pub free_frames: Shards,
    pub free_heap: [Shards; HEAP_CLASSES],
    pub free_chunks: Shards,
}

/// The most workers that share a [`Station`].
pub const STATION_WORKERS: u32 = 64;

/// What a few workers poll, so that no address is polled by all.
#[derive(Default)]
#[repr(C, align(128))]
pub struct Station {
    /// A worker sets its bit, with release, when its mailbox is empty and it wants work. Whoever
    /// clears the bit, with acquire, owns the mailbox.
    pub idle: AtomicU64,
    /// [`cause`] bits, set by anyone, and above them a count of ended phases, raised with release
    /// by the worker that ends one.
    pub signal: AtomicU64,
    /// A copy of [`Control::best`], raised by the lane that raised that.
    pub best: AtomicU64,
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
    /// How many outputs the host has read. Its release store frees their slots.
    pub consumed: AtomicU64,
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
