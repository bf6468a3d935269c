//! All different: a value that is taken leaves the other domains, and there must be enough values.

use super::super::lanes::Teamwork;
use super::super::space::{EMPTY, hull};
use super::super::{Cells, Lanes, Propagator, Space};

impl<C: Cells> Space<'_, C> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn all_different(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        let (mut span, mut open) = (EMPTY, false);
        for index in lanes.share(p.start, p.len) {
            let (min, max) = self.bounds(self.view(index));
            span = hull(span, (min, max));
            open |= min != max;
        }
        let (span, open) = (lanes.hull(span), lanes.any(open));
        // One pass over the list for each window or for each item, whichever makes fewer.
        if (span.1 - span.0) / 32 < p.len.into() {
            self.differ_by_windows(lanes, p, span);
        } else {
            self.differ_by_pairs(lanes, p);
        }
        !open
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn differ_by_windows(&mut self, lanes: &mut impl Lanes, p: &Propagator, (mut base, last): (i64, i64)) {
        let mut available = 0;
        while base <= last {
            let (mut possible, mut taken, mut takers) = (0, 0, 0);
            for index in lanes.share(p.start, p.len) {
                let item = self.view(index);
                let (min, max) = self.bounds(item);
                if min != max {
                    possible |= self.window(item, base);
                } else if (base..base + 32).contains(&min) {
                    taken |= 1 << (min - base);
                    takers += 1;
                }
            }
            let (possible, taken) = (lanes.union(possible), lanes.union(taken));
            self.failed |= lanes.sum(takers) > taken.count_ones().into();
            available += (possible | taken).count_ones();
            if possible & taken != 0 {
                for index in lanes.share(p.start, p.len) {
                    let item = self.view(index);
                    if self.min(item) < self.max(item) {
                        self.remove_all(item, base, taken);
                    }
                }
            }
            base += 32;
        }
        self.failed |= available < p.len;
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn differ_by_pairs(&mut self, lanes: &impl Lanes, p: &Propagator) {
        for taker in p.start..p.start + p.len {
            let (min, max) = self.bounds(self.view(taker));
            if min == max {
                for index in lanes.share(p.start, p.len).filter(|&index| index != taker) {
                    self.remove(self.view(index), min);
                }
            }
        }
    }
}
