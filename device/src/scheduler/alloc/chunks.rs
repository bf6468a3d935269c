//! The pool of *chunks*: blocks of global memory that hold tasks of one procedure while they are spilled or
//! on their way to another worker. Each worker caches a few free ones in shared memory.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::free_list::FreeList;
use super::pool::{free_list, take_block};
use crate::abi::{Fault, cause};
use crate::hardware::Hardware;
use crate::hardware::Scope::Device;
use crate::scheduler::sync::Warp;

#[inline(always)]
fn free_chunks<'a, H: Hardware>(
    warp: Warp<'a, H>,
) -> FreeList<'a, H, impl Fn(u32) -> Option<&'a AtomicU64>, false> {
    free_list(warp, &warp.allocators().free_chunks, move |id| Some(&warp.chunk(id).0.next_free))
}

/// From any lane. If the pool is full, the launch fails and the lane exits.
#[inline(never)]
pub fn allocate<H: Hardware>(warp: Warp<'_, H>) -> u32 {
    try_allocate(warp).unwrap_or_else(|| warp.fail(Fault::PoolFull))
}

/// From any lane.
#[inline(always)]
pub fn try_allocate<H: Hardware>(warp: Warp<'_, H>) -> Option<u32> {
    let (launch, list) = (warp.launch(), free_chunks(warp));
    let fresh = (&warp.control().fresh_chunks.0, launch.initial_chunks, 1);
    take_block(warp, &launch.pool, |thorough| list.pop(thorough), fresh, cause::POOL_LOW)
}

/// From any lane: whether the pool has no more than the workers need to pause, which they have been asked to.
#[inline(always)]
pub fn are_scarce<H: Hardware>(warp: Warp<'_, H>) -> bool {
    let (launch, fresh) = (warp.launch(), H::load(&warp.control().fresh_chunks.0, Relaxed, Device));
    fresh + u64::from(launch.initial_chunks) > u64::from(launch.eviction_limit)
}

/// From any lane.
#[inline(never)]
pub fn free<H: Hardware>(warp: Warp<'_, H>, chunk: u32) {
    warp.chunk(chunk).0.count.set(0);
    free_chunks(warp).push(chunk);
}

/// From the first lane: a chunk, from the worker's cache if it has one.
#[inline(always)]
pub fn allocate_cached<H: Hardware>(warp: Warp<'_, H>) -> u32 {
    let state = warp.state();
    let Some(left) = state.cached_chunks.get().checked_sub(1) else { return allocate(warp) };
    state.cached_chunks.set(left);
    state.chunk_cache[left as usize % state.chunk_cache.len()].get()
}

/// From the first lane: frees a chunk, into the worker's cache if that has room.
#[inline(always)]
pub fn free_cached<H: Hardware>(warp: Warp<'_, H>, chunk: u32) {
    let state = warp.state();
    let Some(entry) = state.chunk_cache.get(state.cached_chunks.get() as usize) else {
        return free(warp, chunk);
    };
    warp.chunk(chunk).0.count.set(0);
    entry.set(chunk);
    state.cached_chunks.set(state.cached_chunks.get() + 1);
}

/// From all lanes: a chunk for each of the first `count`.
#[inline(always)]
pub fn allocate_per_lane<H: Hardware>(warp: Warp<'_, H>, count: u32) -> u32 {
    let (state, lane) = (warp.state(), H::lane());
    let cached = state.cached_chunks.get();
    let chunk = match cached.checked_sub(lane + 1) {
        _ if lane >= count => 0,
        Some(entry) => state.chunk_cache[entry as usize % state.chunk_cache.len()].get(),
        None => allocate(warp),
    };
    warp.set(&state.cached_chunks, cached.saturating_sub(count));
    warp.check_alive();
    chunk
}

/// From any lane: notes that a chunk holds `count` tasks of `procedure`. Its key is the time.
#[inline(always)]
pub fn set_header<H: Hardware>(warp: Warp<'_, H>, chunk: u32, procedure: u32, count: u32) {
    let header = warp.chunk(chunk).0;
    header.procedure.set(procedure as u16);
    header.first.set(0);
    header.count.set(count);
    header.key.set(H::nanos());
}
