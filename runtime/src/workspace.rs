//! The scheduler's own device memory, which a runtime keeps from job to job.

use std::mem::offset_of;

use bytesize::ByteSize;
use swingletree_device::abi::{Allocators, Control, INBOX_CHUNKS, Link, MAX_STRIPES, Pool, Shard};
use swingletree_device::layout::Layout;

use crate::executor::{Allocation, Device, Executor};
use crate::{Error, Result};

/// What the pool of chunks and that of frames start with, memory allowing. A step cannot wait
/// for a pool to grow, so the first is ample.
const FIRST_POOL_BYTES: u64 = 2 << 30;
const FIRST_FRAME_BYTES: u64 = 512 << 20;
/// Replies are 32-bit word offsets.
pub const MOST_FRAME_BYTES: u64 = 16 << 30;
const GROWTH: u64 = 4;

#[derive(Default)]
pub struct Workspace {
    pub control: Allocation,
    pub global_stacks: Allocation,
    pub pool: Allocation,
    pub frames: Allocation,
    /// In host memory.
    pub link: Allocation,
    /// Whether the last launch may have left tasks or outputs in the link.
    pub link_used: bool,
}

/// Where things are in [`Workspace::control`], which starts with the [`Allocators`].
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
    pub const TRANSIENT: u64 = offset_of!(Allocators, free_chunks) as u64;

    fn new(workers: u32, shard_workers: u32, report_bytes: u32) -> Self {
        let shards = size_of::<Allocators>() as u64;
        let mailboxes = shards + u64::from(workers.div_ceil(shard_workers)) * size_of::<Shard>() as u64;
        let control = (mailboxes + 8 * u64::from(workers)).next_multiple_of(align_of::<Control>() as u64);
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

/// Where things are in [`Workspace::link`], which starts with the [`Link`].
#[derive(Clone, Copy)]
pub struct LinkMap {
    pub inbox: u64,
    pub stamps: u64,
    pub values: u64,
    pub slots: u32,
    pub end: u64,
}

impl LinkMap {
    fn new(layout: &Layout, workers: u32, tiny: bool) -> Self {
        let output_bytes = u64::from(layout.block.output_bytes);
        let ample = ((1 << 20) / (output_bytes + 8)).clamp(4, 1 << 15) as u32;
        // A pause waits for every lane's output, so even a tiny stream grows with the lanes.
        let slots = 1 << if tiny { (workers / 16).clamp(4, ample.min(256)) } else { ample }.ilog2();
        let inbox = (size_of::<Link>() as u64).next_multiple_of(128);
        let stamps = inbox + INBOX_CHUNKS as u64 * u64::from(layout.block.chunk_bytes);
        let values = stamps + 8 * u64::from(slots);
        Self { inbox, stamps, values, slots, end: values + output_bytes * u64::from(slots) }
    }
}

/// How one job uses the workspace.
pub struct Fit {
    pub layout: Layout,
    pub blocks: u32,
    pub workers: u32,
    pub control: ControlMap,
    pub link: LinkMap,
    lanes: u32,
    /// The bytes that the two pools may have together, and have now.
    budget: u64,
    pub pool_bytes: u64,
    pub frame_bytes: u64,
}

impl Fit {
    /// Fits as many of `blocks` as `memory` bytes allow, beside the `held` bytes of frames that the job brings.
    pub fn new(
        layout: Layout,
        device: &Device,
        mut blocks: u32,
        memory: u64,
        held: u64,
        first: Option<u64>,
        tiny: bool,
    ) -> Result<Self> {
        loop {
            let (workers, lanes) = (blocks * layout.block.warps, device.target.lanes);
            let control = ControlMap::new(workers, device.shard_workers, layout.block.report_bytes);
            let link = LinkMap::new(&layout, workers, tiny);
            let fixed = control.end + u64::from(workers) * u64::from(layout.block.global_stack_bytes);
            let budget = memory.saturating_sub(fixed);
            let mut fit =
                Self { layout, blocks, workers, control, link, lanes, budget, pool_bytes: 0, frame_bytes: 0 };
            let least_pool = 2 * fit.chunk_reserve() * u64::from(layout.block.chunk_bytes);
            let least_frames = held + 2 * fit.frame_reserve() * fit.frame_size();
            if least_pool + least_frames <= budget {
                let spare = budget - least_pool - least_frames;
                if least_frames != 0 {
                    fit.frame_bytes =
                        first.unwrap_or(FIRST_FRAME_BYTES).clamp(least_frames, least_frames + spare / 4);
                }
                let share = if least_frames == 0 { spare } else { spare / 4 };
                fit.pool_bytes = first.unwrap_or(FIRST_POOL_BYTES).clamp(least_pool, least_pool + share);
                return Ok(fit);
            }
            if blocks == 1 {
                let needed = ByteSize(fixed + least_pool + least_frames);
                let purpose = if held == 0 { "the scheduler" } else { "the scheduler and the waiting joins" };
                return Err(Error::OutOfMemory { purpose, needed, limit: ByteSize(memory) });
            }
            blocks = blocks * 3 / 4;
        }
    }

    /// The chunks that the workers may need between asking for a pause and having paused: to park
    /// their stacks, to log a step's children in each lane, and for gifts and spares.
    fn chunk_reserve(&self) -> u64 {
        let stacks = &self.layout.stacks[..self.layout.block.procedures as usize];
        let parked: u32 = stacks.iter().map(|stack| stack.capacity.div_ceil(stack.per_chunk) + 1).sum();
        u64::from(self.workers) * u64::from(parked + self.lanes + 16)
    }

    fn frame_reserve(&self) -> u64 {
        u64::from(self.workers) * u64::from(4 * self.lanes + self.layout.block.frame_cache_len)
    }

    fn frame_size(&self) -> u64 {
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

    pub fn pool(&self, workspace: &Workspace) -> Pool {
        let chunk_bytes = u64::from(self.layout.block.chunk_bytes);
        let last = (self.pool_bytes / chunk_bytes).min(u64::from(u32::MAX / 2));
        let address = workspace.pool.address().wrapping_sub(chunk_bytes);
        Pool { address, soft_limit: (last / 2) as u32, last: last as u32 }
    }

    /// Frames cannot overflow to the host, so once they cannot grow there is no reason to pause.
    pub fn frames(&self, workspace: &Workspace) -> Pool {
        let bytes = self.frame_bytes.min(MOST_FRAME_BYTES);
        let last = bytes.checked_div(self.frame_size()).map_or(0, |count| count - 1);
        let can_grow = self.grown(bytes).min(MOST_FRAME_BYTES) > bytes;
        let soft_limit = if can_grow { last / 2 } else { last };
        Pool { address: workspace.frames.address(), soft_limit: soft_limit as u32, last: last as u32 }
    }
}

impl Workspace {
    pub fn bytes(&self) -> u64 {
        [&self.control, &self.global_stacks, &self.pool, &self.frames]
            .iter()
            .map(|memory| memory.bytes())
            .sum()
    }

    /// Makes every allocation as large as `fit` needs. Only the first `kept_frames` bytes of the
    /// frames, and the control memory if it is large enough, keep their contents.
    pub fn provide(&mut self, executor: &mut dyn Executor, fit: &Fit, kept_frames: u64) -> Result<()> {
        // What an earlier job left may be more than this one's limit has room for.
        if self.pool.bytes().max(fit.pool_bytes) + self.frames.bytes().max(fit.frame_bytes) > fit.budget {
            self.pool = Allocation::default();
            if kept_frames == 0 {
                self.frames = Allocation::default();
            }
        }
        let global_stack_bytes = u64::from(fit.workers) * u64::from(fit.layout.block.global_stack_bytes);
        for (memory, bytes) in [
            (&mut self.control, fit.control.end),
            (&mut self.global_stacks, global_stack_bytes),
            (&mut self.pool, fit.pool_bytes),
        ] {
            if memory.bytes() < bytes {
                *memory = Allocation::default();
                *memory = executor.allocate(bytes)?;
            }
        }
        if self.frames.bytes() < fit.frame_bytes {
            self.frames = executor.reallocate(&self.frames, fit.frame_bytes, kept_frames)?;
        }
        if self.link.bytes() < fit.link.end {
            self.link = executor.allocate_mapped(fit.link.end)?;
        }
        Ok(())
    }
}
