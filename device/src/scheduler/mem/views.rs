//! Where each of the scheduler's structures is, for one worker.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::sync::atomic::{AtomicU32, AtomicU64};

use bytemuck::Pod;

use super::arrays::{Arrays, Origins};
use super::page_tables::PageTables;
use super::sums::Sums;
use super::words::{Quad, Words};
use crate::abi::trace::{LAST_NANO, TraceLayout};
use crate::abi::{
    Allocators, BlockState, ChunkHeader, Control, EVICTED_CHUNKS, HEAP_UNIT, INBOX_CHUNKS, Launch, Link,
    PAGE_BYTES, Shard, Space, StackLayout, StackState, WarpState,
};
use crate::api::ProcedureInfo;
use crate::hardware::Hardware;
use crate::limits::TEAM_WORDS;
use crate::memory::Cells;

/// A worker's view of the launch: on the GPU, one register.
#[derive(Clone, Copy)]
pub struct Memory<'a, H: Hardware> {
    shared: H::Shared,
    /// Where its own part of the shared memory starts.
    own: u32,
    launch: PhantomData<&'a Launch>,
}

#[inline(always)]
fn pointer<T>(address: u64) -> *mut T {
    core::ptr::with_exposed_provenance_mut(address as usize)
}

/// Fills the header of a block's shared memory, and clears its warps' states. Each of the
/// block's `threads` calls it, and then waits for the others.
///
/// # Safety
/// `shared` has `launch.block.shared_bytes` bytes, aligned to 16, that nothing else uses.
#[inline(always)]
pub unsafe fn prepare_block(
    shared: *mut u8,
    launch: &Launch,
    stacks: &[StackLayout],
    thread: u32,
    lanes: u32,
) {
    let layout = &launch.block;
    let own = Words::new(shared, layout.shared_bytes)
        .at((layout.header_bytes + thread / lanes * layout.warp_bytes) / 4);
    for word in (thread % lanes..layout.frame_cache_offset / 4).step_by(lanes as usize) {
        own.set(word, 0);
    }
    if thread == 0 {
        // SAFETY: the header has room for the state and the layouts, and only this thread writes it.
        unsafe {
            let state = shared.cast::<BlockState>();
            state.write(BlockState { launch: *launch, claims: AtomicU64::new(0) });
            for (id, stack) in stacks.iter().enumerate() {
                state.add(1).cast::<StackLayout>().add(id).write(*stack);
            }
        }
    }
}

impl<'a, H: Hardware> Memory<'a, H> {
    /// The memory of the warp `index` of a block.
    ///
    /// # Safety
    /// `shared` went through [`prepare_block`] with `launch`. It and all the memory that `launch`
    /// describes are as the `abi` module says, and stay so for `'a`.
    #[inline(always)]
    pub unsafe fn new(shared: H::Shared, launch: &Launch, index: u32) -> Self {
        Self { shared, own: launch.block.header_bytes + index * launch.block.warp_bytes, launch: PhantomData }
    }

    /// A byte of the block's shared memory.
    #[inline(always)]
    pub(crate) fn shared(self, offset: u32) -> *mut u8 {
        H::address(self.shared).wrapping_add(offset as usize)
    }

    /// A reference into memory that [`new`](Self::new)'s caller vouched for.
    #[inline(always)]
    fn view<T>(start: *mut u8, index: u32) -> &'a T {
        // SAFETY: each caller below names the type and the count that the `abi` module
        // gives that memory. What may change in it is inside cells and atomics.
        unsafe { &*start.cast::<T>().add(index as usize) }
    }

    /// Another warp of the block.
    #[inline(always)]
    pub fn peer(self, index: u32) -> Self {
        debug_assert!(index < self.launch().block.warps);
        // SAFETY: the same block, under the same promise.
        unsafe { Self::new(self.shared, self.launch(), index) }
    }

    #[inline(always)]
    pub fn block(self) -> &'a BlockState {
        Self::view(self.shared(0), 0)
    }

    #[inline(always)]
    pub fn launch(self) -> &'a Launch {
        &self.block().launch
    }

    #[inline(always)]
    pub fn state(self) -> &'a WarpState {
        Self::view(self.shared(self.own), 0)
    }

    #[inline(always)]
    pub fn stack_layout(self, id: u32) -> &'a StackLayout {
        debug_assert!(id < self.launch().block.procedures);
        Self::view(self.shared(size_of::<BlockState>() as u32), id)
    }

    #[inline(always)]
    pub fn stack_state(self, id: u32) -> &'a StackState {
        debug_assert!(id < self.launch().block.procedures);
        Self::view(self.shared(self.own).wrapping_add(size_of::<WarpState>()), id)
    }

    /// A stack's slots. Where `is_global` is a constant, the compiler knows which memory they are in.
    #[inline(always)]
    pub fn slots(self, layout: &StackLayout, is_global: bool) -> Words {
        let launch = self.launch();
        let start = if is_global {
            pointer(
                launch.global_stacks
                    + u64::from(self.state().worker.get()) * u64::from(launch.block.global_stack_bytes),
            )
        } else {
            self.shared(self.own)
        };
        Words::new(start.wrapping_add(layout.offset as usize), layout.bytes(H::LANES))
    }

    /// A slot that a warp of this one's team offered by its address.
    #[inline(always)]
    pub fn offered_slot(self, address: u64, layout: &StackLayout) -> Words {
        Words::new(pointer(address), layout.slot_words * 4)
    }

    #[inline(always)]
    pub fn frame_cache(self, launch: &Launch) -> Words {
        Words::new(self.shared(self.own + launch.block.frame_cache_offset), launch.block.frame_cache_len * 4)
    }

    /// The words for team operations of `warps` warps, from the one at `index` on.
    #[inline(always)]
    pub fn team_words(self, launch: &Launch, index: u32, warps: u32) -> Words {
        let offset = launch.block.team_offset + index * TEAM_WORDS * 4;
        Words::new(self.shared(offset), warps * TEAM_WORDS * 4)
    }

    /// The scratch of the `position`th task that runs from the warp at `index` on.
    #[inline(always)]
    pub fn scratch<T: Pod>(
        self,
        launch: &Launch,
        info: &ProcedureInfo,
        layout: &StackLayout,
        index: u32,
        position: u32,
    ) -> Cells<'a, T> {
        // The cells of one-thread tasks alternate, so that neighbouring lanes use different banks.
        let alternating = H::LANES > 1 && matches!(info.width(), Some(1));
        let (apart, stride) =
            if alternating { (size_of::<T>() as u32, layout.batch) } else { (layout.scratch_bytes, 1) };
        let (block, skipped) = (&launch.block, position * apart);
        let first = if H::LANES > 1 && info.is_cold {
            let worker = self.state().worker.get() - self.state().index.get() + index;
            let all = launch.global_stacks + u64::from(launch.workers) * u64::from(block.global_stack_bytes);
            pointer(all + u64::from(worker) * u64::from(block.cold_scratch_bytes) + u64::from(skipped))
        } else {
            self.shared(block.scratch_offset + index * block.scratch_bytes + skipped)
        };
        let len = info.scratch_len.unwrap_or(layout.scratch_len as usize);
        debug_assert!(len == 0 || position < layout.batch && index < block.warps);
        // SAFETY: the layout gives each running task that many cells, and a warp's are aligned to 16.
        unsafe { Cells::from_raw(first.cast(), len, H::HOOKS).strided(stride) }
    }

    #[inline(always)]
    pub fn control(self) -> &'a Control {
        Self::view(pointer(self.launch().control), 0)
    }

    #[inline(always)]
    pub fn allocators(self) -> &'a Allocators {
        Self::view(pointer(self.launch().allocators), 0)
    }

    #[inline(always)]
    pub fn link(self) -> &'a Link {
        Self::view(pointer(self.launch().link), 0)
    }

    #[inline(always)]
    pub fn shards(self) -> &'a [Shard] {
        let launch = self.launch();
        // SAFETY: the host has made room for a shard for every so many workers.
        unsafe {
            core::slice::from_raw_parts(
                pointer(launch.shards),
                launch.workers.div_ceil(H::shard_workers()) as usize,
            )
        }
    }

    /// This worker's shard.
    #[inline(always)]
    pub fn own_shard(self) -> &'a Shard {
        Self::view(pointer(self.launch().shards), self.state().worker.get() / H::shard_workers())
    }

    #[inline(always)]
    pub fn mailboxes(self) -> &'a [AtomicU64] {
        // SAFETY: there is a mailbox for every worker.
        unsafe {
            core::slice::from_raw_parts(pointer(self.launch().mailboxes), self.launch().workers as usize)
        }
    }

    /// Each worker's lowest bucket, two to a word. Only that worker changes its half.
    #[inline(always)]
    pub fn announcements(self) -> &'a [AtomicU64] {
        let len = self.launch().workers.div_ceil(2) as usize;
        // SAFETY: so many words follow the mailboxes.
        unsafe {
            core::slice::from_raw_parts(
                pointer(self.launch().mailboxes + 8 * u64::from(self.launch().workers)),
                len,
            )
        }
    }

    #[inline(always)]
    pub fn report(self, number: u32) -> Words {
        let launch = self.launch();
        debug_assert!(number < launch.workers);
        let bytes = launch.block.report_bytes;
        Words::new(pointer(launch.reports + u64::from(number) * u64::from(bytes)), bytes)
    }

    /// Whether the launch is profiled. Where speed matters, it is a constant.
    #[inline(always)]
    pub fn traces(self) -> bool {
        H::traces(&self.launch().trace)
    }

    #[inline(always)]
    pub fn trace_layout(self) -> TraceLayout {
        let launch = self.launch();
        TraceLayout {
            tracks: launch.trace.tracks,
            procedures: launch.block.procedures,
            workers: launch.workers,
        }
    }

    #[inline(always)]
    pub fn trace_word(self, word: u32) -> &'a AtomicU64 {
        debug_assert!(word < self.trace_layout().used(self.launch().trace.scale, LAST_NANO));
        Self::view(pointer(self.launch().trace.address), word)
    }

    #[inline(always)]
    pub fn trace_sums(self, first: u32, len: u32) -> Sums<'a, H> {
        debug_assert!(first + len <= self.trace_layout().used(self.launch().trace.scale, LAST_NANO));
        let start = pointer::<AtomicU64>(self.launch().trace.address).wrapping_add(first as usize);
        // SAFETY: the layout places these words within the trace buffer, which is only reached as atomics.
        Sums::new(unsafe { core::slice::from_raw_parts(start, len as usize) })
    }

    #[inline(always)]
    fn chunk_at(self, base: u64, index: u32) -> (&'a ChunkHeader, Words) {
        let (bytes, header) = (self.launch().block.chunk_bytes, size_of::<ChunkHeader>());
        let start = pointer::<u8>(base.wrapping_add(u64::from(index) * u64::from(bytes)));
        (Self::view(start, 0), Words::new(start.wrapping_add(header), bytes - header as u32))
    }

    /// A chunk of the pool: its header and its slots.
    #[inline(always)]
    pub fn chunk(self, id: u32) -> (&'a ChunkHeader, Words) {
        debug_assert!((1..=self.launch().pool.last).contains(&id));
        self.chunk_at(self.launch().pool.address, id)
    }

    /// The `number`th chunk that the host has sent.
    #[inline(always)]
    pub fn inbox_chunk(self, number: u64) -> (&'a ChunkHeader, Words) {
        self.chunk_at(self.launch().inbox, (number % INBOX_CHUNKS as u64) as u32)
    }

    /// The stamp and the place of the `number`th chunk that is sent to the host.
    #[inline(always)]
    pub fn evicted_chunk(self, number: u64) -> (&'a AtomicU64, (&'a ChunkHeader, Words)) {
        let slot = number as usize % EVICTED_CHUNKS;
        (&self.link().evicted[slot], self.chunk_at(self.launch().inbox, (INBOX_CHUNKS + slot) as u32))
    }

    /// The stamp and the value of the `number`th output.
    #[inline(always)]
    pub fn output<T: Pod>(self, number: u64) -> (&'a AtomicU64, Cells<'a, T>) {
        let launch = self.launch();
        let slot = number as u32 & (launch.output_slots - 1);
        // SAFETY: there are `output_slots` values of the graph's output type.
        let value =
            unsafe { Cells::from_raw(pointer::<T>(launch.output_values).add(slot as usize), 1, None) };
        (Self::view(pointer(launch.output_stamps), slot), value)
    }

    /// All frames, from the unused frame 0 on. Replies come from payloads, so these are checked.
    #[inline(always)]
    pub fn frames(self, launch: &Launch, frame_words: u32) -> Cells<'a, u32> {
        let words = (launch.frames.last as usize + 1) * frame_words as usize;
        // SAFETY: the host allocates the frames from 0 to `last`.
        unsafe { Cells::from_raw(pointer(launch.frames.address), words, H::HOOKS) }
    }

    /// The same frames, of which each is a whole number of quads.
    #[inline(always)]
    pub fn frame_quads(self, launch: &Launch, frame_words: u32) -> Cells<'a, Quad> {
        let quads = self.frames(launch, frame_words).len() / 4;
        // SAFETY: as for `frames`, and allocations are aligned.
        unsafe { Cells::from_raw(pointer(launch.frames.address), quads, H::HOOKS) }
    }

    /// The counter at `word` of the frames.
    #[inline(always)]
    pub fn frame_counter(self, launch: &Launch, frame_words: u32, word: u32) -> &'a AtomicU32 {
        assert!((word as usize) < self.frames(launch, frame_words).len(), "this reply belongs to no join");
        Self::view(pointer(launch.frames.address), word)
    }

    /// The first word of a free frame, if there is such a frame.
    #[inline(always)]
    pub fn frame_link(self, frame_words: u32, frame: u32) -> Option<&'a AtomicU64> {
        let frames = &self.launch().frames;
        (frame <= frames.last).then(|| Self::view(pointer(frames.address), frame * (frame_words / 2)))
    }

    /// The first word of one of the heap's units, if there are that many.
    #[inline(always)]
    pub fn heap_link(self, unit: u32) -> Option<&'a AtomicU64> {
        let heap = &self.launch().heap;
        (unit < heap.units).then(|| Self::view(self.heap_memory(heap.offset), unit * (HEAP_UNIT / 8) as u32))
    }

    #[inline(always)]
    pub fn heap_bitmap(self) -> &'a [AtomicU64] {
        let heap = &self.launch().heap;
        // SAFETY: the host allocates so many words there, which are only ever reached as cells and atomics.
        unsafe {
            core::slice::from_raw_parts(self.heap_memory(heap.bitmap).cast(), heap.bitmap_words as usize)
        }
    }

    #[inline(always)]
    fn heap_memory(self, offset: u64) -> *mut u8 {
        pointer(self.page_tables().page(Space::Buffers, offset).address + offset % PAGE_BYTES)
    }

    #[inline(always)]
    pub fn arrays(self, origins: Origins) -> Arrays<'a, H> {
        Arrays::new(self.page_tables(), origins)
    }

    #[inline(always)]
    fn page_tables(self) -> PageTables<'a, H> {
        // SAFETY: `new`'s caller vouched for the launch's page tables.
        unsafe { PageTables::new(self.launch()) }
    }
}
