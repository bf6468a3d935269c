//! A worker's life: choose a procedure, run a time slice of it, poll, and idle when there is nothing to run.

use core::mem::take;

use super::balance::poll::{self, Next};
use super::balance::{Mailboxes, donation, idle, intervals, lowest_bucket};
use super::exec::{Worker, tables, team, time_slice};
use super::mem::Origins;
use super::queue::{buckets, choice, overflow};
use super::sync::{TeamRequest, Warp};
use super::trace::{Counts, events};
use crate::abi::{Fault, Launch, NO_PROCEDURE, StackLayout, cause};
use crate::api::{Graph, Order};
use crate::containers;
use crate::hardware::Hardware;
use crate::limits::WARP;

/// Runs one lane of the warp `index` of the block `block`, until the launch ends.
#[inline(always)]
pub fn work<'a, G: Graph, H: Hardware>(
    warp: Warp<'a, H>,
    launch: &'a Launch,
    layouts: &'a [StackLayout],
    env: &'a G::Env,
    origins: Origins,
    block: u32,
    index: u32,
) {
    if launch.rehash.from != 0 {
        return rehash(warp, origins, (block * launch.block.warps + index) * H::LANES + H::lane());
    }
    warp.on_first_lane(|| {
        let (state, number) = (warp.state(), block * launch.block.warps + index);
        state.worker.set(number);
        state.index.set(index);
        state.active.set(u32::MAX);
        state.running.set(NO_PROCEDURE as u32);
        state.poll_interval.set(intervals::SHORT_POLL_TICKS);
        state.next_shard.set(Mailboxes::of(warp).shard_after(number, 0));
        events::started(warp, block);
    });
    if launch.fingerprint != const { G::INFO.fingerprint() } {
        warp.fail(Fault::Mismatch);
    }
    if G::HAS_TABLES {
        tables::fill::<G, H>(warp, launch, env, origins, index);
    }
    let counts = Counts::default();
    let worker = Worker::<G, H>::new(warp, launch, layouts, env, origins, index, &counts);
    run_until_stopped(&worker);
    finish(&worker);
    events::ended(warp);
}

/// Not inlined, so that it leaves the scheduler's registers as they are.
#[inline(never)]
fn rehash<H: Hardware>(warp: Warp<'_, H>, origins: Origins, thread: u32) {
    let ([from, to], launch) = (warp.arrays(origins).rehashed(), warp.launch());
    containers::rehash(from, to, launch.rehash.half, thread, launch.workers * H::LANES, H::LANES);
}

#[inline(always)]
fn run_until_stopped<G: Graph, H: Hardware>(worker: &Worker<'_, G, H>) {
    let (warp, has_teams) = (worker.warp(), const { H::LANES > 1 && G::INFO.has_teams() });
    let (mut last, mut turn, mut needs_room) = (0, 0u32, false);
    let (mut wanted_team, mut is_stopping) = (TeamRequest::NONE, false);
    let (has_buckets, mut waits) = (const { G::INFO.has_order(Order::Buckets) }, 0u32);
    loop {
        // A team that has claimed this warp waits for it, so that comes before all else, even a stop.
        let mut request = TeamRequest::NONE;
        if has_teams {
            request = warp.on_first_lane(|| {
                if is_stopping { warp.retire_from_teams() } else { team::find(warp, wanted_team) }
            });
            is_stopping |= request == TeamRequest::STOP;
        }
        if request == TeamRequest::STOP {
            continue;
        } else if request.is_some() {
            team::run(worker, request);
            waits = 0;
            wanted_team = if request == wanted_team { TeamRequest::NONE } else { wanted_team };
        } else if is_stopping {
            return;
        } else if let Some(id) = choice::choose::<G, H>(warp, last, turn) {
            if take(&mut needs_room) {
                overflow::make_room(warp, if id == last { u32::MAX } else { id });
            }
            (last, turn, waits) = (id, turn.wrapping_add(1), 0);
            if has_teams && warp.any(warp.stack_layout(id).threads > H::LANES) {
                let (members, warps) = (warp.stack_layout(id).threads / WARP, warp.launch().block.warps);
                wanted_team = warp.shuffle(TeamRequest::new(id, members, warp.state().index.get(), warps), 0);
                continue;
            }
            time_slice::run(worker, id);
            needs_room = worker.replay_logs();
        } else if has_buckets && warp.any(lowest_bucket::wait(warp, waits)) {
            waits = waits.saturating_add(1);
        } else {
            (is_stopping, turn) = (warp.any(idle::wait_for_work(warp) == Next::Stop), 0);
            if has_buckets {
                lowest_bucket::note(warp, lowest_bucket::read(warp));
            }
            continue;
        }
        warp.check_alive();
        if warp.any(poll::is_due(warp)) {
            let next = poll::poll(warp);
            is_stopping |= warp.any(next == Next::Stop);
            if warp.any(next == Next::Report) {
                worker.report();
            }
        }
    }
}

/// After a pause, leaves the worker's tasks and free frames where the host finds them. Then reports.
#[inline(always)]
fn finish<G: Graph, H: Hardware>(worker: &Worker<'_, G, H>) {
    let warp = worker.warp();
    if warp.on_first_lane(|| warp.stop_signal().causes()) & cause::FINAL == 0 {
        match warp.on_first_lane(|| Mailboxes::of(warp).withdraw().unwrap_or(0)) {
            0 => {}
            chunk => donation::receive(warp, chunk),
        }
        overflow::spill_all(warp);
        if const { G::INFO.has_order(Order::Buckets) } {
            buckets::close_lists(warp);
        }
        worker.frame_cache().flush();
    }
    worker.begin_slice(None);
    worker.report();
}
