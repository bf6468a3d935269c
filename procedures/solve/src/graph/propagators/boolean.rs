//! Clauses and parity.

use super::super::lanes::Teamwork;
use super::super::{Cells, Lanes, Propagator, Space};

/// Counts of true and of open Booleans share one sum: the true ones count from this bit up.
const TRUE_SHIFT: u32 = 32;

impl<C: Cells> Space<'_, C> {
    /// How many of the list are true and how many are open; and an open one, if this lane saw any.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn tally(&self, lanes: &mut impl Lanes, p: &Propagator) -> (u32, u32, Option<u32>) {
        let (mut counts, mut last_open) = (0, None);
        for index in lanes.share(p.start, p.len) {
            match self.truth(self.view(index)) {
                Some(value) => counts += i64::from(value) << TRUE_SHIFT,
                None => (counts, last_open) = (counts + 1, Some(index)),
            }
        }
        let counts = lanes.sum(counts);
        ((counts >> TRUE_SHIFT) as u32, counts as u32, last_open)
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn clause(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        let flag = self.truth(p.c);
        let (true_ones, open, last_open) = self.tally(lanes, p);
        if true_ones > 0 || open == 0 {
            return self.conclude(p, true_ones > 0);
        }
        match flag {
            Some(flag) if !p.link.binds(flag) => {}
            Some(false) => {
                for index in lanes.share(p.start, p.len) {
                    self.at_most(self.view(index), 0);
                }
            }
            Some(true) if open == 1 => {
                if let Some(index) = last_open {
                    self.at_least(self.view(index), 1);
                }
            }
            _ => return false,
        }
        true
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn parity(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        let (true_ones, open, last_open) = self.tally(lanes, p);
        let even = true_ones.is_multiple_of(2);
        match (open, last_open) {
            (0, _) => self.failed |= even,
            (1, Some(index)) => self.assign(self.view(index), even.into()),
            _ => {}
        }
        open <= 1
    }
}
