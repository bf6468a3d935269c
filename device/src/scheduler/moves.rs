//! How the lanes of a worker move slots. All lanes call these together.
//!
//! A lane has four words in flight at once, since a load from the pool takes half a microsecond.

use super::memory::Warp;
use super::words::{Quad, Words};
use crate::hardware::Hardware;

impl<H: Hardware> Warp<'_, H> {
    /// Copies `words` words. The two places may overlap.
    #[inline(always)]
    pub fn copy(self, from: Words, to: Words, words: u32) {
        if H::LANES == 1 {
            from.copy_to(to, words);
        } else if words != 0 {
            copy(self, from, to, words);
        }
    }

    /// Each lane moves one slot, or none. A lane may write where another reads.
    #[inline(always)]
    pub fn permute(self, slot: Option<(Words, Words)>, slot_words: u32) {
        if slot_words.is_multiple_of(4) {
            self.permute_by(slot, slot_words, Words::read_quad, Words::write_quad);
        } else {
            self.permute_by(slot, slot_words, Words::read::<u32>, Words::write);
        }
        self.sync();
    }

    #[inline(always)]
    fn permute_by<T: Default>(
        self,
        slot: Option<(Words, Words)>,
        slot_words: u32,
        read: impl Fn(Words) -> T,
        write: impl Fn(Words, T),
    ) {
        let mut word = 0;
        while word < slot_words {
            let value = slot.map_or_else(T::default, |(from, _)| read(from.at(word)));
            self.sync();
            if let Some((_, to)) = slot {
                write(to.at(word), value);
            }
            word += size_of::<T>() as u32 / 4;
        }
    }
}

#[inline(never)]
fn copy<H: Hardware>(warp: Warp<'_, H>, from: Words, to: Words, words: u32) {
    let (round, lane) = (4 * H::LANES, H::lane());
    let in_quads = (from.address() as u32 | to.address() as u32 | (4 * words)).is_multiple_of(16);
    // Words that move up go last first, so that none is overwritten before it is read.
    let (mut first, step) = if to.address() > from.address() {
        ((words - 1) / round * round, round.wrapping_neg())
    } else {
        (0, round)
    };
    while first < words {
        let (quad, word) = (first + 4 * lane, |place: usize| first + place as u32 * H::LANES + lane);
        let mut value = Quad::default();
        if !in_quads {
            value.0 =
                core::array::from_fn(|place| if word(place) < words { from.get(word(place)) } else { 0 });
        } else if quad < words {
            value = from.at(quad).read_quad();
        }
        warp.sync();
        if !in_quads {
            for place in 0..4 {
                if word(place) < words {
                    to.set(word(place), value.0[place]);
                }
            }
        } else if quad < words {
            to.at(quad).write_quad(value);
        }
        first = first.wrapping_add(step);
    }
}
