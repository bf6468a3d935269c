//! A running kernel's side of its [`Link`](crate::abi::Link) to the host: tasks in, and outputs and reports out.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use bytemuck::Pod;

use super::intervals::{self, HOST_POLL_NANOS};
use crate::abi::{INBOX_CHUNKS, NO_PROCEDURE, Report};
use crate::hardware::Scope::{Device, System};
use crate::hardware::{Hardware, Update};
use crate::scheduler::queue::Stack;
use crate::scheduler::sync::{Warp, link};

/// What the inbox holds.
pub enum Inbox {
    /// The chunk with this number, which is now the caller's.
    Chunk(u64),
    Empty,
    /// Nothing, and nothing will come.
    Closed,
}

/// From any lane: whether it is this lane's turn to poll the host. Reads of the host's memory
/// are served one at a time, so the workers take turns.
#[inline(always)]
pub fn take_turn<H: Hardware>(warp: Warp<'_, H>) -> bool {
    intervals::take_turn::<H>(&warp.control().poll_due.0, HOST_POLL_NANOS)
}

/// From the first lane of a worker that has a credit, or is the last.
#[inline(always)]
pub fn check_inbox<H: Hardware>(warp: Warp<'_, H>) -> Inbox {
    if warp.launch().has_feeders == 0 {
        return Inbox::Closed;
    }
    let published = H::load(&warp.link().published, Acquire, System);
    let claimed = &warp.control().inbox_claimed;
    let old = H::load(claimed, Relaxed, Device);
    if old >= published / 2 {
        return if published % 2 == 1 { Inbox::Closed } else { Inbox::Empty };
    }
    if H::update(claimed, Update::Exchange { old, new: old + 1 }, Relaxed, Device) != old {
        return Inbox::Empty;
    }
    // There may be more, so the next worker need not wait for its turn.
    H::store(&warp.control().poll_due.0, 0, Relaxed, Device);
    Inbox::Chunk(old)
}

/// From all lanes: takes in the tasks of a claimed chunk, and lets the host use its place again.
#[inline(never)]
pub fn receive<H: Hardware>(warp: Warp<'_, H>, number: u64) {
    let (header, slots) = warp.inbox_chunk(number);
    Stack::of(warp, u32::from(header.procedure.get())).push_slots(slots, header.count.get());
    warp.on_first_lane(|| {
        H::store(&warp.link().copied[number as usize % INBOX_CHUNKS], number + 1, Release, System)
    });
}

/// From any lane: adds to the ring of outputs. If that is full it waits for the host.
#[inline(always)]
pub fn emit<H: Hardware, T: Pod>(warp: Warp<'_, H>, output: T) {
    if let Some(number) = reserve_output(warp) {
        let (stamp, value) = warp.output(number);
        value.set(0, output);
        H::store(stamp, number + 1, Release, System);
    }
}

#[inline(never)]
fn reserve_output<H: Hardware>(warp: Warp<'_, H>) -> Option<u64> {
    link::reserve(warp, &warp.control().outputs, &warp.link().outputs_read, warp.launch().output_slots.into())
}

/// From the first lane: notes which procedure the worker is in, or none, where the host can see it.
#[inline(always)]
pub fn set_running<H: Hardware>(warp: Warp<'_, H>, id: Option<u32>) {
    let (state, id) = (warp.state(), id.unwrap_or(NO_PROCEDURE as u32));
    if state.running.replace(id) != id && state.report.get() != 0 {
        warp.report(state.report.get() - 1).publish(i64::from(id as i32));
    }
}

/// From the first lane of a worker that has a [`Report`]: writes all of that but the totals.
#[inline(never)]
pub fn write_report<H: Hardware>(warp: Warp<'_, H>, open_joins: u32) {
    let state = warp.state();
    let words = warp.report(state.report.get() - 1);
    words.publish(Report {
        procedure: i64::from(state.running.get() as i32) as u64,
        worker: u64::from(state.worker.get()),
        tasks: state.tasks.get(),
        hand_overs: state.hand_overs.get(),
        spills: state.spills.get(),
        open_joins,
        written: 1,
    });
    for stack in Stack::all(warp) {
        words.at(size_of::<Report>() as u32 / 4 + 2 * stack.id()).publish(stack.backlog() + stack.deferred());
    }
}
