//! Hall intervals from the least value up, for items that all differ: if as many items end at or below a
//! value as there are values up to it, the others start above it.
//!
//! Other lanes may narrow a domain meanwhile. That leaves too many values counted and too few ends,
//! which weakens the rule and keeps it true.

use bytemuck::{Pod, Zeroable};

use super::super::lanes::Teamwork;
use super::super::{Cells, Lanes, Propagator, Space};

/// What some items make of a window, with a bit for each of its values.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Census {
    /// By a fixed item.
    taken: u32,
    /// By an open item.
    wanted: u32,
    /// The binary digits of how many open items end at the value, up to seven.
    ones: u32,
    twos: u32,
    fours: u32,
}

impl Census {
    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        let carry = self.ones & other.ones;
        let next_carry = (self.twos & other.twos) | (carry & (self.twos ^ other.twos));
        let overflow = (self.fours & other.fours) | (next_carry & (self.fours ^ other.fours));
        Self {
            taken: self.taken | other.taken,
            wanted: self.wanted | other.wanted,
            ones: (self.ones ^ other.ones) | overflow,
            twos: (self.twos ^ other.twos ^ carry) | overflow,
            fours: self.fours | other.fours | next_carry,
        }
    }

    /// Among these values, how many are free, less the open items that end there.
    #[inline(always)]
    fn slack(self, values: u32) -> i32 {
        let count = |bits: u32| (bits & values).count_ones() as i32;
        count(self.wanted & !self.taken) - count(self.ones) - 2 * count(self.twos) - 4 * count(self.fours)
    }
}

/// The lowest `count` bits, for a count up to 32.
#[inline]
fn low_bits(count: u32) -> u32 {
    ((1u64 << count) - 1) as u32
}

impl<C: Cells> Space<'_, C> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn hall(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        let Some((mut base, last)) = self.windows_of_list(lanes, p) else { return false };
        let (mut slack, mut is_open) = (0, false);
        while base <= last {
            let census = self.census_of_ends(lanes, p, base);
            let ends = census.ones | census.twos | census.fours;
            let mut full = 0;
            for (first, share) in lanes.share_windows(0, 32) {
                let mut left = ends & share << first;
                while left != 0 {
                    let bit = left.trailing_zeros();
                    let room = slack + census.slack(low_bits(bit + 1));
                    self.failed |= room < 0;
                    self.has_gained |= room < 0;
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
                self.lift(lanes, p, base, full);
            }
            is_open |= census.wanted != 0;
            slack += census.slack(u32::MAX);
            base += 32;
        }
        !is_open
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn census_of_ends(&self, lanes: &mut impl Lanes, p: &Propagator, base: i64) -> Census {
        let mut census = Census::zeroed();
        for index in lanes.share(p.start, p.len) {
            let item = self.view(index);
            let (min, max) = self.bounds(item);
            let end = if (base..base + 32).contains(&max) { 1 << (max - base) } else { 0 };
            census = census.merge(match min == max {
                true => Census { taken: end, ..Census::zeroed() },
                false => Census {
                    wanted: self.window_within(item, (min, max), base),
                    ones: end,
                    ..Census::zeroed()
                },
            });
        }
        lanes.reduce(census, Census::merge)
    }

    /// Lifts each open item past the `full` values below its end.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn lift(&mut self, lanes: &impl Lanes, p: &Propagator, base: i64, full: u32) {
        for index in lanes.share(p.start, p.len) {
            let item = self.view(index);
            let (min, max) = self.bounds(item);
            let below = full & low_bits((max - base).clamp(0, 32) as u32);
            let least = base + 32 - i64::from(below.leading_zeros());
            if min < max && below != 0 && least > min {
                self.has_gained = true;
                self.at_least(item, least);
            }
        }
    }
}
