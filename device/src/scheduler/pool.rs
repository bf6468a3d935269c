//! The pool of chunks in global memory, and each worker's queues of them. One lane runs all this.

use core::sync::atomic::AtomicU64;

use super::free_list::FreeList;
use super::memory::Warp;
use super::stack::Stack;
use crate::abi::{Fault, cause};
use crate::hardware::Hardware;
use crate::layout::StackLayout;

impl<'a, H: Hardware> Warp<'a, H> {
    #[inline(always)]
    fn free_chunks(self) -> FreeList<'a, H, impl Fn(u32) -> Option<&'a AtomicU64>> {
        let link = move |id| (id != 0).then(|| &self.chunk(id).0.next_free);
        FreeList { warp: self, shards: &self.durable().free_chunks, link }
    }

    /// From any lane: a chunk from the pool.
    #[inline(never)]
    pub fn new_chunk(self) -> u32 {
        let launch = self.launch();
        self.free_chunks().take(
            &launch.pool,
            &self.control().fresh_chunks,
            launch.seeds,
            cause::POOL_LOW,
            Fault::PoolFull,
        )
    }

    /// From any lane: returns a chunk to the pool.
    #[inline(never)]
    pub fn free_chunk(self, id: u32) {
        self.chunk(id).0.count.set(0);
        self.free_chunks().push(id);
    }

    /// From the first lane: a chunk, if possible one of the worker's spares.
    #[inline(always)]
    pub fn take_spare(self) -> u32 {
        let state = self.state();
        let Some(left) = state.spares.get().checked_sub(1) else { return self.new_chunk() };
        state.spares.set(left);
        state.spare[left as usize % state.spare.len()].get()
    }

    /// From the first lane: frees a chunk, if possible as one of the worker's spares.
    #[inline(always)]
    pub fn keep_spare(self, id: u32) {
        let state = self.state();
        let Some(place) = state.spare.get(state.spares.get() as usize) else { return self.free_chunk(id) };
        self.chunk(id).0.count.set(0);
        place.set(id);
        state.spares.set(state.spares.get() + 1);
    }

    /// Says what a chunk holds. Without a priority, its key is the time.
    #[inline(always)]
    pub fn label(self, chunk: u32, procedure: u32, count: u32) {
        let header = self.chunk(chunk).0;
        header.procedure.set(procedure as u16);
        header.first.set(0);
        header.count.set(count);
        header.key.set(H::nanos());
    }
}

impl<H: Hardware> Stack<'_, H> {
    /// Adds a chunk as the newest, or to the heap by its key.
    #[inline(always)]
    pub fn link(self, chunk: u32) {
        let (state, header) = (self.state(), self.warp.chunk(chunk).0);
        let newest = state.newest.get();
        header.newer.set(0);
        if self.layout().is(StackLayout::PRIORITY) {
            header.older.set(0);
            self.merge(newest, chunk);
        } else {
            header.older.set(newest);
            if state.chunks.get() == 0 { &state.oldest } else { &self.warp.chunk(newest).0.newer }.set(chunk);
            state.newest.set(chunk);
        }
        state.chunks.set(state.chunks.get() + 1);
    }

    /// Removes the newest chunk or the oldest; by priority, the best.
    #[inline(always)]
    pub fn unlink(self, oldest: bool) -> u32 {
        let state = self.state();
        let by_priority = self.layout().is(StackLayout::PRIORITY);
        let end = if oldest && !by_priority { &state.oldest } else { &state.newest };
        let (chunk, header) = (end.get(), self.warp.chunk(end.get()).0);
        state.chunks.set(state.chunks.get() - 1);
        if by_priority {
            self.merge(header.older.get(), header.newer.get());
        } else {
            // The count marks the ends, so the neighbour's stale link is never followed.
            end.set(if oldest { header.newer.get() } else { header.older.get() });
        }
        chunk
    }

    /// Makes the union of two skew heaps the stack's heap.
    #[inline(never)]
    fn merge(self, mut first: u32, mut second: u32) {
        let (state, header) = (self.state(), |chunk| self.warp.chunk(chunk).0);
        let mut hole = &state.newest;
        while first != 0 && second != 0 {
            if header(second).key.get() < header(first).key.get() {
                (first, second) = (second, first);
            }
            hole.set(first);
            let parent = header(first);
            first = parent.newer.replace(parent.older.get());
            hole = &parent.older;
        }
        hole.set(first | second);
        if state.newest.get() != 0 {
            state.chunk_key.set(header(state.newest.get()).key.get() as u32);
        }
    }
}
