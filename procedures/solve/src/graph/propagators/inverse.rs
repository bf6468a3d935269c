//! Two permutations that undo each other. The list has one and then the other, with values that count from 0.

use crate::graph::cells::Cells;
use crate::graph::lanes::Lanes;
use crate::graph::program::Propagator;
use crate::graph::space::{Space, Values};

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let len = p.len / 2;
    for at in lanes.strided(0, p.len) {
        let (position, others) = if at < len { (at, p.start + len) } else { (at - len, p.start) };
        let view = space.view(p.start + at);
        let (min, max) = space.bounds(view);
        if min == max {
            space.assign(space.view_at(others + min as u32), position.into());
            continue;
        }
        let mut values = Values::new(space, view, (min, max));
        while let Some(value) = values.next(space) {
            if !space.contains(space.view_at(others + value as u32), position.into()) {
                space.remove(view, value);
            }
        }
    }
    false
}
