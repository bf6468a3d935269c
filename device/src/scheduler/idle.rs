//! What a worker does when it has nothing to run.

use super::exchange::Wake;
use super::host::Inbox;
use super::look::Next;
use super::memory::Warp;
use super::pace::HOST_TICKS;
use super::stack::{Stack, receive};
use crate::abi::{NO_PROCEDURE, cause};
use crate::hardware::Hardware;

enum Found {
    Chunk(u32),
    FromHost(u64),
    Phase,
    Summons,
    Stop,
}

impl<H: Hardware> Warp<'_, H> {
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
}
