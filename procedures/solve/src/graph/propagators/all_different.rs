//! All different, by a census of each window of values.
//!
//! - A value that is taken leaves the other domains.
//! - If there are no more values than items, a value that only one item can take is that item's.
//!
//! Other lanes may narrow a domain meanwhile. That leaves too many values counted, which weakens these
//! rules and keeps them true.

use bytemuck::{Pod, Zeroable};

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
}

impl Census {
    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        Self {
            taken: self.taken | other.taken,
            clashing: self.clashing | other.clashing | (self.taken & other.taken),
            wanted: self.wanted | other.wanted,
            contested: self.contested | other.contested | (self.wanted & other.wanted),
        }
    }
}

impl<C: Cells> Space<'_, C> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn all_different(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        match self.windows_of_list(lanes, p) {
            Some(span) => self.differ_by_windows(lanes, p, span),
            None => self.differ_by_pairs(lanes, p),
        }
    }

    /// The span of the list's values, unless that has more windows than the list has items.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn windows_of_list(&self, lanes: &mut impl Lanes, p: &Propagator) -> Option<Bounds> {
        let mut span: Bounds = (p.a.offset.into(), p.b.offset.into());
        if span.1 - span.0 < 32 {
            return Some(span);
        }
        span = EMPTY;
        for index in lanes.share(p.start, p.len) {
            span = hull(span, self.bounds(self.view(index)));
        }
        Some(lanes.hull(span)).filter(|span| span.1 - span.0 < 32 * i64::from(p.len))
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn differ_by_windows(
        &mut self,
        lanes: &mut impl Lanes,
        p: &Propagator,
        (mut base, last): Bounds,
    ) -> bool {
        let (mut values, mut is_open) = (0, false);
        // A window with values that one item alone can take. Fixing those wakes this again for the rest.
        let (mut lone_base, mut lone) = (0, 0);
        while base <= last {
            let mut census = Census::zeroed();
            for index in lanes.share(p.start, p.len) {
                let item = self.view(index);
                let (min, max) = self.bounds(item);
                let own = self.window_within(item, (min, max), base);
                let (taken, wanted) = if min == max { (own, 0) } else { (0, own) };
                census = census.merge(Census { taken, wanted, ..Census::zeroed() });
            }
            let Census { taken, clashing, wanted, contested } = lanes.reduce(census, Census::merge);
            if wanted & taken != 0 {
                self.remove_taken(lanes, p, base, taken);
            }
            self.failed |= clashing != 0;
            is_open |= wanted != 0;
            values += (wanted | taken).count_ones();
            if wanted & !contested & !taken != 0 {
                (lone_base, lone) = (base, wanted & !contested & !taken);
            }
            base += 32;
        }
        self.failed |= values < p.len;
        self.has_gained |= values < p.len || (values == p.len && lone != 0);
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

    /// Removes values from the open items. One that has been fixed meanwhile wakes this again.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn remove_taken(&mut self, lanes: &impl Lanes, p: &Propagator, base: i64, taken: u32) {
        for index in lanes.share(p.start, p.len) {
            let item = self.view(index);
            let (min, max) = self.bounds(item);
            if min == max {
                continue;
            }
            let mut doomed = self.window_within(item, (min, max), base) & taken;
            if self.has_holes(item) {
                self.strike(item, base, doomed);
                continue;
            }
            while doomed != 0 {
                self.remove(item, base + i64::from(doomed.trailing_zeros()));
                doomed &= doomed - 1;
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
