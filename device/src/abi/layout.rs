//! Where things are in a block's shared memory. The `layout` module computes these.

use bytemuck::{Pod, Zeroable};

/// The indices that a slot of a range procedure still stands for.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    pub start: u64,
    pub end: u64,
}

impl Span {
    /// The words from a slot's span to the reply after it.
    pub const WORDS: u32 = size_of::<Self>() as u32 / 4;
}

/// Where one procedure's tasks wait in a worker.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct StackLayout {
    /// Bytes from the start of the warp's state, or of its stacks in global memory.
    pub offset: u32,
    pub slot_words: u32,
    pub capacity: u32,
    /// With this many tasks, the stack is run or spilled next.
    pub high_water: u32,
    /// How many slots it spills at once.
    pub per_chunk: u32,
    /// How many tasks a worker runs at once.
    pub batch: u32,
    pub threads: u32,
    pub scratch_len: u32,
    /// The bytes of one task's scratch.
    pub scratch_bytes: u32,
    /// Where a slot has its [`Span`] and its priority.
    pub span_word: u16,
    pub key_word: u16,
    pub flags: u32,
}

impl StackLayout {
    /// The stack is in global memory.
    pub const GLOBAL: u32 = 1;
    pub const RANGE: u32 = 1 << 1;
    pub const OLDEST_FIRST: u32 = 1 << 2;
    pub const PRIORITY: u32 = 1 << 3;
    pub const CONTINUATION: u32 = 1 << 4;
    pub const BUCKETS: u32 = 1 << 5;
    /// What follows the slots of a stack with buckets: the ends of its lists of deferred tasks.
    pub const LIST_BYTES: u32 = 384;

    #[inline(always)]
    pub const fn is(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    /// The stack's size. Sorting by priority needs room for one more task for each lane.
    pub const fn bytes(&self, lanes: u32) -> u32 {
        let slots = self.capacity + if self.is(Self::PRIORITY) { lanes } else { 0 };
        let lists = if self.is(Self::BUCKETS) { Self::LIST_BYTES } else { 0 };
        (slots * self.slot_words * 4 + lists).next_multiple_of(16)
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
    /// Each warp's stacks in global memory, and its share of the cold procedures' scratch, which follows all of those.
    pub global_stack_bytes: u32,
    pub cold_scratch_bytes: u32,
    pub chunk_bytes: u32,
    pub report_bytes: u32,
    pub has_teams: u32,
    pub frame_words: u32,
    pub output_bytes: u32,
}

impl BlockLayout {
    /// What each warp has in global memory.
    pub const fn global_bytes(&self) -> u64 {
        self.global_stack_bytes as u64 + self.cold_scratch_bytes as u64
    }
}
