//! The propagators. Each narrows domains, and says whether its constraint is now entailed.
//!
//! Those that take [`Lanes`] run on one lane or on a group alike. To keep a group together, whatever
//! steers a collective call is the result of an earlier one, or is read before the first write.
//!
//! None has to reach its own fixpoint, but each must fail on a full assignment that breaks its
//! constraint, unless it is optional.

mod all_different;
mod arithmetic;
mod boolean;
mod cumulative;
mod hall;
mod linear;
mod power;
mod relation;
mod selection;
mod table;

use super::{Cells, Kind, Lanes, Propagator, Solo, Space};

impl<C: Cells> Space<'_, C> {
    /// Runs a narrow propagator on this lane.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn enforce_alone(&mut self, p: &Propagator) -> bool {
        match p.kind {
            Kind::PAIR_AT_MOST => self.pair_at_most(p),
            Kind::PAIR_EQUAL => self.pair_equal(p),
            Kind::MEMBER => self.member(p),
            Kind::TIMES => self.times(p),
            Kind::DIVIDE => self.divide(p),
            Kind::REMAINDER => self.remainder(p),
            Kind::POWER => self.power(p),
            _ => self.enforce_list(&mut Solo, p),
        }
    }

    /// Runs a wide propagator on the group.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn enforce_together(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        if p.kind == Kind::CUMULATIVE { self.cumulative(lanes, p) } else { self.enforce_list(lanes, p) }
    }

    /// The kinds that are narrow or wide by the length of their list.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn enforce_list(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        match p.kind {
            Kind::SUM_AT_MOST | Kind::SUM_EQUAL => self.linear(lanes, p),
            Kind::CLAUSE => self.clause(lanes, p),
            Kind::PARITY => self.parity(lanes, p),
            Kind::MAXIMUM => self.maximum(lanes, p),
            Kind::ELEMENT => self.element(lanes, p),
            Kind::ALL_DIFFERENT => self.all_different(lanes, p),
            Kind::HALL => self.hall(lanes, p),
            Kind::TABLE => self.table(lanes, p),
            _ => unreachable!(),
        }
    }

    /// Tells the flag that the relation is decided, which leaves nothing more to do.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn conclude(&mut self, p: &Propagator, holds: bool) -> bool {
        if p.link.binds(!holds) {
            self.assign(p.c, holds.into());
        }
        true
    }
}
