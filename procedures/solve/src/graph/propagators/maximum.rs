//! The largest item of a list, on bounds.

use crate::graph::cells::Cells;
use crate::graph::interval::EMPTY;
use crate::graph::lanes::Lanes;
use crate::graph::program::Propagator;
use crate::graph::space::Space;

/// Also the minimum, on negated views, and the absolute value, as the larger of `x` and `-x`.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let (least, most) = space.bounds(p.c);
    let (mut floor, mut ceiling) = (EMPTY.1, EMPTY.1);
    let (mut candidates, mut candidate) = (0, None);
    for index in lanes.strided(p.start, p.len) {
        let item = space.view(index);
        let (min, max) = space.bounds(item);
        (floor, ceiling) = (floor.max(min), ceiling.max(max));
        if max >= least {
            (candidates, candidate) = (candidates + 1, Some(item));
        }
    }
    let (negated_floor, ceiling) = lanes.hull((-floor, ceiling));
    let candidates = lanes.sum(candidates);
    space.confine(p.c, (-negated_floor, ceiling));
    if ceiling > most {
        for index in lanes.strided(p.start, p.len) {
            space.at_most(space.view(index), most);
        }
    }
    if let (1, Some(item)) = (candidates, candidate) {
        space.at_least(item, least);
    }
    -negated_floor == ceiling
}
