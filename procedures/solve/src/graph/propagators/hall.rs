//! Hall intervals that start at the least value, for items that all differ. An item *ends* at its upper bound.
//! If as many items end at or below a value as there are values up to it, the others must lie above it.
//!
//! Other lanes may narrow a domain meanwhile. That leaves too many values counted and too few ends,
//! which weakens the rule and keeps it true.

use bytemuck::{Pod, Zeroable};

use super::all_different::windows_of_list;
use crate::graph::cells::Cells;
use crate::graph::lanes::Lanes;
use crate::graph::program::Propagator;
use crate::graph::space::Space;

/// The items that can take, and that end at, each value of a window. Each field has a bit for each value.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct EndCounts {
    /// The values of fixed items.
    taken: u32,
    /// The values that an open item can take.
    possible: u32,
    /// The binary digits of how many open items end at the value, up to seven.
    ones: u32,
    twos: u32,
    fours: u32,
}

impl EndCounts {
    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        let carry = self.ones & other.ones;
        let next_carry = (self.twos & other.twos) | (carry & (self.twos ^ other.twos));
        let overflow = (self.fours & other.fours) | (next_carry & (self.fours ^ other.fours));
        Self {
            taken: self.taken | other.taken,
            possible: self.possible | other.possible,
            ones: (self.ones ^ other.ones) | overflow,
            twos: (self.twos ^ other.twos ^ carry) | overflow,
            fours: self.fours | other.fours | next_carry,
        }
    }

    /// Among these values, how many are free, less the open items that end there.
    #[inline(always)]
    fn slack(self, values: u32) -> i32 {
        let count = |bits: u32| (bits & values).count_ones() as i32;
        count(self.possible & !self.taken) - count(self.ones) - 2 * count(self.twos) - 4 * count(self.fours)
    }
}

/// The lowest `count` bits, for a count up to 32.
#[inline]
fn low_bits(count: u32) -> u32 {
    ((1u64 << count) - 1) as u32
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let Some((mut base, last)) = windows_of_list(space, lanes, p) else { return false };
    let (mut slack, mut is_open) = (0, false);
    while base <= last {
        let counts = count_ends(space, lanes, p, base);
        let ends = counts.ones | counts.twos | counts.fours;
        let mut full = 0;
        for (first, mask) in lanes.strided_masks(0, 32) {
            let mut left = ends & mask << first;
            while left != 0 {
                let bit = left.trailing_zeros();
                let room = slack + counts.slack(low_bits(bit + 1));
                space.fail_if(room < 0);
                space.note_gain(room < 0);
                full |= u32::from(room == 0) << bit;
                left &= left - 1;
            }
        }
        // No item ends above the last end.
        if base + 32 > last {
            full &= u32::MAX.checked_shr(ends.leading_zeros() + 1).unwrap_or(0);
        }
        let full = lanes.union(full);
        if full != 0 {
            raise_lower_bounds(space, lanes, p, base, full);
        }
        is_open |= counts.possible != 0;
        slack += counts.slack(u32::MAX);
        base += 32;
    }
    !is_open
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn count_ends(space: &Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator, base: i64) -> EndCounts {
    let mut counts = EndCounts::zeroed();
    for index in lanes.strided(p.start, p.len) {
        let item = space.view(index);
        let (min, max) = space.bounds(item);
        let end = if (base..base + 32).contains(&max) { 1 << (max - base) } else { 0 };
        counts = counts.merge(match min == max {
            true => EndCounts { taken: end, ..EndCounts::zeroed() },
            false => EndCounts {
                possible: space.window_within(item, (min, max), base),
                ones: end,
                ..EndCounts::zeroed()
            },
        });
    }
    lanes.reduce(counts, EndCounts::merge)
}

/// Raises each open item's lower bound past the Hall intervals below its end. `full` has a bit for the last
/// value of each.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn raise_lower_bounds(
    space: &mut Space<'_, impl Cells>,
    lanes: &impl Lanes,
    p: &Propagator,
    base: i64,
    full: u32,
) {
    for index in lanes.strided(p.start, p.len) {
        let item = space.view(index);
        let (min, max) = space.bounds(item);
        let below = full & low_bits((max - base).clamp(0, 32) as u32);
        let least = base + 32 - i64::from(below.leading_zeros());
        if min < max && below != 0 && least > min {
            space.note_gain(true);
            space.at_least(item, least);
        }
    }
}
