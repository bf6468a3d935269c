//! A running kernel's side of its link to the host.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use bytemuck::Pod;

use super::memory::Warp;
use super::pace::POLL_NANOS;
use super::stack::Stack;
use crate::abi::{INBOX_CHUNKS, cause};
use crate::hardware::Scope::{Device, System};
use crate::hardware::{Hardware, Update};

/// What the inbox holds.
pub enum Inbox {
    /// The chunk with this number, which is now the caller's.
    Chunk(u64),
    Empty,
    /// Nothing, and nothing will come.
    Closed,
}

impl<H: Hardware> Warp<'_, H> {
    /// From any lane: whether it is this lane's turn to poll the host. Reads of the host's memory
    /// are served one at a time, so the workers take turns.
    #[inline(always)]
    pub fn takes_poll_turn(self) -> bool {
        let (due, now) = (&self.control().poll_due.0, H::nanos());
        let old = H::load(due, Relaxed, Device);
        old <= now && H::update(due, Update::Exchange { old, new: now + POLL_NANOS }, Relaxed, Device) == old
    }

    /// From any lane: passes on the host's wish to stop, if it has one, and its best value.
    #[inline(always)]
    pub fn poll_host(self) -> bool {
        let requests = H::load(&self.link().requests, Relaxed, System);
        let best = H::load(&self.link().best, Relaxed, System);
        if requests | best != 0 {
            self.heed_host(requests, best);
        }
        requests != 0
    }

    #[inline(never)]
    #[cold]
    fn heed_host(self, requests: u64, best: u64) {
        if H::update(&self.control().best, Update::Max(best), Relaxed, Device) < best {
            for station in self.stations() {
                H::update(&station.best, Update::Max(best), Relaxed, Device);
            }
        }
        if requests != 0 {
            self.stop(requests);
        }
    }

    /// From the first lane of a worker that has a unit.
    #[inline(always)]
    pub fn check_inbox(self) -> Inbox {
        if self.launch().fed == 0 {
            return Inbox::Closed;
        }
        let published = H::load(&self.link().published, Acquire, System);
        let claimed = &self.control().inbox_claimed;
        let old = H::load(claimed, Relaxed, Device);
        if old >= published / 2 {
            return if published % 2 == 1 { Inbox::Closed } else { Inbox::Empty };
        }
        let won = H::update(claimed, Update::Exchange { old, new: old + 1 }, Relaxed, Device) == old;
        if !won {
            return Inbox::Empty;
        }
        // There may be more, so the next worker to look may poll too.
        H::store(&self.control().poll_due.0, 0, Relaxed, Device);
        Inbox::Chunk(old)
    }

    /// From all lanes: takes in the tasks of a claimed chunk, and lets the host use its place again.
    #[inline(never)]
    pub fn receive_from_host(self, number: u64) {
        let (header, slots) = self.inbox_chunk(number);
        Stack { warp: self, id: u32::from(header.procedure.get()) }.absorb(slots, header.count.get());
        self.lead(|| {
            H::store(&self.link().copied[number as usize % INBOX_CHUNKS], number + 1, Release, System)
        });
    }

    /// From any lane: adds to the stream of outputs. If that is full it waits for the host, which
    /// reads on even while the kernel pauses.
    #[inline(always)]
    pub fn emit<T: Pod>(self, output: T) {
        if let Some(number) = self.reserve_output() {
            let (stamp, value) = self.output(number);
            value.set(0, output);
            H::store(stamp, number + 1, Release, System);
        }
    }

    /// `None` if the job was cancelled or failed first.
    #[inline(never)]
    fn reserve_output(self) -> Option<u64> {
        let (control, slots) = (self.control(), u64::from(self.launch().output_slots));
        let number = H::update(&control.emitted.0, Update::Add(1), Relaxed, Device);
        let mut attempt = 0u32;
        loop {
            let limit = H::load(&control.consumed.0, Acquire, Device) + slots;
            if number < limit {
                return Some(number);
            }
            // Only the first in line crosses the bus.
            if number == limit {
                let consumed = H::load(&self.link().consumed, Acquire, System);
                if consumed + slots > limit {
                    H::update(&control.consumed.0, Update::Max(consumed), Release, Device);
                    continue;
                }
                self.poll_host();
            }
            if self.exchange().causes() & cause::FINAL != 0 {
                return None;
            }
            H::sleep(attempt);
            attempt = attempt.saturating_add(1);
        }
    }
}
