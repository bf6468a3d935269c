//! How well a block of a given size suits a graph's teams.

use crate::api::GraphInfo;
use crate::const_fn::{each, max};
use crate::limits::{MAX_BLOCK_THREADS, WARP};

/// The block size, in warps, where nothing speaks for another. A kernel with teams takes all
/// 16 barriers in each block, and a multiprocessor has 64, so its blocks are larger.
pub const fn usual_warps(info: &GraphInfo) -> u32 {
    if info.has_teams() { 12 } else { 8 }
}

/// The share of a block of `warps` that its teams leave out, summed over the procedures, in
/// 1024ths. `None` if a team does not fit.
pub const fn idle_share(info: &GraphInfo, warps: u32) -> Option<u32> {
    let mut waste = 0;
    each!(id < info.procedures.len(), {
        let members =
            if let Some(count) = info.procedures[id].width() { count.div_ceil(WARP) } else { max(warps, 2) };
        if members > warps {
            return None;
        }
        waste += warps % members * 1024 / warps;
    });
    Some(waste)
}

/// The largest block that a layout may have: the one it has where shared memory is no limit.
/// The kernel's registers are capped so that it can be launched.
pub const fn most_warps(info: &GraphInfo) -> u32 {
    let (mut best, mut least) = (0, u64::MAX);
    each!(fewer < MAX_BLOCK_THREADS / WARP, {
        let warps = fewer + 1;
        let Some(waste) = idle_share(info, warps) else { continue };
        let cost = (waste as u64) << 32 | warps.abs_diff(usual_warps(info)) as u64;
        if cost <= least {
            (best, least) = (warps, cost);
        }
    });
    best
}
