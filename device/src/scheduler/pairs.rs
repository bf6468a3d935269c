//! Joins of two replies, where both are given in the worker that made the join.
//!
//! For a frame of its own patch, a worker only notes the first answer, in shared memory. The second finds
//! the note, and needs no atomic operation in global memory and no fence beyond the block. An answer whose
//! fellow is given elsewhere stays owed until the worker pays, which it does before it rests or stops.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::words::Words;
use crate::abi::Patches;
use crate::hardware::Hardware;

/// A frame's two bits. `NOTED` alone means that both answers have come.
const AWAITS_PAIR: u32 = 1;
const NOTED: u32 = 1 << 16;

/// Two bits for each frame of a patch. Any lane changes them atomically. Neighbouring frames have
/// theirs in different words, so that lanes seldom meet.
#[derive(Clone, Copy)]
pub struct Pairs(pub Words);

/// What became of an answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    /// The frame's counter is to count it.
    Unpaired,
    /// It is noted.
    First,
    /// It has taken the note of another.
    Second,
    TooMany,
}

impl Pairs {
    pub const WORDS: u32 = Patches::FRAMES / 16;

    /// The word for the frame at `place` in the patch, and the shift of its bits.
    #[inline(always)]
    fn bits(&self, place: u32) -> (&AtomicU32, u32) {
        (self.0.atomic(place % Self::WORDS), place / Self::WORDS)
    }

    /// Notes a new join.
    #[inline(always)]
    pub fn open(self, place: u32, replies: u32) {
        let (word, shift) = self.bits(place);
        word.fetch_and(!((AWAITS_PAIR | NOTED) << shift), Relaxed);
        if replies == 2 {
            word.fetch_or(AWAITS_PAIR << shift, Relaxed);
        }
    }

    /// The second of a pair sees what the first had written.
    #[inline(always)]
    pub fn answer<H: Hardware>(self, place: u32) -> Turn {
        let (word, shift) = self.bits(place);
        // racecheck reports this read, but `AWAITS_PAIR` cannot change while an answer is due.
        let found = self.0.get(place % Self::WORDS) >> shift;
        if found & AWAITS_PAIR == 0 {
            return if found & NOTED == 0 { Turn::Unpaired } else { Turn::TooMany };
        }
        H::fence_lanes();
        let before = word.fetch_xor(NOTED << shift, Relaxed) >> shift;
        H::fence_lanes();
        if before & NOTED == 0 { Turn::First } else { Turn::Second }
    }

    /// Notes that a pair has completed its join. False if a third answer came meanwhile.
    #[inline(always)]
    pub fn close(self, place: u32) -> bool {
        let (word, shift) = self.bits(place);
        word.fetch_xor((AWAITS_PAIR | NOTED) << shift, Relaxed) >> shift & NOTED == 0
    }

    /// While no task runs: the place of an owed answer among this lane's words, if there is one.
    #[inline(always)]
    pub fn owed<H: Hardware>(self) -> Option<u32> {
        let owed_in = |word: u32| {
            let owed = self.0.get(word) & (self.0.get(word) / NOTED);
            (owed != 0).then(|| owed.trailing_zeros() * Self::WORDS + word)
        };
        owed_in(H::lane()).or_else(|| owed_in(H::lane() + Self::WORDS / 2))
    }

    /// Leaves all further answers of a frame to its counter.
    #[inline(always)]
    pub fn forget(self, place: u32) {
        self.open(place, 0);
    }
}
