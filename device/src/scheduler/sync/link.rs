//! Waiting for the host: its requests, and room in the rings that it reads.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::warp::Warp;
use crate::abi::{RingCounts, cause};
use crate::hardware::Scope::{Device, System};
use crate::hardware::{Hardware, Update};

/// From any lane: passes on the host's best value, and its request to stop. True if there is one.
#[inline(always)]
pub fn poll<H: Hardware>(warp: Warp<'_, H>) -> bool {
    let requests = H::load(&warp.link().requests, Relaxed, System);
    let best = H::load(&warp.link().best, Relaxed, System);
    if requests | best != 0 {
        pass_on(warp, requests, best);
    }
    requests != 0
}

#[inline(never)]
#[cold]
fn pass_on<H: Hardware>(warp: Warp<'_, H>, requests: u64, best: u64) {
    raise_best(warp, best);
    if requests != 0 {
        warp.stop(requests);
    }
}

/// From any lane: raises the launch's best value to `key`, and tells the shards. True if that changed it.
#[inline(always)]
pub fn raise_best<H: Hardware>(warp: Warp<'_, H>, key: u64) -> bool {
    let is_raised = H::update(&warp.control().best, Update::Max(key), Relaxed, Device) < key;
    // The loser of a race must see at least its own value from now on, too.
    for shard in if is_raised { warp.shards() } else { core::slice::from_ref(warp.own_shard()) } {
        H::update(&shard.best, Update::Max(key), Relaxed, Device);
    }
    is_raised
}

/// From any lane: the number of the next entry of a ring of `slots`, once the host has `read` the one whose slot it
/// takes. The host reads on even while the kernel pauses. `None` if the job was cancelled or failed first.
#[inline(always)]
pub fn reserve<H: Hardware>(
    warp: Warp<'_, H>,
    ring: &RingCounts,
    read: &AtomicU64,
    slots: u64,
) -> Option<u64> {
    let number = H::update(&ring.begun.0, Update::Add(1), Relaxed, Device);
    let mut attempt = 0u32;
    loop {
        let limit = H::load(&ring.read.0, Acquire, Device) + slots;
        if number < limit {
            return Some(number);
        }
        // Only the first in line reads the host's memory.
        if number == limit {
            let read = H::load(read, Acquire, System);
            if read + slots > limit {
                H::update(&ring.read.0, Update::Max(read), Release, Device);
                continue;
            }
            poll(warp);
        }
        if warp.stop_signal().causes() & cause::FINAL != 0 {
            return None;
        }
        H::sleep(attempt);
        attempt = attempt.saturating_add(1);
    }
}
