//! The facts about a graph that do not depend on the machine.

use super::{Bits, Graph, Kind, Order, Payload, Procedure, Scratch, Threads};
use crate::abi::{Report, Span};
use crate::const_fn::{each, max, min};
use crate::limits::{MAX_BLOCK_THREADS, WARP};

/// The widest slot that stays in shared memory, and that a task with scratch keeps in registers.
const SMALL_SLOT_BYTES: u32 = 64;
/// The widest slot that any other task keeps in registers.
const HELD_SLOT_BYTES: u32 = 128;
/// What a warp's stacks may take of shared memory at their smallest.
const SHARED_STACK_BYTES: u32 = 6144;
/// The shared memory that one team may use on the GPU that has the least.
const TEAM_BYTES: u32 = 56 << 10;
/// What is allowed for each warp's state, apart from its stacks.
const WARP_STATE_BYTES: u32 = 640;

/// One procedure, and its slot: the payload, then a span and a reply for a range, then a priority.
#[derive(Clone, Copy, Debug)]
pub struct ProcedureInfo {
    pub name: &'static str,
    pub threads: Threads,
    pub order: Order,
    pub kind: Kind,
    pub self_contained: bool,
    pub is_cold: bool,
    /// Whether the payload is an [`Each`](crate::Each).
    pub is_each: bool,
    pub payload_bytes: u32,
    pub payload_align: u32,
    pub scratch_item_bytes: u32,
    pub scratch_align: u32,
    /// `None` if the job sets it.
    pub scratch_len: Option<usize>,
    /// Offsets within the slot, in words. The reply follows the span.
    pub span_word: u32,
    pub key_word: u32,
    pub slot_words: u32,
}

impl ProcedureInfo {
    pub const fn of<P: Procedure>(name: &'static str) -> Self {
        let payload_bytes = size_of::<Bits<P::Payload>>() as u32;
        // A large payload waits in global memory, where it should move 16 bytes at a time.
        let is_padded = !P::Payload::IS_PLAIN && payload_bytes > SMALL_SLOT_BYTES;
        let payload_align = if is_padded { 16 } else { align_of::<Bits<P::Payload>>() as u32 };
        let payload_bytes = payload_bytes.next_multiple_of(payload_align);
        let mut align_words = payload_align.div_ceil(4);
        let mut words = payload_bytes.div_ceil(4);
        let span_word = words.next_multiple_of(2);
        if matches!(P::KIND, Kind::Range) {
            words = span_word + Span::WORDS + 1;
            align_words = max(align_words, 2);
        }
        let key_word = words;
        if matches!(P::ORDER, Order::Priority | Order::Buckets) {
            words += 1;
        }
        Self {
            name,
            threads: P::THREADS,
            order: P::ORDER,
            kind: P::KIND,
            self_contained: P::SELF_CONTAINED,
            is_cold: P::COLD,
            is_each: P::Payload::IS_EACH,
            payload_bytes,
            payload_align,
            scratch_item_bytes: size_of::<<P::Scratch as Scratch>::Item>() as u32,
            scratch_align: align_of::<<P::Scratch as Scratch>::Item>() as u32,
            scratch_len: <P::Scratch as Scratch>::LEN,
            span_word,
            key_word,
            slot_words: words.next_multiple_of(align_words),
        }
    }

    /// The alignment that every slot has, in bytes.
    pub const fn slot_align(&self) -> u32 {
        4 << (self.slot_words | 4).trailing_zeros()
    }

    /// The widest access in which the words of the payload can be moved.
    pub const fn piece_bytes(&self) -> u32 {
        4 << (self.slot_words | self.payload_bytes.div_ceil(4) | 4).trailing_zeros()
    }

    /// The threads of a task, unless it takes the whole block.
    pub const fn width(&self) -> Option<u32> {
        self.threads.count
    }

    /// Whether a task needs several warps.
    pub const fn needs_team(&self) -> bool {
        !matches!(self.threads.count, Some(..=WARP))
    }

    /// How many tasks fill a warp.
    pub const fn per_warp(&self) -> u32 {
        match self.threads.count {
            Some(count @ 1..=WARP) => WARP / count,
            _ => 1,
        }
    }

    pub const fn is_range(&self) -> bool {
        matches!(self.kind, Kind::Range)
    }

    /// Whether a slot has the result of [`Procedure::priority`].
    pub const fn has_priority(&self) -> bool {
        matches!(self.order, Order::Priority | Order::Buckets)
    }

    pub const fn has_scratch(&self) -> bool {
        !matches!(self.scratch_len, Some(0))
    }

    /// Whether a task's children of its own procedure wait in registers.
    pub const fn runs_in_registers(&self) -> bool {
        matches!(self.threads.count, Some(1))
            && matches!(self.order, Order::NewestFirst)
            && !self.is_range()
            && self.slot_words * 4 <= if self.has_scratch() { SMALL_SLOT_BYTES } else { HELD_SLOT_BYTES }
    }

    /// The smallest stack that works: a batch to spill, and two for the children of another.
    pub const fn least_capacity(batch: u32) -> u32 {
        max(3 * batch, 8)
    }
}

/// A whole graph.
#[derive(Clone, Copy, Debug)]
pub struct GraphInfo {
    pub name: &'static str,
    pub version: u32,
    /// The kernel's name in the PTX.
    pub symbol: &'static str,
    pub procedures: &'static [ProcedureInfo],
    /// For each phase, one bit for each procedure that may run. Empty for a graph without phases.
    pub phases: &'static [u32],
    pub env_bytes: u32,
    pub totals_bytes: u32,
    pub output_bytes: u32,
    /// The strictest alignment of the environment, the totals and the output.
    pub widest_align: u32,
    /// The names of the author's spans and counters.
    pub spans: &'static [&'static str],
    pub counters: &'static [&'static str],
}

impl GraphInfo {
    pub const fn of<G: Graph>(
        name: &'static str,
        version: u32,
        symbol: &'static str,
        procedures: &'static [ProcedureInfo],
        phases: &'static [u32],
        [spans, counters]: [&'static [&'static str]; 2],
    ) -> Self {
        Self {
            name,
            version,
            symbol,
            procedures,
            phases,
            env_bytes: size_of::<Bits<G::Env>>() as u32,
            totals_bytes: size_of::<Bits<G::Totals>>() as u32,
            output_bytes: size_of::<Bits<G::Output>>() as u32,
            widest_align: align_of::<(Bits<G::Env>, Bits<G::Totals>, Bits<G::Output>)>() as u32,
            spans,
            counters,
        }
    }

    pub const fn has_teams(&self) -> bool {
        each!(id < self.procedures.len(), {
            if self.procedures[id].needs_team() {
                return true;
            }
        });
        false
    }

    pub const fn has_order(&self, order: Order) -> bool {
        each!(id < self.procedures.len(), {
            if self.procedures[id].order as u32 == order as u32 {
                return true;
            }
        });
        false
    }

    /// The words of a join's frame, a power of two: a payload, and a counter in the last word.
    /// Zero for a graph without continuations.
    pub const fn frame_words(&self) -> u32 {
        let mut words = 0;
        each!(id < self.procedures.len(), {
            if matches!(self.procedures[id].kind, Kind::Continuation) {
                words =
                    max(words, max(self.procedures[id].payload_bytes.div_ceil(4) + 1, 4).next_power_of_two());
            }
        });
        words
    }

    /// One bit for each procedure whose stack may be in global memory. The smallest stacks get shared
    /// memory first, so that one large payload does not cost every procedure its occupancy.
    pub const fn global_stacks(&self) -> u32 {
        let (mut in_global, mut used, mut budget) = (u32::MAX, 0, SHARED_STACK_BYTES);
        each!(id < self.procedures.len(), {
            if let Some(threads @ WARP..=MAX_BLOCK_THREADS) = self.procedures[id].width() {
                budget = min(budget, TEAM_BYTES / (threads / WARP) - WARP_STATE_BYTES);
            }
        });
        each!(words < SMALL_SLOT_BYTES / 4 + 1, {
            each!(id < self.procedures.len(), {
                let procedure = &self.procedures[id];
                let bytes = ProcedureInfo::least_capacity(procedure.per_warp()) * words * 4;
                if procedure.slot_words == words && !procedure.is_cold && used + bytes <= budget {
                    used += bytes;
                    in_global &= !(1 << id);
                }
            });
        });
        in_global
    }

    /// One bit for each procedure that may run after `phase` phases have ended.
    #[inline(always)]
    pub const fn active(&self, phase: u64) -> u32 {
        if self.phases.is_empty() {
            u32::MAX
        } else {
            self.phases[(phase % self.phases.len() as u64) as usize]
        }
    }

    /// The first phase from `phase` on in which the procedure `id` may run.
    #[inline(always)]
    pub const fn next_phase_of(&self, id: u32, mut phase: u64) -> u64 {
        while self.active(phase) & 1 << id == 0 {
            phase += 1;
        }
        phase
    }

    /// Where the totals start in a worker's report.
    pub const fn report_totals_offset(&self) -> u32 {
        (size_of::<Report>() as u32 + 8 * self.procedures.len() as u32).next_multiple_of(16)
    }

    pub const fn report_bytes(&self) -> u32 {
        (self.report_totals_offset() + self.totals_bytes).next_multiple_of(16)
    }

    /// A hash (FNV-1a) of every size that the host and the kernel must agree on.
    pub const fn fingerprint(&self) -> u64 {
        const fn mix(hash: u64, value: u32) -> u64 {
            (hash ^ value as u64).wrapping_mul(0x0100_0000_01b3)
        }
        let mut hash =
            mix(mix(mix(0xcbf2_9ce4_8422_2325, self.env_bytes), self.totals_bytes), self.output_bytes);
        each!(id < self.procedures.len(), {
            let procedure = &self.procedures[id];
            let threads = if let Some(count) = procedure.width() { count } else { 0 };
            let scratch = if let Some(len) = procedure.scratch_len { len as u32 } else { u32::MAX };
            hash = mix(mix(mix(hash, procedure.payload_bytes), procedure.slot_words), threads);
            hash = mix(
                mix(mix(hash, procedure.order as u32), procedure.kind as u32),
                procedure.threads.exact as u32,
            );
            hash = mix(mix(mix(hash, procedure.scratch_item_bytes), scratch), procedure.is_cold as u32);
        });
        each!(phase < self.phases.len(), {
            hash = mix(hash, self.phases[phase]);
        });
        hash
    }
}
