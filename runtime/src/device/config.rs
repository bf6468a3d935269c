//! How many blocks a launch has, and how much memory each part of the scheduler gets.

use std::mem::offset_of;

use bytesize::ByteSize;
use swingletree_device::abi::{
    Allocators, Control, EVICTED_CHUNKS, INBOX_CHUNKS, Link, MAX_STRIPES, Pool, Shard, StackLayout,
};
use swingletree_device::layout::Layout;
use tracing::debug;

use crate::backend::{DeviceInfo, Program};
use crate::error::{Error, Result};
use crate::options::{Backend, Options};
use crate::state::MOST_FRAME_BYTES;

/// What the pool of chunks and that of frames start with, memory allowing. A pool grows only between
/// launches, so it starts large.
const FIRST_POOL_BYTES: u64 = 2 << 30;
const FIRST_FRAME_BYTES: u64 = 512 << 20;
const GROWTH: u64 = 4;

/// Where things are in the control memory, which starts with the [`Allocators`].
#[derive(Clone, Copy)]
pub struct ControlMap {
    pub shards: u64,
    pub mailboxes: u64,
    pub control: u64,
    /// Right after the [`Control`], so that one copy fetches that and the first reports.
    pub reports: u64,
    pub end: u64,
}

impl ControlMap {
    /// Where what is cleared for each launch begins.
    pub const PER_LAUNCH: u64 = offset_of!(Allocators, free_chunks) as u64;

    fn new(workers: u32, shard_workers: u32, report_bytes: u32) -> Self {
        let shards = size_of::<Allocators>() as u64;
        let mailboxes = shards + u64::from(workers.div_ceil(shard_workers)) * size_of::<Shard>() as u64;
        let announcements = mailboxes + 8 * u64::from(workers);
        let control = (announcements + 8 * u64::from(workers.div_ceil(2)))
            .next_multiple_of(align_of::<Control>() as u64);
        let reports = control + size_of::<Control>() as u64;
        Self {
            shards,
            mailboxes,
            control,
            reports,
            end: reports + u64::from(workers) * u64::from(report_bytes),
        }
    }
}

/// Where things are in the memory of the `HostLink`, which starts with the [`Link`].
#[derive(Clone, Copy, Default)]
pub struct LinkMap {
    pub chunk_bytes: u64,
    pub output_bytes: u64,
    pub inbox: u64,
    /// The ring of outputs: for each of its slots, the number of the output that it holds plus one, and a value.
    pub stamps: u64,
    pub values: u64,
    pub slots: u32,
    pub end: u64,
}

impl LinkMap {
    fn new(layout: &Layout, workers: u32, tiny: bool) -> Self {
        let (chunk_bytes, output_bytes) =
            (u64::from(layout.block.chunk_bytes), u64::from(layout.block.output_bytes));
        let ample = ((1 << 20) / (output_bytes + 8)).clamp(4, 1 << 15) as u32;
        // A pause waits for every lane's output, so even a tiny ring grows with the lanes.
        let slots = 1 << if tiny { (workers / 16).clamp(4, ample.min(256)) } else { ample }.ilog2();
        let inbox = (size_of::<Link>() as u64).next_multiple_of(128);
        let stamps = inbox + (INBOX_CHUNKS + EVICTED_CHUNKS) as u64 * chunk_bytes;
        let values = stamps + 8 * u64::from(slots);
        let end = values + output_bytes * u64::from(slots);
        Self { chunk_bytes, output_bytes, inbox, stamps, values, slots, end }
    }
}

/// How one job's launches use one device. Only the two pools, of chunks and of frames, change.
pub struct LaunchConfig {
    pub program: Program,
    pub layout: Layout,
    pub blocks: u32,
    pub workers: u32,
    pub control: ControlMap,
    pub link: LinkMap,
    lanes: u32,
    /// The bytes that the two pools may have together, and have now.
    budget: u64,
    pool_bytes: u64,
    frame_bytes: u64,
}

impl LaunchConfig {
    /// Fits as many of `blocks` as `memory` bytes allow, beside the `held` bytes of frames that the job brings.
    pub fn new(
        program: Program,
        layout: Layout,
        device: &DeviceInfo,
        options: &Options,
        mut blocks: u32,
        memory: u64,
        held: u64,
    ) -> Result<Self> {
        let (first, tiny) = (options.pool, options.tiny_stacks || device.backend == Backend::Sim);
        loop {
            let (workers, lanes) = (blocks * layout.block.warps, device.target.lanes);
            let control = ControlMap::new(workers, device.shard_workers, layout.block.report_bytes);
            let link = LinkMap::new(&layout, workers, tiny);
            let mut config = Self {
                program,
                layout,
                blocks,
                workers,
                control,
                link,
                lanes,
                budget: 0,
                pool_bytes: 0,
                frame_bytes: 0,
            };
            let (fixed, least_pool) = (config.fixed_bytes(), config.least_pool());
            config.budget = memory.saturating_sub(fixed);
            let least_frames = config.least_frames(held);
            if least_pool + least_frames <= config.budget {
                let spare = config.budget - least_pool - least_frames;
                if least_frames != 0 {
                    config.frame_bytes =
                        first.unwrap_or(FIRST_FRAME_BYTES).clamp(least_frames, least_frames + spare / 4);
                }
                let share = if least_frames == 0 { spare } else { spare / 4 };
                config.pool_bytes = first.unwrap_or(FIRST_POOL_BYTES).clamp(least_pool, least_pool + share);
                debug!(
                    blocks,
                    threads = layout.block.warps * lanes,
                    layout.block.shared_bytes,
                    config.pool_bytes
                );
                return Ok(config);
            }
            if blocks == 1 {
                let needed = ByteSize(fixed + least_pool + least_frames);
                let purpose = if held == 0 { "the scheduler" } else { "the scheduler and the waiting joins" };
                return Err(Error::OutOfMemory { purpose, needed, limit: ByteSize(memory) });
            }
            blocks = blocks * 3 / 4;
        }
    }

    /// The chunks that the workers may need between asking for a pause and having paused: to spill
    /// their stacks, to hold a batch's children in each lane, and for donations, spares and each list of deferred tasks.
    fn chunk_reserve(&self) -> u64 {
        let stacks = &self.layout.stacks[..self.layout.block.procedures as usize];
        let spilled: u32 = stacks.iter().map(|stack| stack.capacity.div_ceil(stack.per_chunk) + 1).sum();
        let lists = u32::BITS * stacks.iter().filter(|stack| stack.is(StackLayout::BUCKETS)).count() as u32;
        u64::from(self.workers) * u64::from(spilled + lists + self.lanes + 16)
    }

    fn frame_reserve(&self) -> u64 {
        u64::from(self.workers) * u64::from(4 * self.lanes + self.layout.block.frame_cache_len)
    }

    fn least_frames(&self, held: u64) -> u64 {
        held + 2 * self.frame_reserve() * self.frame_size()
    }

    /// Starts each pool at no more than an eighth of the budget, for arrays that may grow too.
    pub fn leave_room(&mut self, held_frames: u64) {
        self.pool_bytes = self.pool_bytes.min(self.least_pool().max(self.budget / 8));
        self.frame_bytes = self.frame_bytes.min(self.least_frames(held_frames).max(self.budget / 8));
    }

    /// What the scheduler has besides the two pools.
    fn fixed_bytes(&self) -> u64 {
        self.control.end + u64::from(self.workers) * self.layout.block.global_bytes()
    }

    fn least_pool(&self) -> u64 {
        2 * self.chunk_reserve() * u64::from(self.layout.block.chunk_bytes)
    }

    /// The memory that the job cannot go on without.
    pub fn least_bytes(&self) -> u64 {
        self.fixed_bytes() + self.least_pool() + self.frame_bytes
    }

    /// Says what the scheduler may have now, after something else has grown. The next launch's pool may shrink.
    pub fn set_memory(&mut self, memory: u64) {
        self.budget = memory.max(self.least_bytes()) - self.fixed_bytes();
        self.pool_bytes = self.pool_bytes.min(self.budget - self.frame_bytes);
    }

    pub fn pool_bytes(&self) -> u64 {
        self.pool_bytes
    }

    pub fn frame_bytes(&self) -> u64 {
        self.frame_bytes
    }

    /// The bytes of one frame.
    pub fn frame_size(&self) -> u64 {
        4 * u64::from(self.layout.block.frame_words)
    }

    /// A grown pool leaves the other pool, if there is one, half of what is still free.
    fn grown(&self, bytes: u64) -> u64 {
        let free = self.budget - self.pool_bytes - self.frame_bytes;
        let more = if self.frame_bytes == 0 { free } else { free / 2 }.min(bytes * (GROWTH - 1));
        if more < bytes / 8 { bytes } else { bytes + more }
    }

    /// False if the memory limit leaves no room.
    pub fn grow_pool(&mut self) -> bool {
        let grown = self.grown(self.pool_bytes);
        std::mem::replace(&mut self.pool_bytes, grown) != grown
    }

    /// False if the memory limit leaves no room.
    pub fn grow_frames(&mut self) -> bool {
        let grown = self.grown(self.frame_bytes).min(MOST_FRAME_BYTES);
        std::mem::replace(&mut self.frame_bytes, grown) != grown
    }

    /// How many of each free list's stripes are in use.
    pub fn stripes(&self) -> u32 {
        (self.workers / 4).next_power_of_two().min(MAX_STRIPES as u32)
    }

    /// The chunks that a launch may start with, which leaves it room to work in.
    pub fn initial_room(&self) -> u64 {
        u64::from(self.pool().soft_limit / 2).max(1)
    }

    /// Without its address, as is [`frames`](Self::frames).
    pub fn pool(&self) -> Pool {
        let chunk_bytes = u64::from(self.layout.block.chunk_bytes);
        let last = (self.pool_bytes / chunk_bytes).min(u64::from(u32::MAX / 2));
        Pool { address: 0, soft_limit: (last / 2) as u32, last: last as u32 }
    }

    /// See [`Launch::eviction_limit`](swingletree_device::abi::Launch::eviction_limit).
    pub fn eviction_limit(&self) -> u32 {
        (u64::from(self.pool().last).saturating_sub(self.chunk_reserve()) as u32).max(self.pool().soft_limit)
    }

    /// Frames cannot overflow to the host, so once they cannot grow there is no reason to pause.
    pub fn frames(&self) -> Pool {
        let bytes = self.frame_bytes.min(MOST_FRAME_BYTES);
        let last = bytes.checked_div(self.frame_size()).map_or(0, |count| count - 1);
        let can_grow = self.grown(bytes).min(MOST_FRAME_BYTES) > bytes;
        let soft_limit = if can_grow { last / 2 } else { last };
        Pool { address: 0, soft_limit: soft_limit as u32, last: last as u32 }
    }
}
