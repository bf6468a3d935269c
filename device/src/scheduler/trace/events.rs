//! The marks that a worker makes between time slices. Each does its work out of line.

use core::sync::atomic::Ordering::Relaxed;

use super::writer::{TraceWriter, own_words};
use crate::abi::trace::{TraceLayout, own, series, total};
use crate::hardware::Scope::Device;
use crate::hardware::{Hardware, Update};
use crate::scheduler::queue::Stack;
use crate::scheduler::sync::Warp;

/// From the first lane, once the worker has its number. The first worker sets the origin of time.
#[inline(always)]
pub fn started<H: Hardware>(warp: Warp<'_, H>, block: u32) {
    #[inline(never)]
    fn record<H: Hardware>(warp: Warp<'_, H>, block: u32) {
        let (origin, words) = (warp.trace_word(TraceLayout::ORIGIN), own_words(warp));
        if H::load(origin, Relaxed, Device) == 0 {
            H::update(origin, Update::Exchange { old: 0, new: H::nanos().max(1) }, Relaxed, Device);
        }
        words.at(own::ORIGIN).write(H::load(origin, Relaxed, Device));
        words.set(own::TRACK, H::track(block) % warp.launch().trace.tracks.max(1));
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
            let (recorded, depth) =
                (own_words(warp).at(own::DEPTHS + 2 * stack.id()), stack.backlog() as i64);
            let change = depth - recorded.read::<i64>();
            if change != 0 {
                recorded.write(depth);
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
        let (writer, posted_at) = (TraceWriter::mark(warp), own_words(warp).at(own::POSTED));
        // While the worker asks for work, a donor may own its mailbox, and this word with it.
        let posted = if warp.state().is_asking.get() != 0 { 0 } else { posted_at.read::<u64>() };
        if posted == 0 {
            return writer.spend(series::QUEUE_WORK, 1);
        }
        posted_at.write(0u64);
        writer.spend(series::HAND_OVER, 1);
        writer.add_total(total::DONATIONS, 1);
        writer.add_total(total::DONATION_NANOS, H::nanos().saturating_sub(posted));
    }
    if warp.traces() && H::lane() == 0 {
        record(warp);
    }
}

/// From the lane that is about to post a donation to the claimed worker at `bit` of `shard`.
#[inline(always)]
pub fn posting<H: Hardware>(warp: Warp<'_, H>, shard: u32, bit: u32) {
    if warp.traces() {
        warp.trace_words_of(shard * H::shard_workers() + bit).at(own::POSTED).write(H::nanos().max(1));
    }
}

/// From all lanes, as the worker exits.
#[inline(always)]
pub fn ended<H: Hardware>(warp: Warp<'_, H>) {
    if warp.traces() && H::lane() == 0 {
        let writer = TraceWriter::mark(warp);
        writer.raise(series::RESIDENT, -1);
        writer.stamp(total::END);
    }
}
