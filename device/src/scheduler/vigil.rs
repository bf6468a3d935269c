//! How a long task looks round without returning.

use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;

use super::memory::Warp;
use super::pace::{EAGER_TICKS, HOST_TICKS, LONG_TICKS};
use super::stack::Stack;
use super::words::Words;
use crate::abi::cause;
use crate::hardware::Hardware;
use crate::hardware::Scope::Device;

/// What a task has seen so far. Any lane may use its own.
#[derive(Default)]
pub struct Vigil {
    /// Stations at which it found nobody idle.
    misses: Cell<u32>,
    /// How long after the worker's last look it polled the host.
    polled: Cell<u32>,
}

impl Vigil {
    /// A station, and its idle workers. It stays at one that has some.
    #[inline(always)]
    pub fn idle<H: Hardware>(&self, warp: Warp<'_, H>) -> (u32, u64) {
        let station = warp.station_after(warp.state().station.get(), self.misses.get());
        let idle = warp.exchange().idle_at(station);
        self.misses.set(self.misses.get().wrapping_add(u32::from(idle == 0)));
        (station, idle)
    }

    #[inline(always)]
    pub fn pause_wanted<H: Hardware>(&self, warp: Warp<'_, H>) -> bool {
        let elapsed = H::clock().wrapping_sub(warp.state().looked.get());
        if elapsed < EAGER_TICKS {
            return false;
        }
        if elapsed.wrapping_sub(self.polled.get()) >= HOST_TICKS {
            self.polled.set(elapsed);
            if warp.takes_poll_turn() && warp.poll_host() || blocks_others(warp, true) || warp.seeds_starve()
            {
                return true;
            }
        }
        H::load(&warp.home().signal, Relaxed, Device) & cause::ANY != 0
            || elapsed >= LONG_TICKS && blocks_others(warp, false) && self.idle(warp).1 != 0
    }

    /// Gives an idle worker one task of the procedure `id`, which `write` puts in a slot.
    #[inline(always)]
    pub fn hand_over<H: Hardware>(&self, warp: Warp<'_, H>, id: u32, write: impl FnOnce(Words)) -> bool {
        let (station, idle) = self.idle(warp);
        let taker = if idle == 0 { 0 } else { warp.claim_some(station, idle, 1) };
        if taker != 0 {
            let chunk = warp.new_chunk();
            write(warp.chunk(chunk).1);
            warp.label(chunk, id, 1);
            warp.record_post(station, taker.trailing_zeros());
            warp.exchange().post(station, taker.trailing_zeros(), chunk);
        }
        taker != 0
    }
}

/// Whether a team waits for this warp, or tasks wait in it; if `starving`, those of other procedures.
#[inline(never)]
fn blocks_others<H: Hardware>(warp: Warp<'_, H>, starving: bool) -> bool {
    let (state, launch) = (warp.state(), warp.launch());
    let running = state.running.get();
    let waiting = state.active.get() & !(u32::from(starving) << (running % u32::BITS));
    launch.block.has_teams != 0 && warp.is_awaited(running)
        || (0..launch.block.procedures).any(|id| waiting >> id & 1 != 0 && !Stack { warp, id }.is_empty())
}
