//! What the solver needs from the hardware: a group of lanes, and memory that they share.

use core::cell::Cell;

use bytemuck::Pod;

/// The lanes that work on one search node together.
///
/// Every lane must make the same collective calls in the same order, and gets a result from each.
/// Each of them is also a [`sync`](Lanes::sync).
pub trait Lanes {
    /// This lane's number, below [`size`](Lanes::size).
    fn lane(&self) -> u32;
    /// How many lanes the group has.
    fn size(&self) -> u32;
    /// Waits for all lanes, and makes what each has written visible to the others.
    fn sync(&mut self);
    /// Whether any lane passed `true`.
    fn any(&mut self, vote: bool) -> bool;
    /// The first lane's value.
    fn broadcast<V: Pod>(&mut self, value: V) -> V;
    /// All lanes' values, merged by an associative and commutative operation.
    fn reduce<V: Pod>(&mut self, value: V, merge: impl Fn(V, V) -> V) -> V;
}

/// A group of one lane.
#[derive(Clone, Copy, Debug)]
pub struct Solo;

impl Lanes for Solo {
    fn lane(&self) -> u32 {
        0
    }
    fn size(&self) -> u32 {
        1
    }
    fn sync(&mut self) {}
    fn any(&mut self, vote: bool) -> bool {
        vote
    }
    fn broadcast<V: Pod>(&mut self, value: V) -> V {
        value
    }
    fn reduce<V: Pod>(&mut self, value: V, _: impl Fn(V, V) -> V) -> V {
        value
    }
}

/// Shorthands over [`Lanes`].
pub(super) trait Teamwork: Lanes {
    /// This lane's part of `start..start + len`. Neighbouring lanes get neighbouring items.
    #[inline(always)]
    fn share(&self, start: u32, len: u32) -> Share {
        Share { next: start + self.lane(), end: start + len, step: self.size() }
    }

    /// The same part as windows, each a start and a bit for each item from there on. Bits past the end
    /// may be set.
    #[inline(always)]
    fn share_windows(&self, start: u32, len: u32) -> impl Iterator<Item = (u32, u32)> + use<Self> {
        let (step, bits) = if self.size() == 1 { (32, u32::MAX) } else { (self.size(), 1) };
        Share { step, ..self.share(start, len) }.map(move |start| (start, bits))
    }

    #[inline(always)]
    fn sum(&mut self, value: i64) -> i64 {
        self.reduce(value, |a, b| a + b)
    }

    #[inline(always)]
    fn union(&mut self, bits: u32) -> u32 {
        self.reduce(bits, |a, b| a | b)
    }

    /// The smallest range around every lane's range of 32-bit values.
    #[inline(always)]
    fn hull(&mut self, (min, max): (i64, i64)) -> (i64, i64) {
        let pack = |min: i64, max: i64| (min << 32) | i64::from(max as u32);
        let low = |pair: i64| i64::from(pair as i32);
        let pair = self.reduce(pack(min, max), |a, b| pack((a >> 32).min(b >> 32), low(a).max(low(b))));
        (pair >> 32, low(pair))
    }
}

impl<L: Lanes> Teamwork for L {}

/// `StepBy` without its division and its first-item flag, which cost too much in the inner loops.
pub(super) struct Share {
    next: u32,
    end: u32,
    step: u32,
}

impl Iterator for Share {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        let item = self.next;
        self.next += self.step;
        (item < self.end).then_some(item)
    }
}

/// A handle to 32-bit cells that lanes share. Every access is a relaxed atomic one.
pub trait Cells: Copy {
    /// Reads a cell.
    fn get(self, index: u32) -> i32;
    /// Writes a cell.
    fn set(self, index: u32, value: i32);
    /// Raises a cell to at least `value`.
    fn max(self, index: u32, value: i32);
    /// Adds to a cell, which may wrap, and returns what it held.
    fn add(self, index: u32, amount: u32) -> u32;
    /// Sets the given bits of a cell.
    fn or(self, index: u32, bits: u32);
    /// Clears all but the given bits of a cell.
    fn and(self, index: u32, bits: u32);
}

/// Memory that a single thread owns.
impl Cells for &[Cell<i32>] {
    #[inline]
    fn get(self, index: u32) -> i32 {
        self[index as usize].get()
    }
    #[inline]
    fn set(self, index: u32, value: i32) {
        self[index as usize].set(value);
    }
    #[inline]
    fn max(self, index: u32, value: i32) {
        self[index as usize].update(|old| old.max(value));
    }
    #[inline]
    fn add(self, index: u32, amount: u32) -> u32 {
        let cell = &self[index as usize];
        cell.replace(cell.get().wrapping_add_unsigned(amount)) as u32
    }
    #[inline]
    fn or(self, index: u32, bits: u32) {
        self[index as usize].update(|old| old | bits as i32);
    }
    #[inline]
    fn and(self, index: u32, bits: u32) {
        self[index as usize].update(|old| old & bits as i32);
    }
}
