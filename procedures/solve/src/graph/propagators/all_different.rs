//! All different, by a census of each window of values.
//!
//! - A value that is taken leaves the other domains.
//! - If as many items end at or below a value as there are values up to it, the others start above it.
//! - If there are no more values than items, a value that only one item can take is that item's.
//!
//! Other lanes may narrow a domain meanwhile. That leaves too many values counted and too few ends,
//! which weakens these rules and keeps them true.

use bytemuck::{Pod, Zeroable};

use super::super::holes::low_bits;
use super::super::lanes::Teamwork;
use super::super::space::{Bounds, EMPTY, hull};
use super::super::{Cells, Lanes, Propagator, Space};

/// What some items make of a window, with a bit for each of its values.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Census {
    /// By a fixed item, and by two.
    taken: u32,
    clashing: u32,
    /// By an open item, and by two.
    wanted: u32,
    contested: u32,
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
            clashing: self.clashing | other.clashing | (self.taken & other.taken),
            wanted: self.wanted | other.wanted,
            contested: self.contested | other.contested | (self.wanted & other.wanted),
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

impl<C: Cells> Space<'_, C> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn all_different(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        let mut span: Bounds = (p.a.offset.into(), p.b.offset.into());
        if span.1 - span.0 >= 32 {
            span = EMPTY;
            for index in lanes.share(p.start, p.len) {
                span = hull(span, self.bounds(self.view(index)));
            }
            span = lanes.hull(span);
        }
        // One pass over the list for each window or for each item, whichever makes fewer.
        if (span.1 - span.0) / 32 < p.len.into() {
            self.differ_by_windows(lanes, p, span)
        } else {
            self.differ_by_pairs(lanes, p)
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn census(&self, lanes: &mut impl Lanes, p: &Propagator, base: i64) -> Census {
        let mut census = Census::zeroed();
        for index in lanes.share(p.start, p.len) {
            let item = self.view(index);
            let (min, max) = self.bounds(item);
            let end = if (base..base + 32).contains(&max) { 1 << (max - base) } else { 0 };
            census = census.merge(match min == max {
                true => Census { taken: end, ..Census::zeroed() },
                false => Census { wanted: self.window(item, base), ones: end, ..Census::zeroed() },
            });
        }
        lanes.reduce(census, Census::merge)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn differ_by_windows(
        &mut self,
        lanes: &mut impl Lanes,
        p: &Propagator,
        (mut base, last): Bounds,
    ) -> bool {
        let (mut values, mut slack, mut is_open) = (0, 0, false);
        // A window with values that one item alone can take. Fixing those wakes this again for the rest.
        let (mut lone_base, mut lone) = (0, 0);
        while base <= last {
            let census = self.census(lanes, p, base);
            let ends = census.ones | census.twos | census.fours;
            let mut full = 0;
            for bit in lanes.share(0, 32).filter(|bit| ends >> bit & 1 == 1) {
                let left = slack + census.slack(low_bits(bit + 1));
                self.failed |= left < 0;
                full |= u32::from(left == 0) << bit;
            }
            // No item ends above the last end.
            if base + 32 > last {
                full &= u32::MAX.checked_shr(ends.leading_zeros() + 1).unwrap_or(0);
            }
            let full = lanes.union(full);
            if (census.wanted & census.taken) | full != 0 {
                self.make_room(lanes, p, base, census.taken, full);
            }
            self.failed |= census.clashing != 0;
            is_open |= census.wanted != 0;
            slack += census.slack(u32::MAX);
            values += (census.wanted | census.taken).count_ones();
            if census.wanted & !census.contested & !census.taken != 0 {
                (lone_base, lone) = (base, census.wanted & !census.contested & !census.taken);
            }
            base += 32;
        }
        self.failed |= values < p.len;
        if values == p.len && lone != 0 {
            for index in lanes.share(p.start, p.len) {
                let item = self.view(index);
                let own = self.window(item, lone_base) & lone;
                if own != 0 {
                    self.assign(item, lone_base + i64::from(own.trailing_zeros()));
                }
            }
        }
        !is_open
    }

    /// Removes the `taken` values from the open items, and lifts each past the `full` ones below its end.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn make_room(&mut self, lanes: &impl Lanes, p: &Propagator, base: i64, taken: u32, full: u32) {
        for index in lanes.share(p.start, p.len) {
            let item = self.view(index);
            let (min, max) = self.bounds(item);
            if min < max {
                let below = full & low_bits((max - base).clamp(0, 32) as u32);
                if below != 0 {
                    self.at_least(item, base + 32 - i64::from(below.leading_zeros()));
                }
                self.remove_all(item, base, taken);
            }
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn differ_by_pairs(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        let mut is_open = false;
        for taker in p.start..p.start + p.len {
            let (min, max) = self.bounds(self.view(taker));
            is_open |= min != max;
            if min == max {
                for index in lanes.share(p.start, p.len).filter(|&index| index != taker) {
                    self.remove(self.view(index), min);
                }
            }
        }
        !lanes.any(is_open)
    }
}
