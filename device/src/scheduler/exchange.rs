//! Hand-over and ending: the only protocol between workers. One lane of a worker runs it.
//!
//! **Units.** The census counts units of work. Each seed is one; so is each gift on its way. A
//! worker keeps the units of what it has received until it has nothing left to run, and adds one
//! for a gift before it posts it. So the count is zero only when no task can run, and the worker
//! that brings it to zero knows that it is alone. Blocks that have not started hold no unit.
//!
//! **Gifts.** A worker that wants work sets its bit at its station. Another clears the bit, which makes
//! the empty mailbox its own, and posts a chunk there. A worker that wants to stop waiting clears
//! its own bit; if that was already done, a gift is on its way, and it waits for that. Nobody else
//! ever waits for anybody, so a stalled worker delays only the tasks that it holds.
//!
//! **Phases.** A worker that rests with tasks for a later phase counts itself as a holder. The
//! last worker out turns every holder into a unit, and then tells the stations.

use core::cell::Cell;
use core::marker::PhantomData;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::abi::{Control, Station, cause};
use crate::hardware::Scope::Device;
use crate::hardware::{Atomics, Update};

const HOLDER: u64 = 1 << 32;
const PHASE_SHIFT: u32 = cause::ANY.trailing_ones();

/// What the census knows of one worker.
#[derive(Default)]
#[repr(C)]
pub struct Standing {
    /// The phases that had ended in this launch when it last had a unit.
    pub phase: Cell<u64>,
    pub units: Cell<u32>,
    pub holder: Cell<u32>,
    /// Not zero while its idle bit is set, or a gift is owed to it.
    pub asking: Cell<u32>,
}

/// Why a worker stopped waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wake {
    /// This chunk is its own now.
    Gift(u32),
    /// The phase has changed.
    Phase,
    Interrupted,
    Stop,
}

pub struct Exchange<'a, A> {
    control: &'a Control,
    stations: &'a [Station],
    /// Given, and not looked up, so that a failing lane cannot panic again.
    home: &'a Station,
    /// A chunk, or zero. Written with release by whoever cleared the worker's idle bit, and
    /// cleared by the worker.
    mailboxes: &'a [AtomicU64],
    worker: u32,
    seeds: u32,
    phased: bool,
    atomics: PhantomData<A>,
}

impl<'a, A: Atomics> Exchange<'a, A> {
    #[inline(always)]
    pub fn new(
        control: &'a Control,
        stations: &'a [Station],
        home: &'a Station,
        mailboxes: &'a [AtomicU64],
        worker: u32,
        seeds: u32,
        phased: bool,
    ) -> Self {
        Self { control, stations, home, mailboxes, worker, seeds, phased, atomics: PhantomData }
    }

    /// The causes for which the launch is ending.
    #[inline(always)]
    pub fn causes(&self) -> u64 {
        A::load(&self.home.signal, Relaxed, Device) & cause::ANY
    }

    /// Ends the launch. The caller sees that at once, even if another is still spreading the word.
    /// The host's requests add up, so some of the `causes` may be known already, and others not.
    #[inline(always)]
    pub fn stop(&self, causes: u64) {
        A::update(&self.home.signal, Update::Or(causes), Relaxed, Device);
        if causes & !A::update(&self.control.causes, Update::Or(causes), Relaxed, Device) != 0 {
            for station in self.stations {
                A::update(&station.signal, Update::Or(causes), Relaxed, Device);
            }
        }
    }

    /// Whether any of the `first` seeds is still to be taken.
    #[inline(always)]
    pub fn has_seeds(&self, first: u32) -> bool {
        A::load(&self.control.seeds_taken.0, Relaxed, Device) < u64::from(first.min(self.seeds))
    }

    /// The next of the chunks that the launch started with.
    #[inline(always)]
    pub fn take_seed(&self, standing: &Standing) -> Option<u32> {
        if !self.has_seeds(self.seeds) {
            return None;
        }
        let seed = A::update(&self.control.seeds_taken.0, Update::Add(1), Relaxed, Device);
        (seed < u64::from(self.seeds)).then(|| {
            self.gain(standing, 1);
            seed as u32 + 1
        })
    }

    /// Takes a unit of its own. Only for a worker that another, which has one, is waiting for, or
    /// that [`rest`](Self::rest) found to be alone.
    #[inline(always)]
    pub fn enlist(&self, standing: &Standing) {
        if standing.units.get() == 0 {
            A::update(&self.control.census.0, Update::Add(1), Relaxed, Device);
            self.gain(standing, 1);
        }
    }

    /// Notes `units` that are already in the census. They keep the phase from changing.
    #[inline(always)]
    fn gain(&self, standing: &Standing, mut units: u32) {
        if self.phased {
            let phase = A::load(&self.control.phase, Acquire, Device);
            if standing.holder.replace(0) != 0 {
                if phase == standing.phase.get() {
                    A::update(&self.control.census.0, Update::Add(HOLDER.wrapping_neg()), Relaxed, Device);
                } else {
                    units += 1;
                }
            }
            standing.phase.set(phase);
        }
        standing.units.set(standing.units.get() + units);
    }

    /// Gives up this worker's units. If they were the last, returns the number of holders, and the
    /// caller must [`end_phase`](Self::end_phase), [`stop`](Self::stop) or [`enlist`](Self::enlist).
    #[inline(always)]
    pub fn rest(&self, standing: &Standing, holds_tasks: bool) -> Option<u32> {
        let units = standing.units.replace(0);
        if units == 0 {
            return None;
        }
        standing.holder.set(u32::from(holds_tasks));
        let change = (u64::from(holds_tasks) * HOLDER).wrapping_sub(u64::from(units));
        let before = A::update(&self.control.census.0, Update::Add(change), AcqRel, Device);
        let census = before.wrapping_add(change).wrapping_add(u64::from(self.seeds));
        (census as u32 == 0).then_some((census / HOLDER) as u32)
    }

    /// Starts the next phase, in which the `holders` have a unit each.
    #[inline(always)]
    pub fn end_phase(&self, standing: &Standing, holders: u32) {
        let change = u64::from(holders).wrapping_sub(u64::from(holders) * HOLDER);
        A::update(&self.control.census.0, Update::Add(change), Relaxed, Device);
        A::store(&self.control.phase, standing.phase.get() + 1, Relaxed, Device);
        A::release();
        for station in self.stations {
            A::update(&station.signal, Update::Add(1 << PHASE_SHIFT), Relaxed, Device);
        }
    }

    #[inline(always)]
    fn bit(&self) -> u64 {
        1 << (self.worker % A::station_workers())
    }

    /// Lets other workers post a gift, until one is [`collect`](Self::collect)ed or this worker
    /// [`withdraw`](Self::withdraw)s.
    #[inline(always)]
    pub fn ask(&self, standing: &Standing) {
        if standing.asking.replace(1) == 0 {
            A::update(&self.home.idle, Update::Or(self.bit()), Release, Device);
        }
    }

    /// The gift that has arrived, if one has.
    #[inline(always)]
    pub fn collect(&self, standing: &Standing) -> Option<u32> {
        let mailbox = self.mailboxes.get(self.worker as usize)?;
        if A::load(mailbox, Relaxed, Device) == 0 {
            return None;
        }
        let gift = A::load(mailbox, Acquire, Device);
        A::store(mailbox, 0, Relaxed, Device);
        standing.asking.set(0);
        self.gain(standing, 1);
        Some(gift as u32)
    }

    /// Stops asking. If a gift is already on its way, waits for it.
    #[inline(always)]
    pub fn withdraw(&self, standing: &Standing) -> Option<u32> {
        if standing.asking.replace(0) == 0
            || A::update(&self.home.idle, Update::And(!self.bit()), Relaxed, Device) & self.bit() != 0
        {
            return None;
        }
        let mut attempt = 0u32;
        loop {
            let gift = self.collect(standing);
            // After these causes no task is kept, and the giver may have died.
            if gift.is_some() || self.causes() & cause::FINAL != 0 {
                return gift;
            }
            A::sleep(attempt);
            attempt = attempt.saturating_add(1);
        }
    }

    /// Waits until there is a reason not to. Only a worker that `asks` can be given work.
    #[inline(always)]
    pub fn wait(&self, standing: &Standing, asks: bool, interrupted: impl Fn() -> bool) -> Wake {
        if asks {
            self.ask(standing);
        }
        let mut attempt = 0u32;
        let wake = loop {
            let signal = A::load(&self.home.signal, Relaxed, Device);
            if let Some(gift) = self.collect(standing) {
                return Wake::Gift(gift);
            } else if signal & cause::FINAL != 0 {
                standing.asking.set(0);
                return Wake::Stop;
            } else if signal & cause::ANY != 0 {
                break Wake::Stop;
            } else if standing.holder.get() != 0 && signal >> PHASE_SHIFT > standing.phase.get() {
                break Wake::Phase;
            } else if interrupted() {
                break Wake::Interrupted;
            }
            A::sleep(attempt);
            attempt = attempt.saturating_add(1);
        };
        if let Some(gift) = self.withdraw(standing) {
            return Wake::Gift(gift);
        }
        if wake == Wake::Phase {
            A::load(&self.home.signal, Acquire, Device);
            self.gain(standing, 0);
        }
        wake
    }

    /// One bit for each idle worker of a station.
    #[inline(always)]
    pub fn idle_at(&self, station: u32) -> u64 {
        A::load(&self.stations[station as usize].idle, Relaxed, Device)
    }

    /// Claims those of the workers `wanted` that are still idle. Each must then get a
    /// [`post`](Self::post).
    #[inline(always)]
    pub fn claim(&self, station: u32, wanted: u64) -> u64 {
        let claimed =
            wanted & A::update(&self.stations[station as usize].idle, Update::And(!wanted), Acquire, Device);
        if claimed != 0 {
            A::update(&self.control.census.0, Update::Add(u64::from(claimed.count_ones())), Relaxed, Device);
        }
        claimed
    }

    /// Gives `chunk` to the claimed worker at `bit` of `station`.
    #[inline(always)]
    pub fn post(&self, station: u32, bit: u32, chunk: u32) {
        A::store(
            &self.mailboxes[(station * A::station_workers() + bit) as usize],
            u64::from(chunk),
            Release,
            Device,
        );
    }
}
