//! The marks that a worker makes between time slices. Each does its work out of line.

use core::sync::atomic::Ordering::Relaxed;

use super::writer::{TraceWriter, stamp, totals};
use crate::abi::trace::{TraceLayout, series, total};
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update};
use crate::scheduler::queue::Stack;
use crate::scheduler::sync::Warp;

/// From the first lane, once the worker has its number. The first worker sets the origin of time.
#[inline(always)]
pub fn started<H: Hardware>(warp: Warp<'_, H>, block: u32) {
    #[inline(never)]
    fn record<H: Hardware>(warp: Warp<'_, H>, block: u32) {
        let (origin, marks) = (warp.trace_word(TraceLayout::ORIGIN), &warp.state().marks);
        if H::load(origin, Relaxed, Device) == 0 {
            H::update(origin, Update::Exchange { old: 0, new: H::nanos().max(1) }, Relaxed, Device);
        }
        marks.origin.set(H::load(origin, Relaxed, Device));
        marks.track.set(H::track(block) % warp.launch().trace.tracks.max(1));
        TraceWriter::mark(warp).raise(series::RESIDENT, 1);
    }
    if warp.traces() {
        record(warp, block);
    }
}

/// From the first lane, with no task in a register or a log: the worker has been managing its stacks.
#[inline(always)]
pub fn did_queue_work<H: Hardware>(warp: Warp<'_, H>) {
    #[inline(never)]
    fn record<H: Hardware>(warp: Warp<'_, H>) {
        let writer = TraceWriter::mark(warp);
        writer.spend(series::QUEUE_WORK, 1);
        for stack in Stack::all(warp) {
            let depth = stack.backlog() as u32;
            let change = depth.wrapping_sub(stack.state().recorded_depth.replace(depth)) as i32;
            if change != 0 {
                writer.raise(series::depth(stack.id()), change);
            }
        }
    }
    if warp.traces() {
        record(warp);
    }
}

/// From the first lane: the worker has been idle.
#[inline(always)]
pub fn waited<H: Hardware>(warp: Warp<'_, H>) {
    if warp.traces() {
        TraceWriter::mark(warp);
    }
}

/// From all lanes: the worker has been donating tasks.
#[inline(always)]
pub fn donated<H: Hardware>(warp: Warp<'_, H>) {
    #[inline(never)]
    fn record<H: Hardware>(warp: Warp<'_, H>) {
        TraceWriter::mark(warp).spend(series::HAND_OVER, 1);
    }
    if warp.traces() && H::lane() == 0 {
        record(warp);
    }
}

/// From all lanes: the worker has been receiving a chunk. Unless another worker posted it, that is queue work.
#[inline(always)]
pub fn received<H: Hardware>(warp: Warp<'_, H>) {
    #[inline(never)]
    fn record<H: Hardware>(warp: Warp<'_, H>) {
        let posted_at = warp.trace_word(warp.trace_layout().own(warp.state().worker.get()));
        // While the worker asks for work, a donor may own its mailbox, and this word with it.
        let posted = if warp.state().is_asking.get() != 0 { 0 } else { H::load(posted_at, Relaxed, Device) };
        let (writer, totals) = (TraceWriter::mark(warp), totals(warp));
        writer.spend(if posted == 0 { series::QUEUE_WORK } else { series::HAND_OVER }, 1);
        if posted != 0 {
            H::store(posted_at, 0, Relaxed, Device);
            totals.add(total::DONATIONS, 1);
            totals.add(total::DONATION_NANOS, H::nanos().saturating_sub(posted));
        }
    }
    if warp.traces() && H::lane() == 0 {
        record(warp);
    }
}

/// From the lane that is about to post a donation to the claimed worker at `bit` of `shard`.
#[inline(always)]
pub fn posting<H: Hardware>(warp: Warp<'_, H>, shard: u32, bit: u32) {
    if warp.traces() {
        let posted_at = warp.trace_word(warp.trace_layout().own(shard * H::shard_workers() + bit));
        H::store(posted_at, H::nanos().max(1), Relaxed, Device);
    }
}

/// From all lanes, as the worker exits.
#[inline(always)]
pub fn ended<H: Hardware>(warp: Warp<'_, H>) {
    if warp.traces() && H::lane() == 0 {
        TraceWriter::mark(warp).raise(series::RESIDENT, -1);
        stamp(warp, total::END);
    }
}
