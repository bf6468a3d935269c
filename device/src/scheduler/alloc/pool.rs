//! What the allocators share: their free lists, and taking a block from a [`Pool`].

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::free_list::FreeList;
use crate::abi::{FreeListHeads, Pool};
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update};
use crate::scheduler::sync::Warp;

/// The free list at `heads`. It starts at a hash of the lane and the time, so what one lane frees is soon
/// found by another.
#[inline(always)]
pub fn free_list<'a, H: Hardware, Link: Fn(u32) -> Option<&'a AtomicU64>, const LINK_IN_DATA: bool>(
    warp: Warp<'a, H>,
    heads: &'a FreeListHeads,
    link: Link,
) -> FreeList<'a, H, Link, LINK_IN_DATA> {
    let lane = warp.state().worker.get() * H::LANES + H::lane();
    let hash = (lane ^ H::clock().rotate_left(13)).wrapping_mul(0x9e37_79b9) >> 24;
    FreeList::new(heads, warp.launch().stripes, hash, link)
}

/// From any lane: takes a free block through `pop`, or else one that was never used. Those start after
/// `reserved`, and `fresh` counts them, in steps of `step`. Past the pool's soft limit it pauses the launch for the cause `low`,
/// and past its end it gives `None`.
#[inline(always)]
pub fn take_block<H: Hardware>(
    warp: Warp<'_, H>,
    pool: &Pool,
    pop: impl Fn(bool) -> Option<u32>,
    (fresh, reserved, step): (&AtomicU64, u32, u32),
    low: u64,
) -> Option<u32> {
    if let Some(block) = pop(false) {
        return Some(block);
    }
    let next = |taken: u64| taken + u64::from(reserved) + 1;
    if next(H::load(fresh, Relaxed, Device)) > u64::from(pool.soft_limit)
        && warp.stop_signal().causes() == 0
        && let Some(block) = pop(true)
    {
        return Some(block);
    }
    let block = next(H::update(fresh, Update::Add(step.into()), Relaxed, Device));
    if block > u64::from(pool.last) {
        return pop(true);
    }
    if block > u64::from(pool.soft_limit) {
        warp.stop(low);
    }
    Some(block as u32)
}
