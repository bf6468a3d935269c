//! Fits a graph to a machine.
//!
//! A block's shared memory holds, in order: a header that ends with the job's tables, each warp's state and stacks, each warp's
//! words for team operations, and each warp's share of the scratch. Procedures never run at once
//! in the same warp, so they all overlay the same scratch; a team uses its members' shares.

use super::Target;
use super::block_size::{idle_share, most_warps, usual_warps};
use crate::abi::{BlockLayout, BlockState, ChunkHeader, StackLayout, StackState, WarpState};
use crate::api::{GraphInfo, Kind, Order, ProcedureInfo};
use crate::const_fn::{each, max, min};
use crate::limits::{MAX_PROCEDURES, TEAM_WORDS, WARP};

/// Beyond this many slots, a stack spills too seldom to gain from more.
const AMPLE_CAPACITY: u32 = 256;
/// So many warps of a multiprocessor hide latency about as well as more do.
const ENOUGH_WARPS: u32 = 24;
/// The shared memory that the driver adds to each block.
const RESERVED_BYTES: u32 = 1024;
/// The sizes of a stack of wide slots in shared memory. It keeps 64 free, and a shorter one spills all the time.
const LEAST_WIDE_CAPACITY: u32 = 104;
const MOST_WIDE_CAPACITY: u32 = 160;
/// A chunk holds as many whole batches as fit in the usual size, but at least one, which is cut to the largest.
const USUAL_CHUNK_BYTES: u32 = 2048;
const LARGEST_CHUNK_BYTES: u32 = 8192;
/// What a warp's batch of a cold procedure may have of scratch, unless one task needs more.
const COLD_SCRATCH_BYTES: u32 = 32 << 10;
/// The free frames that a worker caches.
const CACHED_FRAMES_PER_LANE: u32 = 6;
const LEAST_CACHED_FRAMES: u32 = 64;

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
        graph_info: &GraphInfo,
        target: Target,
        scratch_lens: &[usize; MAX_PROCEDURES],
    ) -> Result<Self, DoesNotFit> {
        let mut greediest =
            DoesNotFit { procedure: graph_info.name, scratch_bytes: 0, block_bytes: target.block_bytes };
        let mut lens = [0; MAX_PROCEDURES];
        each!(id < graph_info.procedures.len(), {
            let procedure = &graph_info.procedures[id];
            let len = if let Some(len) = procedure.scratch_len { len } else { scratch_lens[id] };
            let bytes = (len as u64).saturating_mul(procedure.scratch_item_bytes as u64);
            if bytes > greediest.scratch_bytes {
                greediest = DoesNotFit { procedure: procedure.name, scratch_bytes: bytes, ..greediest };
            }
            lens[id] = len as u32;
        });
        if greediest.scratch_bytes > target.block_bytes as u64 {
            return Err(greediest);
        }
        let mut scratch_limit = target.block_bytes;
        while scratch_limit > 0 {
            if let Some(layout) = Self::best_block(graph_info, target, &lens, scratch_limit) {
                return Ok(layout);
            }
            if let Some(layout) =
                Self::best_block(graph_info, target.with_tiny_stacks(), &lens, scratch_limit)
            {
                return Ok(layout);
            }
            scratch_limit /= 2;
        }
        Err(greediest)
    }

    /// The room that a block has for tables.
    pub const fn table_bytes(&self) -> u32 {
        self.block.header_bytes - BlockState::tables_offset(self.block.procedures as usize)
    }

    const fn global_stacks(&self) -> u32 {
        let mut count = 0;
        each!(id < self.block.procedures as usize, {
            count += self.stacks[id].is(StackLayout::GLOBAL) as u32;
        });
        count
    }

    /// Of the block sizes that fit, the one that leaves the fewest threads outside a team.
    const fn best_block(
        graph_info: &GraphInfo,
        target: Target,
        lens: &[u32; MAX_PROCEDURES],
        scratch_limit: u32,
    ) -> Option<Self> {
        let mut best: Option<(u64, Self)> = None;
        each!(fewer < if target.lanes == 1 { 1 } else { most_warps(graph_info) }, {
            let warps = fewer + 1;
            let Some(waste) = idle_share(graph_info, if target.lanes == 1 { WARP } else { warps }) else {
                continue;
            };
            let layout = Self::with_warps(graph_info, target, lens, scratch_limit, warps);
            if layout.block.shared_bytes > target.block_bytes {
                continue;
            }
            // Where scratch or registers limit the occupancy, a block size that divides them well wins.
            let blocks = target.block_bytes / (layout.block.shared_bytes + RESERVED_BYTES);
            let resident = max(min(blocks, target.resident_warps / warps), 1) * warps;
            let missing = min(ENOUGH_WARPS, target.resident_warps).saturating_sub(resident) / 2;
            let excess = warps.saturating_sub(target.most_warps);
            let cost = (excess as u64) << 56
                | (waste as u64) << 32
                | (missing as u64) << 16
                | (layout.global_stacks() as u64) << 8
                | warps.abs_diff(usual_warps(graph_info)) as u64;
            if !matches!(best, Some((least, _)) if least <= cost) {
                best = Some((cost, layout));
            }
        });
        if let Some((_, layout)) = best { Some(layout) } else { None }
    }

    const fn with_warps(
        graph_info: &GraphInfo,
        target: Target,
        lens: &[u32; MAX_PROCEDURES],
        scratch_limit: u32,
        warps: u32,
    ) -> Self {
        let (count, in_global, lanes) =
            (graph_info.procedures.len(), graph_info.global_stacks(), target.lanes);
        let mut layout: Self =
            Self { block: bytemuck::zeroed(), stacks: [bytemuck::zeroed(); MAX_PROCEDURES] };
        let block = &mut layout.block;
        block.least_team = warps;
        let mut team_warps = 0;
        each!(id < count, {
            let is_cold = graph_info.procedures[id].is_cold && lanes > 1;
            let (scratch, limit) = if is_cold {
                (&mut block.cold_scratch_bytes, COLD_SCRATCH_BYTES)
            } else {
                (&mut block.scratch_bytes, scratch_limit)
            };
            let stack = Self::least_stack(&graph_info.procedures[id], lanes, warps, lens[id], limit);
            let members = stack.threads.div_ceil(WARP);
            let sharing = min(members, warps);
            *scratch =
                max(*scratch, (stack.scratch_bytes * stack.batch).div_ceil(sharing).next_multiple_of(16));
            block.least_team = min(block.least_team, sharing);
            if members > 1 {
                team_warps = max(members, max(team_warps, warps));
            }
            layout.stacks[id] =
                StackLayout { flags: stack.flags | (in_global >> id & StackLayout::GLOBAL), ..stack };
            // Such a stack keeps two batches free, and in global memory a longer one costs no occupancy.
            if graph_info.procedures[id].runs_in_registers()
                && in_global >> id & 1 != 0
                && target.warp_bytes != 0
            {
                layout.stacks[id].capacity += 2 * stack.batch;
            }
        });
        block.procedures = count as u32;
        block.phases = graph_info.phases.len() as u32;
        block.warps = warps;
        block.has_teams = (graph_info.has_teams() && lanes > 1) as u32;
        block.report_bytes = graph_info.report_bytes();
        block.frame_words = graph_info.frame_words();
        block.output_bytes = graph_info.output_bytes;
        block.header_bytes = BlockState::tables_offset(count) + target.table_bytes;
        block.frame_cache_offset =
            ((size_of::<WarpState>() + count * size_of::<StackState>()) as u32).next_multiple_of(16);
        if graph_info.frame_words() > 0 {
            block.frame_cache_len = if target.warp_bytes == 0 {
                lanes
            } else {
                max(CACHED_FRAMES_PER_LANE * lanes, LEAST_CACHED_FRAMES)
            };
        }
        block.warp_bytes = (block.frame_cache_offset + 4 * block.frame_cache_len).next_multiple_of(16);

        // Scratch eats into the stacks' budget, but leaves them a quarter of it. The cache of frames does
        // not: a recursion with joins has two busy stacks, and spills all the time if they are short.
        let taken = block.frame_cache_offset + block.scratch_bytes;
        let budget = max(target.warp_bytes.saturating_sub(taken), target.warp_bytes / 4);
        layout.grow_stacks(budget, lanes);
        if lanes > 1 && target.warp_bytes != 0 {
            layout.share_wide_stacks(graph_info, target, team_warps);
        }
        layout.place_stacks(lanes);
        let block = &mut layout.block;
        block.team_offset = block.header_bytes + warps * block.warp_bytes;
        block.scratch_offset = block.team_offset + team_warps * TEAM_WORDS * 4;
        block.shared_bytes = block.scratch_offset.saturating_add(warps.saturating_mul(block.scratch_bytes));
        layout
    }

    const fn least_stack(
        procedure: &ProcedureInfo,
        lanes: u32,
        warps: u32,
        scratch_len: u32,
        scratch_limit: u32,
    ) -> StackLayout {
        let threads = match procedure.width() {
            _ if lanes == 1 && !procedure.threads.exact => 1,
            Some(count) => count,
            None => warps * WARP,
        };
        let scratch_bytes = (scratch_len * procedure.scratch_item_bytes).next_multiple_of(16);
        let batch = max(min(min(procedure.per_warp(), lanes), scratch_limit / max(scratch_bytes, 1)), 1);
        let batch = if scratch_bytes == 0 { min(procedure.per_warp(), lanes) } else { batch };
        let order = match procedure.order {
            Order::NewestFirst => 0,
            Order::OldestFirst => StackLayout::OLDEST_FIRST,
            Order::Priority => StackLayout::PRIORITY,
            Order::Buckets => StackLayout::OLDEST_FIRST | StackLayout::BUCKETS,
        };
        let kind = match procedure.kind {
            Kind::Single => 0,
            Kind::Range => StackLayout::RANGE,
            Kind::Continuation => StackLayout::CONTINUATION,
        };
        StackLayout {
            slot_words: procedure.slot_words,
            capacity: ProcedureInfo::least_capacity(min(procedure.per_warp(), lanes)),
            batch,
            threads,
            scratch_len,
            scratch_bytes,
            span_word: procedure.span_word as u16,
            key_word: procedure.key_word as u16,
            flags: order | kind,
            ..bytemuck::zeroed()
        }
    }

    /// Gives the stacks in shared memory one more batch each, in turn, while `budget` lasts. Each may
    /// have its `share` even if larger slots have used that up, since a short stack spills all the time.
    const fn grow_stacks(&mut self, budget: u32, lanes: u32) {
        let (mut used, share) = (0, budget / max(self.block.procedures, 4));
        each!(id < self.block.procedures as usize, {
            if !self.stacks[id].is(StackLayout::GLOBAL) {
                used += self.stacks[id].bytes(lanes);
            }
        });
        each!(_round < AMPLE_CAPACITY / 8, {
            each!(id < self.block.procedures as usize, {
                let stack = &mut self.stacks[id];
                let more = max(stack.batch, 8);
                let bytes = more * stack.slot_words * 4;
                // These orders move the whole stack for each batch, so a long one costs time.
                let moves = stack.is(StackLayout::PRIORITY | StackLayout::OLDEST_FIRST);
                let ample = if moves {
                    max(4 * stack.batch, 32)
                } else if lanes == 1 {
                    AMPLE_CAPACITY
                } else {
                    max(8 * stack.batch, 48)
                };
                if (lanes == 1 || !stack.is(StackLayout::GLOBAL))
                    && stack.capacity + more <= ample
                    && (used + bytes <= budget || stack.bytes(lanes) + bytes <= share)
                {
                    stack.capacity += more;
                    used += bytes;
                }
            });
        });
    }

    /// A kernel with many registers has few warps, which leave shared memory unused. That goes to the stacks that
    /// every batch pushes to and pops from, if their slots were too wide for the budget.
    const fn share_wide_stacks(&mut self, graph_info: &GraphInfo, target: Target, team_warps: u32) {
        let (block, count) = (&self.block, graph_info.procedures.len());
        let blocks = max(min(target.resident_warps, ENOUGH_WARPS + block.warps - 1) / block.warps, 1);
        let common = RESERVED_BYTES + block.header_bytes + team_warps * TEAM_WORDS * 4;
        let mut spare = (target.block_bytes / blocks).saturating_sub(common) / block.warps;
        spare = spare.saturating_sub(block.warp_bytes + block.scratch_bytes);
        each!(id < count, {
            if !self.stacks[id].is(StackLayout::GLOBAL) {
                spare = spare.saturating_sub(self.stacks[id].bytes(target.lanes));
            }
        });
        each!(id < count, {
            let stack = &mut self.stacks[id];
            let capacity = min(spare / max(4 * stack.slot_words, 1) / 8 * 8, MOST_WIDE_CAPACITY);
            if stack.is(StackLayout::GLOBAL)
                && graph_info.procedures[id].runs_in_registers()
                && !graph_info.procedures[id].is_cold
                && capacity >= LEAST_WIDE_CAPACITY
            {
                (stack.capacity, stack.flags) = (capacity, stack.flags & !StackLayout::GLOBAL);
                spare = spare.saturating_sub(stack.bytes(target.lanes));
            }
        });
    }

    /// Gives each stack its offset, and sizes the chunks that they spill to.
    const fn place_stacks(&mut self, lanes: u32) {
        let mut chunk_data = 256;
        each!(id < self.block.procedures as usize, {
            let stack = &mut self.stacks[id];
            let end = if stack.is(StackLayout::GLOBAL) {
                &mut self.block.global_stack_bytes
            } else {
                &mut self.block.warp_bytes
            };
            stack.offset = *end;
            *end += stack.bytes(lanes);

            let slot_bytes = max(stack.slot_words * 4, 1);
            let batches =
                min((stack.capacity - stack.batch) / 3, USUAL_CHUNK_BYTES / slot_bytes) / stack.batch;
            stack.per_chunk = min(max(batches, 1) * stack.batch, LARGEST_CHUNK_BYTES / slot_bytes);
            stack.high_water = stack.capacity - max(stack.batch, stack.capacity / 4);
            // A task that overflows is logged in a chunk too, with its procedure's id.
            chunk_data = max(chunk_data, max(stack.per_chunk * slot_bytes, slot_bytes + 16));
        });
        self.block.chunk_bytes = (size_of::<ChunkHeader>() as u32 + chunk_data).next_multiple_of(32);
    }
}
