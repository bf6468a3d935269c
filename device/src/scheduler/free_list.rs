//! Lock-free lists of free blocks, for chunks, frames and the heap. Any lane may use them.
//!
//! A list is many stacks. Each operation picks one by a hash of the lane and the time, so that
//! lanes seldom meet, and what one frees is soon found by another.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::memory::Warp;
use crate::abi::{Blocks, Fault, Line, MAX_SHARDS, Shards};
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update};

/// How many stacks a quick search tries.
const PROBES: u32 = 2;

/// `link` gives a free block's first word, or `None` for a number that names no block: an
/// author's use after free can put anything there.
pub struct FreeList<'a, H: Hardware, Link> {
    pub warp: Warp<'a, H>,
    pub shards: &'a Shards,
    pub link: Link,
}

/// A new head. The count of changes makes a stale exchange fail.
#[inline(always)]
fn successor(head: u64, block: u32) -> Update {
    Update::Exchange { old: head, new: (head >> 32).wrapping_add(1) << 32 | u64::from(block) }
}

impl<'a, H: Hardware, Link: Fn(u32) -> Option<&'a AtomicU64>> FreeList<'a, H, Link> {
    #[inline(always)]
    fn somewhere(&self) -> u32 {
        let lane = self.warp.state().worker.get() * H::LANES + H::lane();
        (lane ^ H::clock().rotate_left(13)).wrapping_mul(0x9e37_79b9) >> 24
    }

    #[inline(always)]
    fn head(&self, shard: u32) -> &AtomicU64 {
        &self.shards[(shard & (self.warp.launch().shards - 1)) as usize % MAX_SHARDS]
    }

    #[inline(always)]
    pub fn push(&self, block: u32) {
        let Some(link) = (self.link)(block) else { return };
        let mut shard = self.somewhere();
        loop {
            let head = H::load(self.head(shard), Relaxed, Device);
            H::store(link, u64::from(head as u32), Relaxed, Device);
            if H::update(self.head(shard), successor(head, block), Release, Device) == head {
                return;
            }
            shard += 1;
        }
    }

    /// Takes a block from one of a few stacks, or from any if `thorough`.
    #[inline(always)]
    pub fn pop(&self, thorough: bool) -> Option<u32> {
        let (mut shard, mut left) =
            (self.somewhere(), if thorough { self.warp.launch().shards } else { PROBES });
        while left > 0 {
            let head = H::load(self.head(shard), Acquire, Device);
            if let Some(link) = (self.link)(head as u32).filter(|_| head as u32 != 0) {
                // Another lane may own the block by now. Then the exchange fails, and this value is dropped.
                // Processors allow that read beside the owner's writes of another size; Miri does not.
                let next = H::load(link, Relaxed, Device) as u32;
                if H::update(self.head(shard), successor(head, next), Acquire, Device) == head {
                    return Some(head as u32);
                }
                if thorough {
                    continue;
                }
            }
            (shard, left) = (shard + 1, left - 1);
        }
        None
    }

    /// Takes a free block, or else one that was never used. Near the last it asks for a pause, for
    /// the cause `low`, and past the last it fails with `full`.
    #[inline(always)]
    pub fn take(&self, blocks: &Blocks, fresh: &Line, used: u32, low: u64, full: Fault) -> u32 {
        if let Some(block) = self.pop(false) {
            return block;
        }
        let next = |taken: u64| taken + u64::from(used) + 1;
        if next(H::load(&fresh.0, Relaxed, Device)) > u64::from(blocks.comfortable)
            && self.warp.exchange().causes() == 0
            && let Some(block) = self.pop(true)
        {
            return block;
        }
        let block = next(H::update(&fresh.0, Update::Add(1), Relaxed, Device));
        if block > u64::from(blocks.last) {
            return self.pop(true).unwrap_or_else(|| self.warp.run_out(full));
        }
        if block > u64::from(blocks.comfortable) {
            self.warp.stop(low);
        }
        block as u32
    }
}
