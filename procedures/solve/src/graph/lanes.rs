//! The threads that work on one search node: a warp, a team of warps, or one thread. Each is a *lane*.

use bytemuck::Pod;

/// The lanes that work on one search node together.
///
/// The methods that take `&mut self` are collective: every lane must call the same ones in the same order, and
/// gets the result. Each of them is also a [`sync`](Lanes::sync).
pub trait Lanes: Sized {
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

    /// This lane's part of `start..start + len`. Neighbouring lanes get neighbouring items.
    #[inline(always)]
    fn strided(&self, start: u32, len: u32) -> Strided {
        Strided { next: start + self.lane(), end: start + len, step: self.size() }
    }

    /// The same part as pairs of a first item and a mask over the 32 from there on. A single lane gets 32 items
    /// in each pair, and a lane of a group gets one. Bits past the end may be set.
    #[inline(always)]
    fn strided_masks(&self, start: u32, len: u32) -> impl Iterator<Item = (u32, u32)> + use<Self> {
        let (step, bits) = if self.size() == 1 { (32, u32::MAX) } else { (self.size(), 1) };
        Strided { step, ..self.strided(start, len) }.map(move |start| (start, bits))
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

/// A group of one lane.
#[derive(Clone, Copy, Debug)]
pub struct SingleLane;

impl Lanes for SingleLane {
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

/// `StepBy` without its division and its first-item flag, which cost too much in the inner loops.
pub struct Strided {
    next: u32,
    end: u32,
    step: u32,
}

impl Iterator for Strided {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        let item = self.next;
        self.next += self.step;
        (item < self.end).then_some(item)
    }
}
