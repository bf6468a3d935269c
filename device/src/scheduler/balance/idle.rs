//! What a worker does when it has nothing to run.

use core::sync::atomic::Ordering::Relaxed;

use super::donation;
use super::host::{self, Inbox};
use super::intervals::{HOST_POLL_STAGGERS, HOST_POLL_TICKS, SHORT_POLL_TICKS};
use super::mailboxes::{Mailboxes, Wake};
use super::poll::Next;
use super::termination::TerminationDetector;
use crate::abi::{NO_PROCEDURE, cause};
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update, wait_for};
use crate::scheduler::queue::Stack;
use crate::scheduler::sync::{Warp, link};
use crate::scheduler::trace::events;

/// Why a wait ended, in a form that a shuffle can carry: one of these, and a chunk's number.
const STOP: u64 = 0;
const TEAM_REQUEST: u64 = 1;
const NEW_PHASE: u64 = 2;
const CHUNK: u64 = 3;
const HOST_CHUNK: u64 = 4;

/// From all lanes: waits until there is something to run, a team claims this warp, or the launch ends.
#[inline(never)]
pub fn wait_for_work<H: Hardware>(warp: Warp<'_, H>) -> Next {
    let [reason, number] = warp.on_first_lane(|| {
        host::set_running(warp, None);
        events::did_queue_work(warp);
        let found = wait_on_first_lane(warp);
        events::waited(warp);
        if found[0] > TEAM_REQUEST {
            become_busy(warp);
        }
        found
    });
    match reason {
        STOP => return Next::Stop,
        CHUNK => donation::receive(warp, number as u32),
        HOST_CHUNK => host::receive(warp, number),
        _ => {}
    }
    Next::Work
}

#[inline(always)]
fn wait_on_first_lane<H: Hardware>(warp: Warp<'_, H>) -> [u64; 2] {
    let (state, launch) = (warp.state(), warp.launch());
    let (mailboxes, termination) = (Mailboxes::of(warp), TerminationDetector::of(warp));
    let asks = state.index.get().is_multiple_of(launch.block.least_team);
    // A worker that keeps running out of tasks never reaches a poll, so it polls the host here.
    if state.credits.count.get() != 0
        && H::clock().wrapping_sub(state.host_polled_at.get()) >= HOST_POLL_TICKS
    {
        state.host_polled_at.set(H::clock());
        _ = host::take_turn(warp) && link::poll(warp);
    }
    if let Some(chunk) = mailboxes.withdraw() {
        return [CHUNK, chunk.into()];
    }
    if warp.stop_signal().causes() != 0 {
        return [STOP, 0];
    }
    if asks && let Some(chunk) = termination.take_initial_chunk() {
        return [CHUNK, chunk.into()];
    }
    match termination.release(Stack::all(warp).any(|stack| !stack.is_empty())) {
        None => {}
        Some(_) if launch.host_has_tasks != 0 => warp.stop_signal().raise(cause::PAUSED),
        Some(0) => return await_host_or_finish(warp),
        Some(holders) => termination.end_phase(holders),
    }
    match mailboxes.wait(asks, || launch.block.has_teams != 0 && warp.team_claims().request().is_some()) {
        Wake::Chunk(chunk) => [CHUNK, chunk.into()],
        Wake::Phase => [NEW_PHASE, 0],
        Wake::Interrupted => [TEAM_REQUEST, 0],
        Wake::Stop => [STOP, 0],
    }
}

/// No task is left anywhere, so this worker ends the launch, or waits for the host's next tasks.
#[inline(always)]
fn await_host_or_finish<H: Hardware>(warp: Warp<'_, H>) -> [u64; 2] {
    wait_for::<H, _>(|| match host::check_inbox(warp) {
        Inbox::Chunk(number) => {
            TerminationDetector::of(warp).ensure_credit();
            warp.state().host_polled_at.set(H::clock().wrapping_sub(HOST_POLL_TICKS));
            Some([HOST_CHUNK, number])
        }
        Inbox::Closed => {
            warp.stop_signal().raise(cause::DONE);
            Some([STOP, 0])
        }
        Inbox::Empty => link::poll(warp).then_some([STOP, 0]),
    })
}

/// From the first lane, on taking up work: the phase may have changed, and others may be idle.
#[inline(always)]
pub fn become_busy<H: Hardware>(warp: Warp<'_, H>) {
    let (state, launch, now) = (warp.state(), warp.launch(), H::clock());
    if launch.block.phases != 0 {
        let phase = (launch.first_phase + state.credits.phase.get()) % u64::from(launch.block.phases);
        state.active.set(launch.phases[phase as usize % launch.phases.len()]);
    }
    if state.report.get() == 0 {
        state.report.set(H::update(&warp.control().reporters, Update::Add(1), Relaxed, Device) as u32 + 1);
        let stagger = state.worker.get() % HOST_POLL_STAGGERS * (HOST_POLL_TICKS / HOST_POLL_STAGGERS);
        state.host_polled_at.set(now.wrapping_sub(stagger));
    }
    if state.running.get() == NO_PROCEDURE as u32 {
        state.polled_at.set(now);
        state.poll_interval.set(SHORT_POLL_TICKS);
    }
}
