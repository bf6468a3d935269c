//! Forming teams: no warp is in two at once, and none waits for a warp that has exited.

use std::rc::Rc;
use std::sync::atomic::AtomicU64;

use loom::cell::Cell as Checked;
use swingletree_device::scheduler::protocols::{TeamClaims, TeamRequest};

use crate::atomics::{Loom, in_threads};

const WARPS: u32 = 3;

#[derive(Default)]
struct Block {
    claims: AtomicU64,
    requests: [AtomicU64; WARPS as usize],
    /// Each warp's scratch, which the whole of its team writes.
    scratch: [Checked<u32>; WARPS as usize],
}

impl Block {
    fn new() -> Rc<Self> {
        let block = Rc::new(Self::default());
        Loom::begin(block.requests.iter().chain([&block.claims]));
        block
    }

    fn warp<'a>(&'a self, index: u32) -> TeamClaims<'a, Loom, impl Fn(u32) -> &'a AtomicU64> {
        let request = |index| &self.requests[index as usize];
        TeamClaims::new(&self.claims, index, request(index), request)
    }

    /// One thread stands for all the members, which barriers keep in step.
    fn run(&self, team: TeamRequest) {
        for member in team.first()..team.first() + team.members() {
            assert_eq!(self.warp(member).request(), team);
            self.scratch[member as usize].set(self.scratch[member as usize].get() + 1);
            self.warp(member).leave();
        }
        self.warp(team.first()).disband(team);
    }
}

/// The teams of warps 0 and 2 both need warp 1.
fn team_of(index: u32) -> TeamRequest {
    TeamRequest::new(0, 2, index, WARPS)
}

#[test]
fn overlapping_teams_take_turns() {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(3);
    model.check(|| {
        let block = Block::new();
        let shared = Rc::clone(&block);
        in_threads(2, move |thread| {
            let index = 2 * thread;
            while !shared.warp(index).try_form(team_of(index)) {
                loom::thread::yield_now();
            }
            shared.run(team_of(index));
        });
        assert_eq!(block.scratch.each_ref().map(Checked::get), [1, 2, 1]);
    });
}

#[test]
fn a_warp_that_retires_is_claimed_first_or_never() {
    loom::model(|| {
        let block = Block::new();
        let is_in_team = in_threads(2, move |index| match index {
            0 => block.warp(0).try_form(team_of(0)),
            _ => block.warp(1).retire() == team_of(0),
        });
        assert_eq!(is_in_team[0], is_in_team[1]);
    });
}

#[test]
fn a_member_sees_what_the_last_team_wrote_once_it_accepts() {
    loom::model(|| {
        let block = Block::new();
        assert!(block.warp(0).try_form(team_of(0)));
        in_threads(3, move |index| match index {
            0 => block.run(team_of(0)),
            1 => _ = block.warp(1).try_form(team_of(2)),
            _ if block.warp(2).request().is_some() => {
                block.warp(2).accept();
                assert_eq!(block.scratch[1].get(), 1);
            }
            _ => {}
        });
    });
}
