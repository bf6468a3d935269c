//! How often a worker polls, in ticks of its clock: about half a nanosecond each.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use crate::abi::Launch;
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update};

/// The poll interval after a poll that found many workers idle.
pub const SHORT_POLL_TICKS: u32 = 4_000;
/// The poll interval while all workers are busy, or while there is nothing to donate.
pub const LONG_POLL_TICKS: u32 = 128_000;
/// A worker that has polled this often is in a long launch, and its longest interval is tripled.
const MANY_POLLS: u32 = 256;
/// Between a busy worker's reports, and its tries at polling the host.
pub const HOST_POLL_TICKS: u32 = 2_000_000;
/// Workers begin that interval at this many different times, so that one of them is always due soon.
pub const HOST_POLL_STAGGERS: u32 = 256;
/// Between polls of the host by any worker, in nanoseconds.
pub const HOST_POLL_NANOS: u64 = 50_000;
/// Between a shard's scans for the lowest bucket, in nanoseconds.
pub const BUCKET_SCAN_NANOS: u64 = 2_000;
/// A team stays together at least this long, since it takes time to form.
pub const TEAM_TICKS: u32 = 20_000;
/// A batch that takes this long is *slow*: even a single task of it is worth a donation.
pub const SLOW_BATCH_TICKS: u32 = 16_000;
/// A task that has run this long is asked to make way for others.
pub const LONG_TASK_TICKS: u32 = 400_000;

/// From any lane: whether the time in `due` has come, and this lane is the one that has moved it on by `nanos`.
#[inline(always)]
pub fn take_turn<H: Hardware>(due: &AtomicU64, nanos: u64) -> bool {
    let (old, now) = (H::load(due, Relaxed, Device), H::nanos());
    old <= now && H::update(due, Update::Exchange { old, new: now + nanos }, Relaxed, Device) == old
}

/// The poll interval after the last of a worker's `polls` found the workers `idle` in a shard.
///
/// It doubles up to a limit, which halves with each eighth of the shard that is idle. If one idle worker made
/// all who see it poll often, their polls would cost more than it can do.
#[inline(always)]
pub fn next_poll_interval<H: Hardware>(interval: u32, polls: u32, idle: u64, launch: &Launch) -> u32 {
    let doubled = (2 * interval).min(if polls < MANY_POLLS { LONG_POLL_TICKS } else { 3 * LONG_POLL_TICKS });
    if idle == 0 {
        return doubled;
    }
    let (idle_warps, warps) =
        (idle.count_ones() * launch.block.least_team, launch.workers.min(H::shard_workers()));
    let halvings = (1..=5).filter(|eighths| 8 * idle_warps >= eighths * warps).count();
    doubled.min((LONG_POLL_TICKS >> halvings).max(SHORT_POLL_TICKS))
}
