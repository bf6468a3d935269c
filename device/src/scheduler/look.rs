//! What a worker does between bursts.

use core::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};

use super::host::Inbox;
use super::memory::Warp;
use super::pace::{EAGER_TICKS, HOST_TICKS, POLL_STAGGERS, grown, hurried};
use super::stack::{Stack, receive};
use crate::abi::NO_PROCEDURE;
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
            state.looks.set(state.looks.get().saturating_add(1));
            state.station.set(self.station_after(station, 1));
            let grown = grown(state.patience.get(), state.looks.get());
            state.patience.set(if idle == 0 { grown } else { grown.min(hurried::<H>(idle, self.launch())) });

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
                let found = exchange.collect(&state.standing).or_else(|| exchange.take_seed(&state.standing));
                if found.is_none() {
                    exchange.ask(&state.standing);
                }
                found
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
    pub fn seeds_starve(self) -> bool {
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

    /// From the first lane: lets the host see which procedure this worker is in.
    #[inline(always)]
    pub fn announce(self, id: u32) {
        let state = self.state();
        if state.running.replace(id) != id && state.report.get() != 0 {
            self.report(state.report.get() - 1).publish(i64::from(id as i32));
        }
    }
}
