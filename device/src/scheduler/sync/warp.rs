//! What the lanes of a worker do together, and how they end when one of them fails.

use core::cell::Cell;
use core::ops::Deref;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;

use super::claims::{TeamClaims, TeamRequest};
use super::stop::StopSignal;
use crate::abi::{Fault, Text, cause};
use crate::hardware::{Hardware, Purpose, Scope, Update};
use crate::scheduler::mem::Memory;

/// Applies `map` to each four bytes of `value`.
#[inline(always)]
pub fn map_words<T: Pod>(mut value: T, mut map: impl FnMut(u32) -> u32) -> T {
    let bytes = bytemuck::bytes_of_mut(&mut value);
    for index in 0..size_of::<T>().div_ceil(4) {
        let (start, len) = (index * 4, (size_of::<T>() - index * 4).min(4));
        let mut word = [0; 4];
        word[..len].copy_from_slice(&bytes[start..start + len]);
        word = map(u32::from_ne_bytes(word)).to_ne_bytes();
        bytes[start..start + len].copy_from_slice(&word[..len]);
    }
    value
}

/// A worker's lanes, and through `Deref` its memory. On the GPU it is one register, so functions that are
/// not inlined take this and rebuild what else they need.
#[derive(Clone, Copy)]
pub struct Warp<'a, H: Hardware>(Memory<'a, H>);

impl<'a, H: Hardware> Deref for Warp<'a, H> {
    type Target = Memory<'a, H>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a, H: Hardware> Warp<'a, H> {
    /// One bit for each lane.
    const ALL: u32 = u32::MAX >> (32 - H::LANES);

    #[inline(always)]
    pub fn new(memory: Memory<'a, H>) -> Self {
        Self(memory)
    }

    #[inline(always)]
    pub fn sync(self) {
        H::sync(Self::ALL, Purpose::Scheduler);
    }

    #[inline(always)]
    pub fn ballot(self, vote: bool) -> u32 {
        H::ballot(Self::ALL, vote, Purpose::Scheduler)
    }

    /// A branch on this also tells the assembler that the lanes stay together, so the scheduler votes even
    /// on values that all lanes agree on.
    #[inline(always)]
    pub fn any(self, vote: bool) -> bool {
        !H::never(vote) && H::any(Self::ALL, vote, Purpose::Scheduler)
    }

    /// How many of the lanes in `votes` are below this one.
    #[inline(always)]
    pub fn rank(self, votes: u32) -> u32 {
        (votes & H::below()).count_ones()
    }

    #[inline(always)]
    pub fn shuffle<T: Pod>(self, value: T, from: u32) -> T {
        map_words(value, |word| H::shuffle(Self::ALL, word, from, Purpose::Scheduler))
    }

    /// Every lane gets the result. Unlike a task's reduction, it does not check for lanes that have failed, and
    /// `combine` must commute.
    #[inline(always)]
    pub fn reduce<T: Pod>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let swap =
            |value, bit: u32| map_words(value, |word| H::swap(Self::ALL, word, 1 << bit, Purpose::Scheduler));
        (0..H::LANES.ilog2()).fold(value, |value, bit| combine(value, swap(value, bit)))
    }

    /// Runs `action` on the first lane alone, between syncs, and gives every lane its result.
    #[inline(always)]
    pub fn on_first_lane<T: Pod>(self, action: impl FnOnce() -> T) -> T {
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
    pub fn team_claims(self) -> TeamClaims<'a, H, impl Fn(u32) -> &'a AtomicU64> {
        let (state, requests) = (self.state(), move |index| &self.peer(index).state().team_request);
        TeamClaims::new(&self.block().claims, state.index.get(), &state.team_request, requests)
    }

    /// [`TeamClaims::retire`], out of line.
    #[inline(never)]
    pub fn retire_from_teams(self) -> TeamRequest {
        self.team_claims().retire()
    }

    #[inline(always)]
    pub fn stop_signal(self) -> StopSignal<'a, H> {
        StopSignal::new(self.control(), self.shards(), self.own_shard())
    }

    /// From any lane: ends the launch for `cause`, and makes this worker notice after its batch.
    #[inline(never)]
    #[cold]
    pub fn stop(self, cause: u64) {
        H::increment(&self.state().stop_requests);
        self.stop_signal().raise(cause);
    }

    /// Only the launch's first failure is recorded. `describe` adds to that record.
    #[inline(always)]
    pub fn record_failure(self, fault: Fault, describe: impl FnOnce()) {
        let control = self.control();
        if H::update(&control.failures, Update::Add(1), Relaxed, Scope::Device) == 0 {
            control.failure.fault.set(fault as u32);
            control.failure.procedure.set(self.state().running.get());
            describe();
        }
        self.stop(cause::FAILED);
    }

    /// From any lane: fails the launch, and ends this lane. `explain` writes the message.
    #[inline(always)]
    pub fn fail_at(self, fault: Fault, file: &str, line: u32, explain: impl FnOnce(&Text)) -> ! {
        self.record_failure(fault, || {
            let failure = &self.control().failure;
            failure.line.set(line);
            // The end of a path says the most.
            failure.file.push(&file.as_bytes()[file.len().saturating_sub(Text::CAPACITY)..]);
            explain(&failure.message);
        });
        self.exit_lane()
    }

    /// Like [`fail_at`](Self::fail_at), for a fault that the host explains.
    #[inline(never)]
    #[cold]
    pub fn fail(self, fault: Fault) -> ! {
        self.record_failure(fault, || {});
        self.exit_lane()
    }

    /// Ends this lane if another has exited. A shuffle from such a lane gives any value, so this comes
    /// between an author's code and any use of a shuffled index.
    #[inline(always)]
    pub fn check_alive(self) {
        if self.ballot(true) != Self::ALL {
            self.exit_lane();
        }
    }

    /// Ends this lane, because it has failed or another is missing from a vote. If nothing has failed, the
    /// lanes have diverged. The last lane poisons the barrier of any team that waits for the warp.
    #[inline(never)]
    #[cold]
    pub fn exit_lane(self) -> ! {
        self.record_failure(Fault::Diverged, || {});
        if H::increment(&self.state().exited_lanes) == H::LANES - 1 && self.launch().block.has_teams != 0 {
            let team = self.retire_from_teams();
            if team.is_some() {
                H::barrier(team.barrier(), team.members(), true, Purpose::Scheduler);
            }
        }
        H::exit()
    }

    /// Ends this lane after a barrier at which its whole team decides the same, so none is left to wait.
    #[inline(never)]
    #[cold]
    pub fn exit_with_team(self) -> ! {
        self.record_failure(Fault::Diverged, || {});
        H::exit()
    }
}
