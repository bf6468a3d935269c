//! Threads and memory as the search sees them, so that the same steps run in a task and on the host.

use core::cell::Cell;

use crate::interval::Interval;

/// Threads that work on one box together. All of them make the same calls in the same order.
pub trait Lanes {
    /// This thread's number, from zero.
    fn lane(&self) -> usize;
    /// How many threads there are.
    fn size(&self) -> usize;
    /// How many of them, from the first, have an evaluator of their own.
    #[inline]
    fn evaluators(&self) -> usize {
        self.size()
    }
    /// Waits for all lanes, and makes their writes to [`Shared`] memory visible.
    fn sync(&self);
    /// Whether any lane passed `true`. It need not order memory.
    fn any(&self, vote: bool) -> bool;

    /// This lane's share of `0..count`.
    #[inline(always)]
    fn share(&self, count: usize) -> Share {
        self.share_among(self.size(), count)
    }

    /// This lane's share of `0..count`, if only the first `lanes` take part.
    #[inline(always)]
    fn share_among(&self, lanes: usize, count: usize) -> Share {
        Share { next: if self.lane() < lanes { self.lane() } else { count }, step: lanes, end: count }
    }
}

/// Evenly spaced indices. `step_by` would divide, which a GPU does slowly.
#[derive(Clone, Debug)]
pub struct Share {
    next: usize,
    step: usize,
    end: usize,
}

impl Iterator for Share {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let index = self.next;
        self.next += self.step;
        (index < self.end).then_some(index)
    }
}

/// Lanes that can also add up and compare their values. None of these calls need order memory.
pub trait Team: Lanes {
    /// How many lanes before this one passed `true`, and how many of all.
    fn rank(&self, vote: bool) -> (usize, usize);
    /// The sum of the counts of the lanes before this one, and that of all.
    fn offsets(&self, count: u32) -> (usize, usize);
    /// The largest value of any lane.
    fn max(&self, value: u64) -> u64;

    /// As [`Lanes::share`], but with as many rounds for each lane, so that a loop over it may make calls together.
    #[inline(always)]
    fn rounds(&self, count: usize) -> impl Iterator<Item = Option<usize>>
    where
        Self: Sized,
    {
        let lane = self.lane();
        Share { next: 0, step: self.size(), end: count }
            .map(move |first| Some(first + lane).filter(|&at| at < count))
    }

    /// The index below `count`, at most 2^16, whose score is highest, if any is positive. The lowest wins a near tie.
    #[inline(always)]
    fn best(&self, count: usize, score: impl Fn(usize) -> f64) -> Option<usize>
    where
        Self: Sized,
    {
        // Positive numbers are ordered as their bits are, and the index takes the place of the last few.
        const INDEX: u64 = 0xffff;
        let key = |index| match score(index) {
            score if score > 0.0 => (score.to_bits() | INDEX) - index as u64,
            _ => 0,
        };
        let best = self.max(self.share(count).map(key).fold(0, u64::max));
        (best != 0).then_some((!best & INDEX) as usize)
    }
}

/// A thread that works alone.
#[derive(Clone, Copy, Debug)]
pub struct OneLane;

impl Lanes for OneLane {
    #[inline]
    fn lane(&self) -> usize {
        0
    }

    #[inline]
    fn size(&self) -> usize {
        1
    }

    #[inline]
    fn sync(&self) {}

    #[inline]
    fn any(&self, vote: bool) -> bool {
        vote
    }
}

impl Team for OneLane {
    #[inline]
    fn rank(&self, vote: bool) -> (usize, usize) {
        (0, vote.into())
    }

    #[inline]
    fn offsets(&self, count: u32) -> (usize, usize) {
        (0, count as usize)
    }

    #[inline]
    fn max(&self, value: u64) -> u64 {
        value
    }
}

impl Lanes for &dyn Team {
    fn lane(&self) -> usize {
        (*self).lane()
    }

    fn size(&self) -> usize {
        (*self).size()
    }

    fn sync(&self) {
        (*self).sync();
    }

    fn any(&self, vote: bool) -> bool {
        (*self).any(vote)
    }
}

impl Team for &dyn Team {
    fn rank(&self, vote: bool) -> (usize, usize) {
        (*self).rank(vote)
    }

    fn offsets(&self, count: u32) -> (usize, usize) {
        (*self).offsets(count)
    }

    fn max(&self, value: u64) -> u64 {
        (*self).max(value)
    }
}

/// Numbers that all lanes read and write.
pub trait Shared {
    /// Reads a cell.
    fn get(&self, index: usize) -> f64;
    /// Writes a cell.
    fn set(&self, index: usize, value: f64);
}

impl Shared for [Cell<f64>] {
    #[inline]
    fn get(&self, index: usize) -> f64 {
        self[index].get()
    }

    #[inline]
    fn set(&self, index: usize, value: f64) {
        self[index].set(value);
    }
}

/// Intervals that belong to one lane. Each is written before it is read.
pub trait Registers {
    /// Whether other lanes run in lockstep with this one, so that a branch costs more than needless work.
    const IN_LOCKSTEP: bool = false;

    /// Reads a register.
    fn read(&self, index: usize) -> Interval;
    /// Writes a register.
    fn write(&mut self, index: usize, value: Interval);
}

impl Registers for &mut [Interval] {
    #[inline]
    fn read(&self, index: usize) -> Interval {
        self[index]
    }

    #[inline]
    fn write(&mut self, index: usize, value: Interval) {
        self[index] = value;
    }
}
