//! Linear sums. The compiler refuses any that could pass 62 bits.

use super::super::lanes::Teamwork;
use super::super::{Cells, Kind, Lanes, Propagator, Space, View};

/// More room than any term can use.
const UNLIMITED: i64 = i64::MAX;

impl<C: Cells> Space<'_, C> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn term(&self, index: u32) -> (View, i64) {
        let term = self.program.terms[index];
        (View::of(term.slot), term.coefficient.into())
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn linear(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        let (flag, equality) = (self.truth(p.c), p.kind == Kind::SUM_EQUAL);
        match flag {
            Some(flag) if !p.link.binds(flag) => return true,
            Some(false) if equality => return self.sum_differs(lanes, p),
            _ => {}
        }
        let (mut least, mut most, mut widest) = (0, 0, 0);
        for index in lanes.share(p.start, p.len) {
            let (view, coefficient) = self.term(index);
            let (min, max) = self.bounds(view);
            least += coefficient * min;
            most += coefficient * max;
            widest = widest.max(coefficient * (max - min));
        }
        let (least, most) = (lanes.sum(least), lanes.sum(most));
        if least > p.constant || (equality && most < p.constant) {
            return self.conclude(p, false);
        }
        if most <= p.constant && (!equality || least == most) {
            return self.conclude(p, true);
        }
        // How far a term may rise above its least value, and fall below its greatest.
        let (rise, fall) = match flag {
            Some(true) if equality => (p.constant - least, most - p.constant),
            Some(true) => (p.constant - least, UNLIMITED),
            Some(false) => (UNLIMITED, most - p.constant - 1),
            None => return false,
        };
        if widest > rise.min(fall) {
            for index in lanes.share(p.start, p.len) {
                let (view, coefficient) = self.term(index);
                let (min, max) = self.bounds(view);
                let width = coefficient * (max - min);
                if width > rise {
                    self.at_most(view, min + steps(rise, coefficient));
                }
                if width > fall {
                    self.at_least(view, max - steps(fall, coefficient));
                }
            }
        }
        false
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn sum_differs(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        let (mut fixed, mut open, mut last_open) = (0, 0, 0);
        for index in lanes.share(p.start, p.len) {
            let (view, coefficient) = self.term(index);
            let (min, max) = self.bounds(view);
            if min == max {
                fixed += coefficient * min;
            } else {
                (open, last_open) = (open + 1, index);
                if open > 1 {
                    break;
                }
            }
        }
        let all_open = lanes.sum(open);
        if all_open > 1 {
            return false;
        }
        let rest = p.constant - lanes.sum(fixed);
        if all_open == 0 {
            return self.conclude(p, rest == 0);
        }
        open == 1
            && match self.term(last_open) {
                (view, 1) => self.remove(view, rest),
                (view, coefficient) => rest % coefficient != 0 || self.remove(view, rest / coefficient),
            }
    }
}

/// `room / coefficient`. A GPU has no divide instruction, and most terms need none.
#[inline]
fn steps(room: i64, coefficient: i64) -> i64 {
    match coefficient {
        1 => room,
        _ if room < coefficient => 0,
        _ => room / coefficient,
    }
}
