//! When a time slice is over.

use crate::api::Graph;
use crate::hardware::Hardware;
use crate::scheduler::balance::intervals::LONG_POLL_TICKS;
use crate::scheduler::sync::Warp;

/// Reads the clock after 1, 2, 4 and so on batches, since a batch may take nanoseconds or milliseconds.
pub struct SliceTimer {
    /// The batches until the next reading, and between two.
    left: u32,
    stride: u32,
    /// The batches up to the next reading.
    batches: u32,
}

impl SliceTimer {
    pub const START: Self = Self { left: 1, stride: 1, batches: 1 };

    /// Counts a batch. True if it is time to ask [`is_up`](Self::is_up).
    #[inline(always)]
    pub fn count_batch(&mut self) -> bool {
        self.left -= 1;
        self.left == 0
    }

    /// From all lanes: whether a poll is due or a team waits. A worker that cannot donate polls seldom.
    #[inline(always)]
    pub fn is_up<G: Graph, H: Hardware>(
        &mut self,
        warp: Warp<'_, H>,
        can_donate: impl FnOnce() -> bool,
    ) -> bool {
        if self.left != 0 {
            return false;
        }
        let (state, now, has_teams) =
            (warp.state(), H::clock(), const { H::LANES > 1 && G::INFO.has_teams() });
        let (elapsed, interval) = (now.wrapping_sub(state.polled_at.get()), state.poll_interval.get());
        let is_claimed = has_teams && warp.team_claims().request().is_some();
        let most = if has_teams { 4 } else { H::STRIDE };
        if self.stride < most && !warp.any(now.wrapping_sub(state.slice_began.get()) >= interval / 4) {
            self.stride *= 2;
        }
        (self.left, self.batches) = (self.stride, self.batches + self.stride);
        warp.any(is_claimed | (elapsed >= interval) & ((elapsed >= LONG_POLL_TICKS) | can_donate()))
    }

    /// If it is time to ask [`is_up`](Self::is_up), the batches since that was last asked. Otherwise zero.
    #[inline(always)]
    pub fn finished_stride(&self) -> u32 {
        if self.left == 0 { self.stride } else { 0 }
    }

    #[inline(always)]
    pub fn batches(&self) -> u32 {
        self.batches - self.left
    }
}
