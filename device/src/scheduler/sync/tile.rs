//! Group operations for a task within one warp.

use core::marker::PhantomData;

use super::warp::{Warp, map_words};
use crate::api::{Ballot, Group, Payload};
use crate::hardware::{Hardware, Lanes, Purpose};
use crate::limits::WARP;
use crate::sealed::Sealed;

/// The `size` lanes of a warp from `first` on, like a tile of CUDA's cooperative groups.
///
/// `L` is the machine's own lanes, or the fibers on which a CPU thread runs a task of several threads.
pub struct Tile<'a, H: Hardware, L = H> {
    warp: Warp<'a, H>,
    first: u32,
    size: u32,
    lanes: PhantomData<L>,
}

impl<'a, H: Hardware> Tile<'a, H> {
    #[inline(always)]
    pub fn whole(warp: Warp<'a, H>) -> Self {
        Self::new(warp, 0, H::LANES)
    }
}

impl<'a, H: Hardware, L: Lanes> Tile<'a, H, L> {
    #[inline(always)]
    pub fn new(warp: Warp<'a, H>, first: u32, size: u32) -> Self {
        Self { warp, first, size, lanes: PhantomData }
    }

    #[inline(always)]
    fn mask(&self) -> u32 {
        u32::MAX >> (WARP - self.size) << self.first
    }

    /// Runs an operation, and ends this lane if another of the tile has failed, or has left the task.
    /// The vote comes first, to pair with [`check_all_returned`](Self::check_all_returned). The branch comes
    /// last, so that the vote and the operation share one test for divergence.
    #[inline(always)]
    fn checked<T>(&self, purpose: Purpose, operation: impl FnOnce() -> T) -> T {
        let is_short = H::LANES > 1 && self.size > 1 && L::ballot(self.mask(), true, purpose) != self.mask();
        let result = operation();
        if is_short {
            self.warp.exit_lane();
        }
        result
    }

    /// The same check, before an operation that is not the tile's own.
    #[inline(always)]
    pub fn check_alive(&self, purpose: Purpose) {
        self.checked(purpose, || ());
    }

    /// Ends every task. A GPU pairs votes wherever they are in the code, so a lane that has returned
    /// early would otherwise go on in the scheduler beside lanes that are still in the task.
    #[inline(always)]
    pub fn check_all_returned(&self) {
        if H::LANES > 1 && self.size > 1 && L::ballot(self.mask(), false, Purpose::Scheduler) != 0 {
            self.warp.exit_lane();
        }
    }

    #[inline(always)]
    fn fetch<T: Payload>(&self, value: T, from: u32, purpose: Purpose) -> T {
        if self.size == 1 {
            return value;
        }
        T::from_bits(map_words(value.to_bits(), |word| {
            L::shuffle(self.mask(), word, self.first + from, purpose)
        }))
    }
}

impl<H: Hardware, L> Sealed for Tile<'_, H, L> {}

impl<H: Hardware, L: Lanes> Group for Tile<'_, H, L> {
    #[inline(always)]
    fn lane(&self) -> u32 {
        if self.size == 1 { 0 } else { L::lane() - self.first }
    }

    #[inline(always)]
    fn size(&self) -> u32 {
        self.size
    }

    #[inline(always)]
    fn sync(&self) {
        if self.size > 1 {
            self.checked(Purpose::Sync, || L::sync(self.mask(), Purpose::Sync));
        }
    }

    #[inline(always)]
    fn ballot(&self, vote: bool) -> Ballot {
        if self.size == 1 {
            return Ballot::of(u32::from(vote), 0);
        }
        let votes =
            self.checked(Purpose::Ballot, || L::ballot(self.mask(), vote, Purpose::Ballot)) & self.mask();
        Ballot::of(votes >> self.first, self.lane())
    }

    #[inline(always)]
    fn any(&self, vote: bool) -> bool {
        if self.size == 1 {
            vote
        } else {
            self.checked(Purpose::Ballot, || L::any(self.mask(), vote, Purpose::Ballot))
        }
    }

    #[inline(always)]
    fn shuffle<T: Payload>(&self, value: T, from: u32) -> T {
        self.checked(Purpose::Shuffle, || self.fetch(value, from % self.size, Purpose::Shuffle))
    }

    #[inline(always)]
    fn scan<T: Payload>(&self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        // Checked beforehand, so that `combine` never sees a value from a lane that is gone.
        self.check_alive(Purpose::Scan);
        let (lane, mut distance) = (self.lane(), 1);
        while distance < self.size {
            let below = self.fetch(value, lane.saturating_sub(distance), Purpose::Scan);
            if lane >= distance {
                value = combine(below, value);
            }
            distance *= 2;
        }
        value
    }

    #[inline(always)]
    fn reduce<T: Payload>(&self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        if self.size == 1 || !self.size.is_power_of_two() {
            return self.fetch(self.scan(value, combine), self.size - 1, Purpose::Scan);
        }
        // A butterfly, in which every lane makes the same combinations as the last lane of a scan.
        self.check_alive(Purpose::Scan);
        for bit in (0..self.size.ilog2()).map(|step| 1 << step) {
            let other = T::from_bits(map_words(value.to_bits(), |word| {
                L::swap(self.mask(), word, bit, Purpose::Scan)
            }));
            let (lower, upper) = if L::lane() & bit == 0 { (value, other) } else { (other, value) };
            value = combine(lower, upper);
        }
        T::from_bits(map_words(value.to_bits(), H::uniform))
    }
}
