//! What a worker does between bursts, and when it has nothing to run.

use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};

use super::exchange::Wake;
use super::host::Inbox;
use super::memory::{Warp, Words};
use super::pace::{EAGER_TICKS, HOST_TICKS, LONG_TICKS, POLL_STAGGERS, grown};
use super::stack::{Stack, receive};
use crate::abi::{NO_PROCEDURE, cause};
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update};
use crate::layout::StackLayout;

/// What a worker should do next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Work,
    /// Tell the host how far it is, and work on.
    Report,
    Stop,
}

/// What the first lane saw. `from_host` is one more than the number of a claimed inbox chunk.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sight {
    idle: u64,
    from_host: u64,
    gift: u32,
    station: u16,
    flags: u16,
}

const STOP: u16 = 1;
const REPORT: u16 = 1 << 1;

impl<H: Hardware> Warp<'_, H> {
    /// Checks for a stop, and gives work to idle workers.
    #[inline(never)]
    pub fn look_round(self) -> Next {
        let sight = self.lead(|| {
            let (state, exchange, now) = (self.state(), self.exchange(), H::clock());
            let station = state.station.get();
            let (idle, mut stop) = (exchange.idle_at(station), exchange.causes() != 0);
            state.looked.set(now);
            state.station.set(self.station_after(station, 1));
            state.patience.set(if idle != 0 { EAGER_TICKS } else { grown(state.patience.get()) });

            let (poll, mut from_host) = (now.wrapping_sub(state.polled.get()) >= HOST_TICKS, 0);
            if poll {
                state.polled.set(now);
            }
            if poll && !stop && self.takes_poll_turn() {
                stop = self.poll_host();
                // While the inbox has more and others are idle, the next look polls again.
                if let Inbox::Chunk(number) = self.check_inbox() {
                    from_host = number + 1;
                    state.polled.set(now.wrapping_sub(if idle != 0 { HOST_TICKS } else { 0 }));
                }
            }
            let gift = if self.is_hungry() && !stop {
                exchange.ask(&state.standing);
                exchange.collect(&state.standing)
            } else {
                exchange.withdraw(&state.standing)
            };
            let gift = gift
                .or_else(|| (poll && self.seeds_starve()).then(|| exchange.take_seed(&state.standing))?);
            let flags = u16::from(stop) * STOP + u16::from(poll) * REPORT;
            Sight { idle, from_host, gift: gift.unwrap_or(0), station: station as u16, flags }
        });
        if sight.gift != 0 {
            receive(self, sight.gift);
        }
        if sight.from_host != 0 {
            self.receive_from_host(sight.from_host - 1);
        }
        if sight.flags & STOP != 0 {
            return Next::Stop;
        }
        if sight.idle != 0 {
            self.give(sight.station.into(), sight.idle);
            self.set(&self.state().looked, H::clock());
        }
        if sight.flags & REPORT != 0 { Next::Report } else { Next::Work }
    }

    /// The first seeds hold some tasks of each procedure, so busy workers take them too.
    #[inline(always)]
    fn seeds_starve(self) -> bool {
        self.exchange().has_seeds(self.launch().block.procedures)
    }

    /// Whether the worker's steps are long, and it has too few tasks to fill their lanes.
    #[inline(always)]
    fn is_hungry(self) -> bool {
        let running = Stack { warp: self, id: self.state().running.get() };
        let is_short = |id| {
            let stack = Stack { warp: self, id };
            stack.is_empty() || id == running.id && stack.backlog() < u64::from(stack.layout().batch * 3 / 4)
        };
        running.is_heavy()
            && running.layout().batch > 1
            && !running.layout().is(StackLayout::RANGE)
            && self.active_procedures().all(is_short)
    }

    #[inline(always)]
    pub fn active_procedures(self) -> impl Iterator<Item = u32> {
        let active = self.state().active.get();
        (0..self.launch().block.procedures).filter(move |id| active >> id & 1 != 0)
    }

    /// Each worker goes round the stations from a start of its own.
    #[inline(always)]
    pub fn station_after(self, station: u32, steps: u32) -> u32 {
        station.wrapping_add(steps) % self.stations().len().max(1) as u32
    }

    /// From the first lane, on taking up work: the phase may have changed, and others may be idle.
    #[inline(always)]
    pub fn wake(self) {
        let (state, launch, now) = (self.state(), self.launch(), H::clock());
        if launch.block.phases != 0 {
            let phase = (launch.first_phase + state.standing.phase.get()) % u64::from(launch.block.phases);
            state.active.set(launch.phases[phase as usize % launch.phases.len()]);
        }
        if state.report.get() == 0 {
            state
                .report
                .set(H::update(&self.control().reporters, Update::Add(1), Relaxed, Device) as u32 + 1);
            state
                .polled
                .set(now.wrapping_sub(state.worker.get() % POLL_STAGGERS * (HOST_TICKS / POLL_STAGGERS)));
        }
        if state.running.get() == NO_PROCEDURE as u32 {
            state.looked.set(now);
            state.patience.set(EAGER_TICKS);
        }
    }

    /// Waits until there is something to run, a team calls, or the launch ends.
    #[inline(never)]
    pub fn find_work(self) -> Next {
        let [kind, value] = self.lead(|| {
            self.announce(NO_PROCEDURE as u32);
            self.record_queue_work();
            let found = self.await_work();
            self.record_idling();
            let (kind, value) = match found {
                Found::Stop => return [0, 0],
                Found::Summons => return [1, 0],
                Found::Phase => (1, 0),
                Found::Chunk(chunk) => (2, u64::from(chunk)),
                Found::FromHost(number) => (3, number),
            };
            self.wake();
            [kind, value]
        });
        match kind {
            0 => return Next::Stop,
            2 => receive(self, value as u32),
            3 => self.receive_from_host(value),
            _ => {}
        }
        Next::Work
    }

    #[inline(always)]
    fn await_work(self) -> Found {
        let (state, launch, exchange) = (self.state(), self.launch(), self.exchange());
        let (standing, asks) = (&state.standing, state.place.get().is_multiple_of(launch.block.least_team));
        // A worker that keeps running dry never looks round, so it hears the host here.
        if standing.units.get() != 0 && H::clock().wrapping_sub(state.polled.get()) >= HOST_TICKS {
            state.polled.set(H::clock());
            _ = self.takes_poll_turn() && self.poll_host();
        }
        if let Some(gift) = exchange.withdraw(standing) {
            return Found::Chunk(gift);
        }
        if exchange.causes() != 0 {
            return Found::Stop;
        }
        if asks && let Some(chunk) = exchange.take_seed(standing) {
            return Found::Chunk(chunk);
        }
        let holds_tasks = (0..launch.block.procedures).any(|id| !Stack { warp: self, id }.is_empty());
        match exchange.rest(standing, holds_tasks) {
            None => {}
            Some(_) if launch.partial != 0 => exchange.stop(cause::PAUSED),
            Some(0) => return self.keep_door(),
            Some(holders) => exchange.end_phase(standing, holders),
        }
        match exchange.wait(standing, asks, || launch.block.has_teams != 0 && self.summons() != 0) {
            Wake::Gift(chunk) => Found::Chunk(chunk),
            Wake::Phase => Found::Phase,
            Wake::Interrupted => Found::Summons,
            Wake::Stop => Found::Stop,
        }
    }

    /// No task is left anywhere, so this worker ends the launch, or waits for the host's next.
    #[inline(always)]
    fn keep_door(self) -> Found {
        let (exchange, mut attempt) = (self.exchange(), 0u32);
        loop {
            match self.check_inbox() {
                Inbox::Chunk(number) => {
                    exchange.enlist(&self.state().standing);
                    self.state().polled.set(H::clock().wrapping_sub(HOST_TICKS));
                    return Found::FromHost(number);
                }
                Inbox::Closed => exchange.stop(cause::DONE),
                Inbox::Empty if self.poll_host() => {}
                Inbox::Empty => {
                    H::sleep(attempt);
                    attempt = attempt.saturating_add(1);
                    continue;
                }
            }
            return Found::Stop;
        }
    }

    /// From the first lane: lets the host see which procedure this worker is in.
    #[inline(always)]
    pub fn announce(self, id: u32) {
        let state = self.state();
        if state.running.replace(id) != id && state.report.get() != 0 {
            self.report(state.report.get() - 1).write(i64::from(id as i32));
        }
    }
}

enum Found {
    Chunk(u32),
    FromHost(u64),
    Phase,
    Summons,
    Stop,
}

/// How a long task looks round without returning. Any lane may use its own.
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
