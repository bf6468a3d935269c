//! What a profiled launch records, and where. All of it starts a launch as zeros.
//!
//! A track is a multiprocessor, a simulated block or a CPU thread. Its workers add to its totals
//! and to its series of levels over time, and never read them, so none waits for a write.
//!
//! Time is cut into buckets that widen as the launch goes on, like the gaps between floats. So
//! nothing is ever merged or lost, and the size grows with the logarithm of the launch's length.
//! A bucket holds how much its mean level differs from that of the one before: a stretch of time
//! costs four additions however long it is.

use bytemuck::{Pod, Zeroable};

use crate::limits::MAX_PROBES;

/// The narrowest buckets last 2 to this power, in nanoseconds.
const FINEST: u32 = 10;
/// Places within a bucket, and so mean levels, have this many bits after the point.
pub const FRACTION: u32 = 20;
/// Times are clamped to this, about 73 minutes, so anything later is recorded with no duration.
pub const LAST_NANO: u64 = (1 << 42) - 1;

/// Buckets of time. With `Scale(s)`, the first 2^(s + 1) are the narrowest, and the width then doubles every 2^s.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub struct Scale(pub u32);

impl Scale {
    #[inline(always)]
    fn doublings(self, nanos: u64) -> u32 {
        (u64::BITS - nanos.leading_zeros()).saturating_sub(FINEST + self.0 + 1)
    }

    /// The bucket that `nanos` is in.
    #[inline(always)]
    pub fn bucket(self, nanos: u64) -> u32 {
        let doublings = self.doublings(nanos);
        (doublings << self.0) + (nanos >> (FINEST + doublings)) as u32
    }

    /// How far `nanos` is into its bucket, in [`FRACTION`] bits. At most [`LAST_NANO`].
    #[inline(always)]
    pub fn fraction(self, nanos: u64) -> u32 {
        (nanos << FRACTION >> (FINEST + self.doublings(nanos))) as u32 % (1 << FRACTION)
    }

    /// When a bucket starts.
    pub fn start(self, bucket: u32) -> u64 {
        let doublings = (bucket >> self.0).saturating_sub(1);
        u64::from(bucket - (doublings << self.0)) << (FINEST + doublings)
    }
}

/// A track's series. All but the depths count warps.
pub mod series {
    pub const RESIDENT: u32 = 0;
    pub const QUEUE_WORK: u32 = 1;
    pub const HAND_OVER: u32 = 2;
    /// A warp in a procedure counts as the share of [`FULL`] that its filled lanes are.
    pub const FILLED: u32 = 3;
    pub const FULL: u32 = 1 << 12;

    /// The warps that run the procedure `id`.
    pub const fn running(id: u32) -> u32 {
        4 + 2 * id
    }

    /// The slots of the procedure `id` that its workers hold.
    pub const fn depth(id: u32) -> u32 {
        running(id) + 1
    }
}

/// A track's totals.
pub mod total {
    /// When its last worker ended.
    pub const END: u32 = 0;
    /// The donations that its workers received, and the nanoseconds that those were on their way.
    pub const DONATIONS: u32 = 1;
    pub const DONATION_NANOS: u32 = 2;
    pub(super) const PROCEDURES: u32 = 4;

    /// Of each procedure: its batches, and their nanoseconds weighted by [`FILLED`](super::series::FILLED).
    pub const BATCHES: u32 = 0;
    pub const FILLED: u32 = 1;
    /// The children of its own procedure that came after a task's second, and so did not stay in registers.
    pub const EXTRA_CHILDREN: u32 = 2;
    /// The steps that its lanes took, and that they would have taken if each had matched the longest of its batch.
    pub const STEPS: u32 = 3;
    pub const LONGEST_STEPS: u32 = 4;
    /// The length of its time slices, and the scheduler's part of that. On a CPU, a tick is a sample of the host's.
    pub const TICKS: u32 = 5;
    pub const SCHEDULING_TICKS: u32 = 6;
    /// Summed over lanes, for each of the author's spans: the ticks in it, and its entries. Then each counter.
    pub const SPAN_TICKS: u32 = 7;
    pub const SPAN_ENTRIES: u32 = SPAN_TICKS + super::MAX_PROBES as u32;
    pub const COUNTERS: u32 = SPAN_ENTRIES + super::MAX_PROBES as u32;
    /// Its tasks, by the number of bits in the nanoseconds of their batch.
    pub const HISTOGRAM: u32 = COUNTERS + super::MAX_PROBES as u32;
    pub const BINS: u32 = super::LAST_NANO.count_ones() + 1;
    /// The tasks that it made of each procedure.
    pub const SPAWNS: u32 = HISTOGRAM + BINS;
}

/// What a CPU thread is doing, in 64-bit words. Only that thread writes them, and the host samples them.
pub mod activity {
    /// One more than the procedure of its time slice, or zero between two.
    pub const PROCEDURE: u32 = 0;
    /// Whether it runs a task's own code.
    pub const IN_TASK: u32 = 1;
    /// For each of the author's spans, how many threads of the task are in it.
    pub const OPEN_SPANS: u32 = 2;
    pub(super) const WORDS: u32 = OPEN_SPANS + super::MAX_PROBES as u32;
}

/// The memory of a recording, in 64-bit words: the origin of time on the workers' clock, each track's
/// totals, each worker's own line, and then for each bucket each track's series.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct TraceBuffer {
    pub address: u64,
    pub tracks: u32,
    pub scale: Scale,
}

/// Where things are on a [`TraceBuffer`], in words.
#[derive(Clone, Copy, Debug)]
pub struct TraceLayout {
    pub tracks: u32,
    pub procedures: u32,
    pub workers: u32,
}

impl TraceLayout {
    pub const ORIGIN: u32 = 0;
    /// The words of a cache line.
    const LINE: u32 = 16;

    #[inline(always)]
    pub fn totals(self, track: u32) -> u32 {
        Self::LINE + track * (total::PROCEDURES + self.procedures * (total::SPAWNS + self.procedures))
    }

    #[inline(always)]
    pub fn procedure(self, track: u32, id: u32) -> u32 {
        self.totals(track) + total::PROCEDURES + id * (total::SPAWNS + self.procedures)
    }

    /// A worker's line starts with the time at which a donation was posted to it, or zero. Whoever owns its mailbox
    /// writes that. Its [`activity`] follows.
    #[inline(always)]
    pub fn own(self, worker: u32) -> u32 {
        const { assert!(activity::WORDS < Self::LINE) };
        self.totals(self.tracks).next_multiple_of(Self::LINE) + worker * Self::LINE
    }

    #[inline(always)]
    pub fn activity(self, worker: u32) -> u32 {
        self.own(worker) + 1
    }

    #[inline(always)]
    pub fn series(self, bucket: u32, track: u32) -> u32 {
        self.own(self.workers) + (bucket * self.tracks + track) * series::running(self.procedures)
    }

    /// The words that a launch has written if it ends at `nanos`.
    pub fn used(self, scale: Scale, nanos: u64) -> u32 {
        self.series(scale.bucket(nanos) + 2, 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buckets_follow_each_other_without_gaps() {
        for scale in [Scale(2), Scale(8)] {
            for bucket in 0..=scale.bucket(LAST_NANO) {
                let (start, end) = (scale.start(bucket), scale.start(bucket + 1));
                assert_eq!((scale.bucket(start), scale.bucket(end - 1)), (bucket, bucket));
                assert_eq!(scale.fraction(start), 0);
                assert_eq!(scale.fraction(start.midpoint(end)), 1 << (FRACTION - 1));
                assert!(end - start <= (start >> scale.0).max(1 << FINEST));
            }
        }
    }
}
