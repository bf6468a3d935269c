//! What the lanes of a worker do together, and how they end when one of them fails.

use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;

use super::exchange::Exchange;
use super::memory::Warp;
use crate::abi::{Fault, Text, cause};
use crate::hardware::{Hardware, Purpose, Scope, Update};

/// Applies `map` to each four bytes of `value`.
#[inline(always)]
pub fn map_words<T: Pod>(mut value: T, mut map: impl FnMut(u32, u32) -> u32) -> T {
    let bytes = bytemuck::bytes_of_mut(&mut value);
    for index in 0..size_of::<T>().div_ceil(4) {
        let (start, len) = (index * 4, (size_of::<T>() - index * 4).min(4));
        let mut word = [0; 4];
        word[..len].copy_from_slice(&bytes[start..start + len]);
        word = map(index as u32, u32::from_ne_bytes(word)).to_ne_bytes();
        bytes[start..start + len].copy_from_slice(&word[..len]);
    }
    value
}

impl<'a, H: Hardware> Warp<'a, H> {
    /// One bit for each lane.
    pub const ALL: u32 = u32::MAX >> (32 - H::LANES);

    #[inline(always)]
    pub fn sync(self) {
        H::sync(Self::ALL, Purpose::Scheduler);
    }

    #[inline(always)]
    pub fn ballot(self, vote: bool) -> u32 {
        H::ballot(Self::ALL, vote, Purpose::Scheduler)
    }

    #[inline(always)]
    pub fn any(self, vote: bool) -> bool {
        !H::never(vote) && self.ballot(vote) != 0
    }

    /// How many of the lanes in `votes` are below this one.
    #[inline(always)]
    pub fn rank(self, votes: u32) -> u32 {
        (votes & H::below()).count_ones()
    }

    #[inline(always)]
    pub fn shuffle<T: Pod>(self, value: T, from: u32) -> T {
        map_words(value, |_, word| H::shuffle(Self::ALL, word, from, Purpose::Scheduler))
    }

    /// Runs `action` on the first lane alone, between syncs, and gives every lane its result.
    #[inline(always)]
    pub fn lead<T: Pod>(self, action: impl FnOnce() -> T) -> T {
        self.sync();
        let result = if H::lane() == 0 { action() } else { T::zeroed() };
        self.sync();
        self.check_alive();
        self.shuffle(result, 0)
    }

    /// Sets a cell that every lane may have just read, and may read next.
    #[inline(always)]
    pub fn set(self, cell: &Cell<u32>, value: u32) {
        self.sync();
        if H::lane() == 0 {
            cell.set(value);
        }
        self.sync();
    }

    #[inline(always)]
    pub fn exchange(self) -> Exchange<'a, H> {
        let launch = self.launch();
        let (seeds, phased) = (launch.seeds, launch.block.phases > 0);
        Exchange::new(
            self.control(),
            self.stations(),
            self.home(),
            self.mailboxes(),
            self.state().worker.get(),
            seeds,
            phased,
        )
    }

    /// From any lane: ends the launch for `cause`, and makes this worker notice after its step.
    #[inline(never)]
    #[cold]
    pub fn stop(self, cause: u64) {
        H::increment(&self.state().alarm);
        self.exchange().stop(cause);
    }

    /// From any lane: records the launch's first failure, and ends this lane.
    #[inline(always)]
    pub fn fail(self, fault: Fault, file: &str, line: u32, explain: impl FnOnce(&Text)) -> ! {
        self.record_failure(fault, file, line, explain);
        self.die()
    }

    #[inline(always)]
    fn record_failure(self, fault: Fault, file: &str, line: u32, explain: impl FnOnce(&Text)) {
        let control = self.control();
        if H::update(&control.failures, Update::Add(1), Relaxed, Scope::Device) == 0 {
            let failure = &control.failure;
            failure.fault.set(fault as u32);
            failure.procedure.set(self.state().running.get());
            failure.line.set(line);
            // The end of a path says the most.
            failure.file.push(&file.as_bytes()[file.len().saturating_sub(Text::CAPACITY)..]);
            explain(&failure.message);
        }
        self.stop(cause::FAILED);
    }

    /// Threads are missing from a group operation. Unless one has failed, they disagree.
    #[inline(always)]
    fn record_divergence(self) {
        let control = self.control();
        if H::update(&control.failures, Update::Add(1), Relaxed, Scope::Device) == 0 {
            control.failure.fault.set(Fault::Diverged as u32);
            control.failure.procedure.set(self.state().running.get());
            self.stop(cause::FAILED);
        }
    }

    /// Ends this lane after a barrier at which every warp of its team decides the same.
    #[inline(never)]
    #[cold]
    pub fn exit_with_team(self) -> ! {
        self.record_divergence();
        H::exit()
    }

    /// Ends the launch for want of memory.
    #[inline(never)]
    #[cold]
    pub fn run_out(self, fault: Fault) -> ! {
        self.fail(fault, "", 0, |_| {})
    }

    /// Ends this lane if another has failed. A shuffle from a lane that has exited gives any
    /// value, so this comes between an author's code and any use of a shuffled index.
    #[inline(always)]
    pub fn check_alive(self) {
        if self.ballot(true) != Self::ALL {
            self.die();
        }
    }

    /// Ends this lane. The warp's last lane first makes sure that no team waits for the warp.
    #[inline(never)]
    #[cold]
    pub fn die(self) -> ! {
        self.record_divergence();
        if H::increment(&self.state().dead) == H::LANES - 1 && self.launch().block.has_teams != 0 {
            self.desert();
        }
        H::exit()
    }
}
