//! Fits a graph to a machine.
//!
//! A block's shared memory holds, in order: a header, each warp's state and stacks, each warp's
//! words for team operations, and each warp's share of the scratch. Procedures never run at once
//! in the same warp, so they all overlay the same scratch; a team uses its members' shares.

use bytemuck::{Pod, Zeroable};

use super::{MAX_BLOCK_THREADS, MAX_PROCEDURES, Outline, Shape, TEAM_WORDS, Target, WARP, each, max, min};
use crate::abi::ChunkHeader;
use crate::scheduler::state::{BlockState, StackState, WarpState};
use crate::{Kind, Order};

/// Beyond this many slots, a stack spills too seldom to gain from more.
const AMPLE_CAPACITY: u32 = 256;
/// A chunk holds several batches up to the first size, and one batch up to the second.
const CHUNK_BYTES: (u32, u32) = (2048, 8192);
/// The free frames that a worker keeps for each of its lanes, and at least.
const CACHED_FRAMES: (u32, u32) = (6, 64);

/// Where one procedure's tasks wait in a worker.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct StackLayout {
    /// Bytes from the start of the warp's state, or of its deep stacks.
    pub offset: u32,
    pub slot_words: u32,
    pub capacity: u32,
    /// With more tasks than this, the stack is crowded: it is run or spilled next.
    pub crowded: u32,
    pub per_chunk: u32,
    /// How many tasks a worker runs at once.
    pub batch: u32,
    pub threads: u32,
    pub scratch_len: u32,
    /// The bytes of one task's scratch.
    pub scratch_bytes: u32,
    pub span_word: u16,
    pub key_word: u16,
    pub flags: u32,
}

impl StackLayout {
    pub const DEEP: u32 = 1;
    pub const RANGE: u32 = 1 << 1;
    pub const OLDEST_FIRST: u32 = 1 << 2;
    pub const PRIORITY: u32 = 1 << 3;
    pub const CONTINUATION: u32 = 1 << 4;

    #[inline(always)]
    pub const fn is(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// The stack's size. Sorting by priority needs room for one more task for each lane.
    pub const fn bytes(&self, lanes: u32) -> u32 {
        let slots = self.capacity + if self.is(Self::PRIORITY) { lanes } else { 0 };
        (slots * self.slot_words * 4).next_multiple_of(16)
    }
}

/// The sizes and offsets within a block, in bytes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BlockLayout {
    pub procedures: u32,
    pub phases: u32,
    pub warps: u32,
    /// The warps of the narrowest procedure. Only one warp in so many asks for work.
    pub least_team: u32,
    pub header_bytes: u32,
    pub warp_bytes: u32,
    /// From the start of the warp's state.
    pub frame_cache_offset: u32,
    pub frame_cache_len: u32,
    pub team_offset: u32,
    pub scratch_offset: u32,
    /// Each warp's share.
    pub scratch_bytes: u32,
    pub shared_bytes: u32,
    /// Each warp's stacks in global memory.
    pub deep_bytes: u32,
    pub chunk_bytes: u32,
    pub report_bytes: u32,
    pub has_teams: u32,
    pub frame_words: u32,
    pub output_bytes: u32,
}

/// A graph, fitted to a machine.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub block: BlockLayout,
    pub stacks: [StackLayout; MAX_PROCEDURES],
}

/// Not even one task of the procedure with the most scratch fits in a block.
#[derive(Clone, Copy, Debug)]
pub struct DoesNotFit {
    pub procedure: &'static str,
    pub scratch_bytes: u64,
    pub block_bytes: u32,
}

impl Layout {
    /// `scratch_lens` has an entry for each procedure whose scratch the job sizes.
    ///
    /// Stacks shrink first, then fewer tasks share a warp, before this gives up.
    pub const fn plan(
        outline: &Outline,
        target: Target,
        scratch_lens: &[usize; MAX_PROCEDURES],
    ) -> Result<Self, DoesNotFit> {
        let mut greediest =
            DoesNotFit { procedure: outline.name, scratch_bytes: 0, block_bytes: target.block_bytes };
        let mut lens = [0; MAX_PROCEDURES];
        each!(id < outline.shapes.len(), {
            let shape = &outline.shapes[id];
            let len = if let Some(len) = shape.scratch_len { len } else { scratch_lens[id] };
            let bytes = (len as u64).saturating_mul(shape.scratch_item_bytes as u64);
            if bytes > greediest.scratch_bytes {
                greediest = DoesNotFit { procedure: shape.name, scratch_bytes: bytes, ..greediest };
            }
            lens[id] = len as u32;
        });
        if greediest.scratch_bytes > target.block_bytes as u64 {
            return Err(greediest);
        }
        let mut scratch_limit = target.block_bytes;
        while scratch_limit > 0 {
            if let Some(layout) = Self::best_block(outline, target, &lens, scratch_limit) {
                return Ok(layout);
            }
            if let Some(layout) = Self::best_block(outline, target.with_tiny_stacks(), &lens, scratch_limit) {
                return Ok(layout);
            }
            scratch_limit /= 2;
        }
        Err(greediest)
    }

    /// Of the block sizes that fit, the one that leaves the fewest threads outside a team.
    const fn best_block(
        outline: &Outline,
        target: Target,
        lens: &[u32; MAX_PROCEDURES],
        scratch_limit: u32,
    ) -> Option<Self> {
        let mut best: Option<(u64, Self)> = None;
        each!(fewer < if target.lanes == 1 { 1 } else { outline.most_warps() }, {
            let warps = fewer + 1;
            let Some(waste) = outline.waste(if target.lanes == 1 { WARP } else { warps }) else { continue };
            let layout = Self::with_warps(outline, target, lens, scratch_limit, warps);
            if layout.block.shared_bytes > target.block_bytes {
                continue;
            }
            // Where scratch limits the occupancy, a block size that divides shared memory well wins.
            let resident = target.block_bytes / (layout.block.shared_bytes + 1024) * warps;
            let missing = 24u32.saturating_sub(max(resident, warps)) / 2;
            let excess = warps.saturating_sub(target.most_warps);
            let cost = (excess as u64) << 56
                | (waste as u64) << 32
                | (missing as u64) << 16
                | warps.abs_diff(outline.usual_warps()) as u64;
            if !matches!(best, Some((least, _)) if least <= cost) {
                best = Some((cost, layout));
            }
        });
        if let Some((_, layout)) = best { Some(layout) } else { None }
    }

    const fn with_warps(
        outline: &Outline,
        target: Target,
        lens: &[u32; MAX_PROCEDURES],
        scratch_limit: u32,
        warps: u32,
    ) -> Self {
        let (count, deep, lanes) = (outline.shapes.len(), outline.deep(), target.lanes);
        let mut layout: Self =
            Self { block: bytemuck::zeroed(), stacks: [bytemuck::zeroed(); MAX_PROCEDURES] };
        let block = &mut layout.block;
        block.least_team = warps;
        let mut team_warps = 0;
        each!(id < count, {
            let stack = Self::least_stack(&outline.shapes[id], lanes, warps, lens[id], scratch_limit);
            let members = stack.threads.div_ceil(WARP);
            let sharing = min(members, warps);
            block.scratch_bytes =
                max(block.scratch_bytes, (stack.scratch_bytes * stack.batch).div_ceil(sharing));
            block.least_team = min(block.least_team, sharing);
            if members > 1 {
                team_warps = max(members, max(team_warps, warps));
            }
            layout.stacks[id] =
                StackLayout { flags: stack.flags | (deep >> id & StackLayout::DEEP), ..stack };
        });
        block.procedures = count as u32;
        block.phases = outline.phases.len() as u32;
        block.warps = warps;
        block.has_teams = (outline.has_teams() && lanes > 1) as u32;
        block.report_bytes = outline.report_bytes();
        block.frame_words = outline.frame_words();
        block.output_bytes = outline.output_bytes;
        block.scratch_bytes = block.scratch_bytes.next_multiple_of(16);
        block.header_bytes =
            ((size_of::<BlockState>() + count * size_of::<StackLayout>()) as u32).next_multiple_of(16);
        block.frame_cache_offset =
            ((size_of::<WarpState>() + count * size_of::<StackState>()) as u32).next_multiple_of(16);
        if outline.frame_words() > 0 {
            block.frame_cache_len =
                if target.warp_bytes == 0 { lanes } else { max(CACHED_FRAMES.0 * lanes, CACHED_FRAMES.1) };
        }
        block.warp_bytes = (block.frame_cache_offset + 4 * block.frame_cache_len).next_multiple_of(16);

        // Scratch eats into the stacks' budget, but leaves them a quarter of it. The cache of frames does
        // not: a recursion with joins has two busy stacks, and spills all the time if they are short.
        let taken = block.frame_cache_offset + block.scratch_bytes;
        let budget = max(target.warp_bytes.saturating_sub(taken), target.warp_bytes / 4);
        layout.grow_stacks(budget, lanes);
        layout.place_stacks(lanes);
        let block = &mut layout.block;
        block.team_offset = block.header_bytes + warps * block.warp_bytes;
        block.scratch_offset = block.team_offset + team_warps * TEAM_WORDS * 4;
        block.shared_bytes = block.scratch_offset.saturating_add(warps.saturating_mul(block.scratch_bytes));
        layout
    }

    const fn least_stack(
        shape: &Shape,
        lanes: u32,
        warps: u32,
        scratch_len: u32,
        scratch_limit: u32,
    ) -> StackLayout {
        let threads = match shape.width() {
            _ if lanes == 1 && !shape.threads.exact => 1,
            Some(count) => count,
            None => warps * WARP,
        };
        let scratch_bytes = (scratch_len * shape.scratch_item_bytes).next_multiple_of(16);
        let batch = max(min(min(shape.per_warp(), lanes), scratch_limit / max(scratch_bytes, 1)), 1);
        let batch = if scratch_bytes == 0 { min(shape.per_warp(), lanes) } else { batch };
        let order = match shape.order {
            Order::NewestFirst => 0,
            Order::OldestFirst => StackLayout::OLDEST_FIRST,
            Order::Priority => StackLayout::PRIORITY,
        };
        let kind = match shape.kind {
            Kind::Single => 0,
            Kind::Range => StackLayout::RANGE,
            Kind::Continuation => StackLayout::CONTINUATION,
        };
        StackLayout {
            slot_words: shape.slot_words,
            capacity: Shape::least_capacity(min(shape.per_warp(), lanes)),
            batch,
            threads,
            scratch_len,
            scratch_bytes,
            span_word: shape.span_word as u16,
            key_word: shape.key_word as u16,
            flags: order | kind,
            ..bytemuck::zeroed()
        }
    }

    /// Gives the stacks in shared memory one more batch each, in turn, while `budget` lasts. Each may
    /// have its `share` even if larger slots have used that up, since a short stack spills all the time.
    const fn grow_stacks(&mut self, budget: u32, lanes: u32) {
        let (mut used, share) = (0, budget / max(self.block.procedures, 4));
        each!(id < self.block.procedures as usize, {
            if !self.stacks[id].is(StackLayout::DEEP) {
                used += self.stacks[id].bytes(lanes);
            }
        });
        each!(_round < AMPLE_CAPACITY / 8, {
            each!(id < self.block.procedures as usize, {
                let stack = &mut self.stacks[id];
                let more = max(stack.batch, 8);
                let bytes = more * stack.slot_words * 4;
                // These orders move the whole stack at a step, so a long one costs time.
                let moves = stack.is(StackLayout::PRIORITY | StackLayout::OLDEST_FIRST);
                let ample = if moves {
                    max(4 * stack.batch, 32)
                } else if lanes == 1 {
                    AMPLE_CAPACITY
                } else {
                    max(8 * stack.batch, 48)
                };
                if (lanes == 1 || !stack.is(StackLayout::DEEP))
                    && stack.capacity + more <= ample
                    && (used + bytes <= budget || stack.bytes(lanes) + bytes <= share)
                {
                    stack.capacity += more;
                    used += bytes;
                }
            });
        });
    }

    /// Gives each stack its offset, and sizes the chunks that they spill to.
    const fn place_stacks(&mut self, lanes: u32) {
        let mut chunk_data = 256;
        each!(id < self.block.procedures as usize, {
            let stack = &mut self.stacks[id];
            let end = if stack.is(StackLayout::DEEP) {
                &mut self.block.deep_bytes
            } else {
                &mut self.block.warp_bytes
            };
            stack.offset = *end;
            *end += stack.bytes(lanes);

            let slot_bytes = max(stack.slot_words * 4, 1);
            let batches = min((stack.capacity - stack.batch) / 3, CHUNK_BYTES.0 / slot_bytes) / stack.batch;
            stack.per_chunk = min(max(batches, 1) * stack.batch, CHUNK_BYTES.1 / slot_bytes);
            stack.crowded = stack.capacity - max(stack.batch, stack.capacity / 4);
            // A task that overflows is logged in a chunk too, with its procedure's id.
            chunk_data = max(chunk_data, max(stack.per_chunk * slot_bytes, slot_bytes + 16));
        });
        self.block.chunk_bytes = (size_of::<ChunkHeader>() as u32 + chunk_data).next_multiple_of(32);
    }
}

impl Outline {
    /// The block size, in warps, where nothing speaks for another. A kernel with teams takes all
    /// 16 barriers in each block, and a multiprocessor has 64, so its blocks are larger.
    const fn usual_warps(&self) -> u32 {
        if self.has_teams() { 12 } else { 8 }
    }

    /// The share of a block of `warps` that its teams leave out, summed over the procedures, in
    /// 1024ths. `None` if a team does not fit.
    const fn waste(&self, warps: u32) -> Option<u32> {
        let mut waste = 0;
        each!(id < self.shapes.len(), {
            let members =
                if let Some(count) = self.shapes[id].width() { count.div_ceil(WARP) } else { max(warps, 2) };
            if members > warps {
                return None;
            }
            waste += warps % members * 1024 / warps;
        });
        Some(waste)
    }

    /// The largest block that a layout may have: the one it has where shared memory is no limit.
    /// The kernel's registers are capped so that it can be launched.
    pub const fn most_warps(&self) -> u32 {
        let (mut best, mut least) = (0, u64::MAX);
        each!(fewer < MAX_BLOCK_THREADS / WARP, {
            let warps = fewer + 1;
            let Some(waste) = self.waste(warps) else { continue };
            let cost = (waste as u64) << 32 | warps.abs_diff(self.usual_warps()) as u64;
            if cost <= least {
                (best, least) = (warps, cost);
            }
        });
        best
    }
}
