//! How a long task polls without returning: `pause_wanted`, `work_wanted` and `hand_over`.

use core::cell::Cell;

use super::intervals::{HOST_POLL_TICKS, LONG_TASK_TICKS, SHORT_POLL_TICKS};
use super::mailboxes::Mailboxes;
use super::{host, poll};
use crate::hardware::Hardware;
use crate::scheduler::alloc::chunks;
use crate::scheduler::mem::Words;
use crate::scheduler::queue::Stack;
use crate::scheduler::sync::{Warp, link};
use crate::scheduler::trace::events;

/// What a task has seen so far. Any lane may use its own.
#[derive(Default)]
pub struct YieldCheck {
    /// The shards in which it found nobody idle.
    misses: Cell<u32>,
    /// How long after the worker's last poll it polled the host.
    host_polled_after: Cell<u32>,
}

impl YieldCheck {
    /// A shard, and its idle workers. It stays with one that has some.
    #[inline(always)]
    fn find_idle<H: Hardware>(&self, warp: Warp<'_, H>) -> (u32, u64) {
        let mailboxes = Mailboxes::of(warp);
        let shard = mailboxes.shard_after(warp.state().next_shard.get(), self.misses.get());
        let idle = mailboxes.idle_in(shard);
        self.misses.set(self.misses.get().wrapping_add(u32::from(idle == 0)));
        (shard, idle)
    }

    #[inline(always)]
    pub fn sees_idle_worker<H: Hardware>(&self, warp: Warp<'_, H>) -> bool {
        self.find_idle(warp).1 != 0
    }

    #[inline(always)]
    pub fn pause_wanted<H: Hardware>(&self, warp: Warp<'_, H>) -> bool {
        let elapsed = H::clock().wrapping_sub(warp.state().polled_at.get());
        if elapsed < SHORT_POLL_TICKS {
            return false;
        }
        if elapsed.wrapping_sub(self.host_polled_after.get()) >= HOST_POLL_TICKS {
            self.host_polled_after.set(elapsed);
            if host::take_turn(warp) && link::poll(warp)
                || blocks_others(warp, true)
                || poll::initial_chunks_starve(warp)
            {
                return true;
            }
        }
        warp.stop_signal().causes() != 0
            || elapsed >= LONG_TASK_TICKS && blocks_others(warp, false) && self.sees_idle_worker(warp)
    }

    /// Gives an idle worker one task of the procedure `id`, which `write` puts in a slot. False if none is idle.
    #[inline(always)]
    pub fn hand_over<H: Hardware>(&self, warp: Warp<'_, H>, id: u32, write: impl FnOnce(Words)) -> bool {
        let (shard, idle) = self.find_idle(warp);
        let receiver = if idle == 0 { 0 } else { Mailboxes::of(warp).claim_some(shard, idle, 1) };
        if receiver != 0 {
            let chunk = chunks::allocate(warp);
            write(warp.chunk(chunk).1);
            chunks::set_header(warp, chunk, id, 1);
            events::posting(warp, shard, receiver.trailing_zeros());
            Mailboxes::of(warp).post(shard, receiver.trailing_zeros(), chunk);
        }
        receiver != 0
    }
}

/// Whether a team waits for this warp, or tasks wait in it: of any procedure, or `only_others` than the running one.
#[inline(never)]
fn blocks_others<H: Hardware>(warp: Warp<'_, H>, only_others: bool) -> bool {
    let running = warp.state().running.get();
    warp.launch().block.has_teams != 0 && warp.team_claims().is_awaited(running)
        || Stack::active(warp).any(|stack| !(stack.is_empty() || only_others && stack.id() == running))
}
