//! The time slice of a team: its warps run the tasks of any member, until there are none or their time is up.
//!
//! For each task, every warp *offers* the address of its next slot, in shared memory. After a barrier, all
//! read the first offer. After another, its owner pops it, and all run it.

use super::child::Child;
use super::context::Context;
use super::worker::Worker;
use crate::api::{Graph, List, Lists, Order, Procedure, Visitor};
use crate::hardware::{Hardware, Purpose, wait_for};
use crate::limits::WARP;
use crate::scheduler::balance::intervals::{LONG_POLL_TICKS, TEAM_TICKS};
use crate::scheduler::balance::{TerminationDetector, donation, idle, lowest_bucket};
use crate::scheduler::queue::{Stack, Window, overflow};
use crate::scheduler::sync::{Team, TeamRequest, Tile, Warp};

/// In an offer: the warp has something else to do. Slots are aligned, so the bit is free.
const LEAVING: u64 = 1;

/// From the first lane: the team that has claimed this warp, if any. With a `wanted` team, it keeps trying to
/// form that one, until it succeeds, another team claims this warp, or the launch ends (`STOP`).
#[inline(always)]
pub fn find<H: Hardware>(warp: Warp<'_, H>, wanted: TeamRequest) -> TeamRequest {
    #[inline(never)]
    fn try_form<H: Hardware>(warp: Warp<'_, H>, team: TeamRequest) -> bool {
        warp.team_claims().try_form(team)
    }
    wait_for::<H, _>(|| {
        if !wanted.is_some() || warp.team_claims().request().is_some() || try_form(warp, wanted) {
            return Some(warp.team_claims().request());
        }
        (warp.stop_signal().causes() != 0).then_some(TeamRequest::STOP)
    })
}

/// From all lanes: takes part in a team until it disbands.
#[inline(always)]
pub fn run<G: Graph, H: Hardware>(worker: &Worker<'_, G, H>, request: TeamRequest) {
    G::Procedures::visit(request.procedure(), Run(worker, request));
    worker.counters().record::<G>(request.procedure());
}

struct Run<'w, 'a, G: Graph, H: Hardware>(&'w Worker<'a, G, H>, TeamRequest);

impl<G: Graph, H: Hardware> Visitor<G> for Run<'_, '_, G, H> {
    #[inline(always)]
    fn visit<P: Procedure<Graph = G>>(self)
    where
        G: Lists<P>,
    {
        if const { H::LANES > 1 && Child::<P>::INFO.needs_team() } {
            run_in_team::<P, H>(self.0, self.1);
        }
    }
}

#[inline(always)]
fn run_in_team<P: Procedure<Graph: Lists<P>>, H: Hardware>(
    worker: &Worker<'_, P::Graph, H>,
    request: TeamRequest,
) {
    let (warp, id) = (worker.warp(), Child::<P>::ID);
    let (info, layout, is_global) = worker.describe::<P>();
    let (stack, state, lane) = (Stack::of(warp, id), warp.state(), H::lane());
    let members = info.width().map_or(request.members(), |threads| threads / WARP);
    let (first, member) = (request.first(), worker.index() - request.first());
    let words = warp.team_words(worker.launch(), first, members);
    let team = || Team::<H>::new(warp, words, request.barrier(), member, members);
    warp.on_first_lane(|| {
        warp.team_claims().accept();
        TerminationDetector::of(warp).ensure_credit();
        idle::become_busy(warp);
    });
    worker.begin_slice(Some(id));
    if info.is_range() && !stack.is_empty() {
        donation::spread(stack);
    }

    let (mut batches, mut tasks) = (0, 0);
    loop {
        let window = Window::open(stack, info, layout, is_global);
        H::mark_converged::<P, 0>();
        if P::ORDER == Order::Buckets {
            lowest_bucket::announce(warp, window.own_key());
            lowest_bucket::note(warp, lowest_bucket::read(warp));
        }
        if lane == 0 {
            let is_leaving = batches != 0
                && (state.stop_requests.get() != 0
                    || H::clock().wrapping_sub(state.slice_began.get())
                        > state.poll_interval.get().clamp(TEAM_TICKS, LONG_POLL_TICKS));
            state
                .offer
                .set(if window.is_empty() { 0 } else { window.slot(0).address() } | u64::from(is_leaving));
        }
        team().wait(Purpose::Scheduler);
        worker.counters().waited_for_team();
        let offer = if lane < members { warp.peer(first + lane).state().offer.get() } else { 0 };
        let (offering, any_leaving) = (warp.ballot(offer & !LEAVING != 0), warp.any(offer & LEAVING != 0));
        if offering == 0 || any_leaving {
            break;
        }
        let owner = offering.trailing_zeros();
        let slot = warp.offered_slot(warp.shuffle(offer, owner), layout);
        let payload = slot.read_payload::<P>();
        let index = if info.is_range() { slot.at(info.span_word).read() } else { 0 };
        team().wait(Purpose::Scheduler);
        let range_reply = if member == owner { window.consume(&window.assign(1, 0)) } else { 0 };
        (batches, tasks) = (batches + 1, tasks + u32::from(member == owner));

        H::mark_converged::<P, 1>();
        let context = Context::<P, H, _>::new(worker, team(), first, 0, index);
        worker.counters().scheduled();
        worker.counters().before_batch();
        context.run(payload);
        Tile::whole(warp).check_all_returned();
        worker.counters().after_batch(true);
        if info.is_range() {
            team().wait(Purpose::Scheduler);
            context.answer(range_reply);
        }
        H::mark_converged::<P, 2>();
        warp.sync();
        warp.check_alive();
        worker.counters().sample_lanes(1);
        worker.frame_cache().rebalance();
        if worker.replay_logs() {
            overflow::make_room(warp, u32::MAX);
        }
    }
    worker.end_slice(id, batches, tasks);
    // No warp may write a new offer, for another team, while one of these still reads the last.
    warp.on_first_lane(|| warp.team_claims().leave());
    team().wait(Purpose::Scheduler);
    if member == 0 && lane == 0 {
        warp.team_claims().disband(request);
    }
}
