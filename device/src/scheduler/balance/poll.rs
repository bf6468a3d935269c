//! What a busy worker does between time slices.

use bytemuck::{Pod, Zeroable};

use super::donation;
use super::host::{self, Inbox};
use super::intervals::{HOST_POLL_TICKS, next_poll_interval};
use super::mailboxes::Mailboxes;
use super::termination::TerminationDetector;
use crate::abi::StackLayout;
use crate::hardware::Hardware;
use crate::scheduler::queue::Stack;
use crate::scheduler::sync::{Warp, link};

/// What a worker should do next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Work,
    /// Tell the host how far it is, and work on.
    Report,
    Stop,
}

/// What the first lane found, for all lanes to act on.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Found {
    /// The idle workers of `shard`.
    idle: u64,
    /// One more than the number of a claimed chunk of the inbox, or zero.
    from_host: u64,
    chunk: u32,
    shard: u16,
    flags: u16,
}

const STOP: u16 = 1;
const REPORT: u16 = 1 << 1;

/// From any lane: whether the poll interval has passed, or a lane of this worker has asked for a stop.
#[inline(always)]
pub fn is_due<H: Hardware>(warp: Warp<'_, H>) -> bool {
    let state = warp.state();
    state.stop_requests.get() != 0
        || H::clock().wrapping_sub(state.polled_at.get()) >= state.poll_interval.get()
}

/// From all lanes: checks for a stop, takes in tasks, and donates to the idle workers of one shard.
#[inline(never)]
pub fn poll<H: Hardware>(warp: Warp<'_, H>) -> Next {
    let found = warp.on_first_lane(|| read_signals(warp));
    if found.chunk != 0 {
        donation::receive(warp, found.chunk);
    }
    if found.from_host != 0 {
        host::receive(warp, found.from_host - 1);
    }
    if found.flags & STOP != 0 {
        return Next::Stop;
    }
    if found.idle != 0 {
        donation::donate(warp, found.shard.into(), found.idle);
        warp.set(&warp.state().polled_at, H::clock());
    }
    if found.flags & REPORT != 0 { Next::Report } else { Next::Work }
}

#[inline(always)]
fn read_signals<H: Hardware>(warp: Warp<'_, H>) -> Found {
    let (state, now) = (warp.state(), H::clock());
    let (mailboxes, termination) = (Mailboxes::of(warp), TerminationDetector::of(warp));
    let shard = state.next_shard.get();
    let (idle, mut stop) = (mailboxes.idle_in(shard), warp.stop_signal().causes() != 0);
    state.polled_at.set(now);
    state.polls.set(state.polls.get().saturating_add(1));
    state.next_shard.set(mailboxes.shard_after(shard, 1));
    state.poll_interval.set(next_poll_interval::<H>(
        state.poll_interval.get(),
        state.polls.get(),
        idle,
        warp.launch(),
    ));

    let (is_host_due, mut from_host) = (now.wrapping_sub(state.host_polled_at.get()) >= HOST_POLL_TICKS, 0);
    if is_host_due {
        state.host_polled_at.set(now);
    }
    if is_host_due && !stop && host::take_turn(warp) {
        stop = link::poll(warp);
        // After one chunk from the host, more may wait. So if others are idle, the host is due again at once.
        if let Inbox::Chunk(number) = host::check_inbox(warp) {
            from_host = number + 1;
            state.host_polled_at.set(now.wrapping_sub(if idle != 0 { HOST_POLL_TICKS } else { 0 }));
        }
    }
    let chunk = if is_underfilled(warp) && !stop {
        let chunk = mailboxes.collect().or_else(|| termination.take_initial_chunk());
        if chunk.is_none() {
            mailboxes.ask();
        }
        chunk
    } else {
        mailboxes.withdraw()
    };
    let chunk = chunk.or_else(|| {
        (is_host_due && initial_chunks_starve(warp)).then(|| termination.take_initial_chunk())?
    });
    let flags = u16::from(stop) * STOP + u16::from(is_host_due) * REPORT;
    Found { idle, from_host, chunk: chunk.unwrap_or(0), shard: shard as u16, flags }
}

/// The host puts some tasks of each procedure in the first few initial chunks. While any of those is left,
/// busy workers take them too, so that no procedure waits for a worker to go idle.
#[inline(always)]
pub fn initial_chunks_starve<H: Hardware>(warp: Warp<'_, H>) -> bool {
    TerminationDetector::of(warp).has_initial_chunks(warp.launch().block.procedures)
}

/// Whether the worker has only deferred tasks, or its batches are slow and it has too few tasks to fill their lanes.
#[inline(always)]
fn is_underfilled<H: Hardware>(warp: Warp<'_, H>) -> bool {
    let running = Stack::of(warp, warp.state().running.get());
    let is_short = |stack: Stack<'_, H>| {
        stack.is_empty()
            || stack.id() == running.id() && stack.backlog() < u64::from(stack.layout().batch * 3 / 4)
    };
    let is_held_back = warp.state().announced.get() != 0 && Stack::active(warp).all(Stack::is_empty);
    is_held_back
        || donation::is_slow(running)
            && running.layout().batch > 1
            && !running.layout().is(StackLayout::RANGE)
            && Stack::active(warp).all(is_short)
}
