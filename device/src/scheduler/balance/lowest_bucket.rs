//! How workers learn the lowest bucket that has a task anywhere on the device, for `Order::Buckets`.
//!
//! Each worker *announces* its own lowest bucket. One that has only deferred tasks takes the minimum of all
//! announcements, and writes that to every shard. A busy worker just reads its shard's copy.
//!
//! The copy may be stale, and misses tasks that are on their way, which only changes the order. A worker whose
//! bucket is the lowest of all is let go by its own scan, so some task can always run.

use core::sync::atomic::Ordering::Relaxed;

use super::intervals::{BUCKET_SCAN_NANOS, SHORT_POLL_TICKS, take_turn};
use crate::hardware::Hardware;
use crate::hardware::Scope::Device;
use crate::scheduler::queue::{Stack, buckets};
use crate::scheduler::sync::Warp;
use crate::scheduler::trace::events;

/// How many loads of a scan each lane has in flight.
const LOADS_AT_ONCE: u32 = 16;

/// An announcement is larger for a lower bucket, so that zeroed memory announces none.
#[inline(always)]
fn announcement(bucket: Option<u32>) -> u32 {
    bucket.map_or(0, |bucket| (!bucket).max(1))
}

/// From any lane. The result is not needed until [`note`], so a batch can run while it is on its way.
#[inline(always)]
pub fn read<H: Hardware>(warp: Warp<'_, H>) -> u32 {
    H::load(&warp.own_shard().lowest_bucket, Relaxed, Device) as u32
}

/// From all lanes, as are all functions below: makes the first lane's `bucket` the lowest that this worker knows of.
#[inline(always)]
pub fn note<H: Hardware>(warp: Warp<'_, H>, bucket: u32) {
    warp.set(&warp.state().lowest_bucket, bucket);
}

/// Announces the lowest of the worker's deferred buckets and of those that the lanes are `about_to_run`.
#[inline(always)]
pub fn announce<H: Hardware>(warp: Warp<'_, H>, about_to_run: Option<u32>) {
    let (before, own) = (warp.state().announced.get(), announcement(about_to_run));
    // Mostly it stays the same, which two votes show sooner than a reduction.
    if warp.any(own > before) | !warp.any(own == before) {
        announce_anew(warp, own);
    }
}

/// Tasks that have spilled, and those of other procedures, count as being in the bucket that was last announced.
#[inline(never)]
fn announce_anew<H: Hardware>(warp: Warp<'_, H>, mut own: u32) {
    let state = warp.state();
    let (before, running) = (state.announced.get(), state.running.get());
    for id in (H::lane()..warp.launch().block.procedures).step_by(H::LANES as usize) {
        let stack = Stack::of(warp, id);
        let has_others =
            state.active.get() >> id & 1 != 0 && (stack.has_chunks() || id != running && stack.top() != 0);
        own = own.max(announcement(buckets::lowest_deferred(stack))).max(if has_others { before } else { 0 });
    }
    let now = warp.reduce(own, u32::max);
    if H::lane() == 0 && now != before {
        let (worker, change) = (state.worker.get(), u64::from(now).wrapping_sub(before.into()));
        H::add_unread(&warp.announcements()[worker as usize / 2], change << (worker % 2 * 32));
    }
    warp.set(&state.announced, now);
}

/// Brings back the deferred tasks that are due by now. False if there are none.
#[inline(always)]
fn release_due<H: Hardware>(warp: Warp<'_, H>) -> bool {
    note(warp, read(warp));
    Stack::active(warp).fold(false, |any, stack| buckets::release_due(stack) | any)
}

/// For a worker that has nothing to run: waits a moment for its deferred tasks to become due, as it has done for
/// so many `attempts`. False if it has none. It keeps its credits, and must go on polling.
#[inline(never)]
pub fn wait<H: Hardware>(warp: Warp<'_, H>, attempts: u32) -> bool {
    let has_deferred = warp.any(Stack::active(warp).any(|stack| buckets::lowest_deferred(stack).is_some()));
    if attempts == 0 || !has_deferred {
        announce_anew(warp, 0);
    }
    if !has_deferred {
        return false;
    }
    warp.on_first_lane(|| events::did_queue_work(warp));
    if !release_due(warp) {
        let has_turn = || take_turn::<H>(&warp.own_shard().scan_due, BUCKET_SCAN_NANOS);
        if warp.on_first_lane(|| u32::from(has_turn())) != 0 {
            scan(warp);
        } else {
            H::sleep(attempts);
        }
        // At its polls it asks for other work.
        warp.set(&warp.state().poll_interval, SHORT_POLL_TICKS);
        warp.on_first_lane(|| events::waited(warp));
    }
    true
}

#[inline(always)]
fn scan<H: Hardware>(warp: Warp<'_, H>) {
    let (pairs, mut highest) = (warp.announcements(), warp.state().announced.get());
    let loads = if H::HOOKS.is_some() || H::LANES == 1 { 1 } else { LOADS_AT_ONCE };
    for first in (H::lane()..pairs.len() as u32).step_by((loads * H::LANES) as usize) {
        let load = |turn: u32| {
            H::load(&pairs[((first + turn * H::LANES) as usize).min(pairs.len() - 1)], Relaxed, Device)
        };
        highest = (0..loads)
            .map(load)
            .fold(highest, |highest, pair| highest.max(pair as u32).max((pair >> 32) as u32));
    }
    let lowest = !warp.reduce(highest, u32::max);
    for shard in warp.shards().iter().skip(H::lane() as usize).step_by(H::LANES as usize) {
        H::store(&shard.lowest_bucket, lowest.into(), Relaxed, Device);
    }
}
