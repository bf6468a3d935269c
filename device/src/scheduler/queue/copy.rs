//! How the lanes of a worker move slots. All lanes call these together.
//!
//! A lane has four words in flight at once, since a load from the pool takes half a microsecond.

use crate::hardware::Hardware;
use crate::scheduler::mem::{Quad, Words};
use crate::scheduler::sync::Warp;

/// Each lane moves one slot from the first place to the second, or none. A lane may write where another reads.
#[inline(always)]
pub fn move_slots<H: Hardware>(warp: Warp<'_, H>, slot: Option<(Words, Words)>, slot_words: u32) {
    if slot_words.is_multiple_of(4) {
        move_in_pieces(warp, slot, slot_words, Words::read_quad, Words::write_quad);
    } else {
        move_in_pieces(warp, slot, slot_words, Words::read::<u32>, Words::write);
    }
    warp.sync();
}

#[inline(always)]
fn move_in_pieces<H: Hardware, T: Default>(
    warp: Warp<'_, H>,
    slot: Option<(Words, Words)>,
    slot_words: u32,
    read: impl Fn(Words) -> T,
    write: impl Fn(Words, T),
) {
    let mut word = 0;
    while word < slot_words {
        let value = slot.map_or_else(T::default, |(from, _)| read(from.at(word)));
        warp.sync();
        if let Some((_, to)) = slot {
            write(to.at(word), value);
        }
        word += size_of::<T>() as u32 / 4;
    }
}

/// Copies `words` words. The two places may overlap.
#[inline(always)]
pub fn copy<H: Hardware>(warp: Warp<'_, H>, from: Words, to: Words, words: u32) {
    if H::LANES == 1 {
        from.copy_to(to, words);
    } else if words != 0 {
        copy_with_lanes(warp, from, to, words);
    }
}

#[inline(never)]
fn copy_with_lanes<H: Hardware>(warp: Warp<'_, H>, from: Words, to: Words, words: u32) {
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
