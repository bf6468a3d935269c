//! Shaving with constructive disjunction (3BCID).
//!
//! A side is cut into slices. Those at each end are dropped for as long as propagation finds no root in them.
//! That leaves up to three parts: the first slice from each end that stayed, and all between. The box becomes the
//! hull of what propagation makes of those, which can trim every other side too.

use super::layout::Bank;
use super::propagation::{propagate, wake};
use super::space::Space;
use crate::geometry::{Tolerance, point_along};
use crate::interval::Interval;
use crate::lanes::Team;

const SLICES: u32 = 8;
/// Shaving has paid if it leaves some side with less than this share of its width.
const WORTHWHILE_SHARE: f64 = 0.8;

/// Newton steps do better on a narrow side. A reversed one is left to propagation.
#[inline]
pub(super) fn is_worth_shaving(side: Interval) -> bool {
    !Tolerance::NEAR_SINGULAR.admits(side)
}

/// Shaves one variable. Tells whether that was worthwhile, or gives `None` if the box has no root.
#[inline]
pub fn shave(space: &Space<impl Team>, variable: usize) -> Option<bool> {
    let (team, nodes, side) = (space.team(), space.network().nodes(), space.range(variable));
    if !is_worth_shaving(side) {
        return Some(false);
    }
    team.share(nodes).for_each(|node| space.set(Bank::SAVED, node, space.range(node)));
    team.sync();
    let at = |slice: u32| point_along(side, f64::from(slice) / f64::from(SLICES));
    // The slices from `first` to `last` are still to be tried, and `kept` parts are in the hull.
    let (mut first, mut last, mut kept) = (0, SLICES, 0);
    while first < last {
        let (from, to);
        (from, to, first, last) = match kept {
            0 => (first, first + 1, first + 1, last),
            1 => (last - 1, last, first, last - 1),
            _ => (first, last, last, last),
        };
        let slice = Interval::point(at(from)).hull(Interval::point(at(to)));
        for node in team.share(nodes) {
            space.set(Bank::RANGE, node, if node == variable { slice } else { space.get(Bank::SAVED, node) });
        }
        if team.lane() == 0 {
            wake(space, variable, variable);
        }
        if propagate(space, 0) {
            for node in team.share(nodes) {
                let range = space.range(node);
                space.set(
                    Bank::HULL,
                    node,
                    if kept == 0 { range } else { range.hull(space.get(Bank::HULL, node)) },
                );
            }
            kept += 1;
        }
    }
    if kept == 0 {
        return None;
    }
    let mut has_paid = false;
    for node in team.share(nodes) {
        let (before, after) = (space.get(Bank::SAVED, node), space.get(Bank::HULL, node));
        has_paid |= node < space.variables() && after.radius() < WORTHWHILE_SHARE * before.radius();
        space.set(Bank::RANGE, node, after);
    }
    team.sync();
    Some(team.any(has_paid))
}
