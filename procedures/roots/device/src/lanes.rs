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
