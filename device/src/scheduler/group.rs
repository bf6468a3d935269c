//! Group operations for a task within one warp, and for a team of warps.
//!
//! `L` is the machine's own lanes, or the fibers on which a CPU thread runs a fixed width.

use core::cell::Cell;
use core::marker::PhantomData;

use bytemuck::Pod;

use super::memory::Warp;
use super::warp::map_words;
use super::words::Words;
use crate::hardware::{Hardware, Lanes, Purpose};
use crate::layout::{TEAM_WORDS, WARP};
use crate::sealed::Sealed;
use crate::{Ballot, Group};

/// The `size` lanes of a warp from `first` on.
pub struct Narrow<'a, H: Hardware, L> {
    warp: Warp<'a, H>,
    first: u32,
    size: u32,
    lanes: PhantomData<L>,
}

impl<'a, H: Hardware> Narrow<'a, H, H> {
    #[inline(always)]
    pub fn whole(warp: Warp<'a, H>) -> Self {
        Self::new(warp, 0, H::LANES)
    }
}

impl<'a, H: Hardware, L: Lanes> Narrow<'a, H, L> {
    #[inline(always)]
    pub fn new(warp: Warp<'a, H>, first: u32, size: u32) -> Self {
        Self { warp, first, size, lanes: PhantomData }
    }

    #[inline(always)]
    fn mask(&self) -> u32 {
        u32::MAX >> (WARP - self.size) << self.first
    }

    /// Begins every operation. Ends this lane if another of the group has failed, or has left the task.
    #[inline(always)]
    fn check_alive(&self, purpose: Purpose) {
        if H::LANES > 1 && L::ballot(self.mask(), true, purpose) != self.mask() {
            self.warp.die();
        }
    }

    /// Ends every task. A GPU pairs votes wherever they are in the code, so a lane that has returned
    /// early would otherwise go on in the scheduler beside lanes that are still in the task.
    #[inline(always)]
    pub fn check_all_returned(&self) {
        if H::LANES > 1 && self.size > 1 && L::ballot(self.mask(), false, Purpose::Scheduler) != 0 {
            self.warp.die();
        }
    }

    #[inline(always)]
    fn fetch<T: Pod>(&self, value: T, from: u32, purpose: Purpose) -> T {
        map_words(value, |_, word| L::shuffle(self.mask(), word, self.first + from, purpose))
    }
}

impl<H: Hardware, L> Sealed for Narrow<'_, H, L> {}

impl<H: Hardware, L: Lanes> Group for Narrow<'_, H, L> {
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
            self.check_alive(Purpose::Sync);
            L::sync(self.mask(), Purpose::Sync);
        }
    }

    #[inline(always)]
    fn ballot(&self, vote: bool) -> Ballot {
        if self.size == 1 {
            return Ballot::of(u32::from(vote), 0);
        }
        self.check_alive(Purpose::Ballot);
        let votes = L::ballot(self.mask(), vote, Purpose::Ballot) & self.mask();
        Ballot::of(votes >> self.first, self.lane())
    }

    #[inline(always)]
    fn shuffle<T: Pod>(&self, value: T, from: u32) -> T {
        if self.size == 1 {
            return value;
        }
        self.check_alive(Purpose::Shuffle);
        self.fetch(value, from % self.size, Purpose::Shuffle)
    }

    #[inline(always)]
    fn scan<T: Pod>(&self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        if self.size > 1 {
            self.check_alive(Purpose::Scan);
        }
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
    fn reduce<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        if self.size == 1 {
            value
        } else {
            self.fetch(self.scan(value, combine), self.size - 1, Purpose::Scan)
        }
    }
}

/// Several whole warps, with a barrier of their own.
pub struct Team<'a, H: Hardware, L> {
    own: Narrow<'a, H, L>,
    words: Words,
    barrier: u32,
    member: u32,
    members: u32,
    /// Operations use each warp's two rows of words in turn, so that each needs one barrier.
    row: Cell<u32>,
}

impl<'a, H: Hardware, L: Lanes> Team<'a, H, L> {
    #[inline(always)]
    pub fn new(warp: Warp<'a, H>, words: Words, barrier: u32, member: u32, members: u32) -> Self {
        Self { own: Narrow::new(warp, 0, WARP), words, barrier, member, members, row: Cell::new(0) }
    }

    /// Waits for the team.
    #[inline(always)]
    pub fn wait(&self, purpose: Purpose) {
        self.own.check_alive(purpose);
        self.barrier(purpose);
    }

    /// All threads vote true at the scheduler's barriers, and none at an author's. Any other count shows
    /// the whole team that its warps are at different places, or that one has failed and sent a single lane.
    #[inline(always)]
    fn barrier(&self, purpose: Purpose) {
        let vote = purpose == Purpose::Scheduler;
        if L::barrier(self.barrier, self.members, vote, purpose) != u32::from(vote) * self.members * WARP {
            self.own.warp.exit_with_team();
        }
    }

    /// For lanes that are all alive: lets `write` fill this warp's row, and returns the rows, `TEAM_WORDS` apart, once all have.
    #[inline(always)]
    fn publish(&self, purpose: Purpose, write: impl FnOnce(Words)) -> Words {
        let rows = self.words.at(self.row.replace(self.row.get() ^ WARP));
        write(rows.at(self.member * TEAM_WORDS));
        self.barrier(purpose);
        rows
    }

    /// This lane's scan within its warp, and a way to read each warp's total.
    #[inline(always)]
    fn warp_totals<T: Pod>(&self, value: T, combine: &impl Fn(T, T) -> T) -> (T, impl Fn(u32) -> T) {
        let scanned = self.own.scan(value, combine);
        // `combine` may have panicked.
        self.own.check_alive(Purpose::Scan);
        let rows = self.publish(Purpose::Scan, |row| {
            if L::lane() == WARP - 1 {
                row.write(scanned);
            }
        });
        (scanned, move |member| rows.at(member * TEAM_WORDS).read())
    }
}

impl<H: Hardware, L> Sealed for Team<'_, H, L> {}

impl<H: Hardware, L: Lanes> Group for Team<'_, H, L> {
    #[inline(always)]
    fn lane(&self) -> u32 {
        self.member * WARP + L::lane()
    }

    #[inline(always)]
    fn size(&self) -> u32 {
        self.members * WARP
    }

    #[inline(always)]
    fn sync(&self) {
        self.wait(Purpose::Sync);
    }

    #[inline(always)]
    fn ballot(&self, vote: bool) -> Ballot {
        let bits = self.own.ballot(vote).bits;
        let rows = self.publish(Purpose::Ballot, |row| {
            if L::lane() == 0 {
                row.set(0, bits);
            }
        });
        let mut ballot = Ballot { count: 0, first: None, ..Ballot::of(bits, L::lane()) };
        for member in (0..self.members).rev() {
            let votes = rows.get(member * TEAM_WORDS);
            ballot.count += votes.count_ones();
            ballot.before += if member < self.member { votes.count_ones() } else { 0 };
            if votes != 0 {
                ballot.first = Some(member * WARP + votes.trailing_zeros());
            }
        }
        ballot
    }

    #[inline(always)]
    fn shuffle<T: Pod>(&self, value: T, from: u32) -> T {
        let from = from % self.size();
        self.own.check_alive(Purpose::Shuffle);
        map_words(value, |_, word| {
            self.publish(Purpose::Shuffle, |row| row.set(L::lane(), word))
                .get(from / WARP * TEAM_WORDS + from % WARP)
        })
    }

    #[inline(always)]
    fn scan<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let (scanned, total) = self.warp_totals(value, &combine);
        (0..self.member).rev().fold(scanned, |later, member| combine(total(member), later))
    }

    #[inline(always)]
    fn reduce<T: Pod>(&self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let (_, total) = self.warp_totals(value, &combine);
        (1..self.members).fold(total(0), |earlier, member| combine(earlier, total(member)))
    }
}
