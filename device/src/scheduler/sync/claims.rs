//! How the warps of a block form a *team*, to run a task of more than 32 threads.
//!
//! A warp with such a task claims all the warps of the team with one compare-and-swap, so teams that overlap
//! cannot deadlock. It then writes a request to each, which comes when its time slice ends. A team that finds
//! one of its warps taken reserves them all, so that narrower teams do not starve it.

use core::marker::PhantomData;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use bytemuck::{Pod, Zeroable};

use crate::hardware::Scope::Block;
use crate::hardware::{Atomics, Update, wait_for};
use crate::limits::WARP;

/// Which warps of the block are to run which procedure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct TeamRequest(u32);

impl TeamRequest {
    pub const NONE: Self = Self(0);
    /// No team, because the launch is ending.
    pub const STOP: Self = Self(u32::MAX);

    /// The team of `members` warps that the warp `index` is in. The warps that are left over at the end of
    /// a block of `warps` borrow their neighbours.
    #[inline(always)]
    pub fn new(procedure: u32, members: u32, index: u32, warps: u32) -> Self {
        let first = (index / members * members).min(warps - members);
        Self(members << 16 | first << 8 | procedure)
    }

    #[inline(always)]
    pub fn is_some(self) -> bool {
        self != Self::NONE
    }

    #[inline(always)]
    pub fn procedure(self) -> u32 {
        self.0 & 0xff
    }

    #[inline(always)]
    pub fn first(self) -> u32 {
        self.0 >> 8 & 0xff
    }

    #[inline(always)]
    pub fn members(self) -> u32 {
        self.0 >> 16
    }

    /// Its named barrier. Teams that exist at once are disjoint and have two warps or more, so these differ.
    #[inline(always)]
    pub fn barrier(self) -> u32 {
        self.first() / 2
    }

    #[inline(always)]
    fn mask(self) -> u32 {
        u32::MAX >> (WARP - self.members()) << self.first()
    }
}

/// One warp's view of its block's [`claims`](crate::abi::BlockState::claims).
pub struct TeamClaims<'a, A, Requests> {
    claims: &'a AtomicU64,
    index: u32,
    own_request: &'a AtomicU64,
    /// The [`team_request`](crate::abi::WarpState::team_request) of the warp with a given index.
    requests: Requests,
    atomics: PhantomData<A>,
}

impl<'a, A: Atomics, Requests: Fn(u32) -> &'a AtomicU64> TeamClaims<'a, A, Requests> {
    #[inline(always)]
    pub fn new(claims: &'a AtomicU64, index: u32, own_request: &'a AtomicU64, requests: Requests) -> Self {
        Self { claims, index, own_request, requests, atomics: PhantomData }
    }

    /// From any lane: the team that has claimed this warp, if any.
    #[inline(always)]
    pub fn request(&self) -> TeamRequest {
        TeamRequest(A::load(self.own_request, Relaxed, Block) as u32)
    }

    /// From any lane: whether a team waits for this warp, other than the one for the `running` procedure.
    #[inline(always)]
    pub fn is_awaited(&self, running: u32) -> bool {
        let (request, reserved) = (self.request(), A::load(self.claims, Relaxed, Block) >> WARP);
        request.is_some() && request.procedure() != running || reserved >> self.index & 1 != 0
    }

    /// From one lane: tries to claim the warps of `team`, and to send them the request.
    #[inline(always)]
    pub fn try_form(&self, team: TeamRequest) -> bool {
        let (old, mask) = (A::load(self.claims, Relaxed, Block), team.mask());
        let (claimed, reserved) = (old as u32, (old >> 32) as u32);
        let exchange = |claimed: u32, reserved: u32| {
            let new = u64::from(reserved) << 32 | u64::from(claimed);
            A::update(self.claims, Update::Exchange { old, new }, AcqRel, Block) == old
        };
        if claimed & mask != 0 || reserved & mask != 0 && reserved != mask {
            if reserved == 0 && claimed >> self.index & 1 == 0 {
                exchange(claimed, mask);
            }
            return false;
        }
        let won = exchange(claimed | mask, if reserved == mask { 0 } else { reserved });
        if won {
            for member in team.first()..team.first() + team.members() {
                A::store((self.requests)(member), u64::from(team.0), Release, Block);
            }
        }
        won
    }

    /// From one lane, on joining a team: makes visible what the earlier teams of these warps wrote.
    #[inline(always)]
    pub fn accept(&self) {
        A::load(self.own_request, Acquire, Block);
    }

    /// From one lane of each member, before the team's last barrier.
    #[inline(always)]
    pub fn leave(&self) {
        A::store(self.own_request, 0, Relaxed, Block);
    }

    /// From one lane of one member, after that barrier: lets other teams claim the warps.
    #[inline(always)]
    pub fn disband(&self, team: TeamRequest) {
        A::update(self.claims, Update::And(!u64::from(team.mask())), Release, Block);
    }

    /// From one lane: claims this warp for good, so that no team will wait for it. If a team has claimed it
    /// first, returns that instead.
    #[inline(always)]
    pub fn retire(&self) -> TeamRequest {
        let bit = 1 << self.index;
        wait_for::<A, _>(|| match self.request() {
            TeamRequest::NONE => (A::update(self.claims, Update::Or(bit), AcqRel, Block) & bit == 0)
                .then_some(TeamRequest::NONE),
            team => Some(team),
        })
    }
}
