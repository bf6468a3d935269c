//! The loads of bins. The list has each item's bin, and then each bin's load. An item may be in none of them.
//!
//! A load lies between the weight that is *packed*, of the items that are fixed to the bin, and the weight that
//! is *possible*. An item leaves a bin that it would overfill, and goes to one that cannot do without it.

use crate::graph::cells::Cells;
use crate::graph::lanes::Lanes;
use crate::graph::program::Propagator;
use crate::graph::space::{Space, Values};

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let (cells, workspace, numbers) = (space.cells(), space.program().layout.workspace, p.constant as u32);
    let (items, first) = (space.number(numbers) as u32, space.number(numbers + 1));
    let bins = p.len - items;
    let range = (first, first + i64::from(bins) - 1);
    // Each bin has two cells: first for what is packed and possible, and then for the room and the surplus.
    let cell_of = |bin: i64| workspace + 2 * (bin - first) as u32;

    lanes.strided(workspace, 2 * bins).for_each(|cell| cells.set(cell, 0));
    lanes.sync();
    for item in lanes.strided(0, items) {
        let (view, weight) = (space.view_at(p.start + item), space.number(numbers + 2 + item) as u32);
        let (is_fixed, mut values) = (space.min(view) == space.max(view), Values::new(space, view, range));
        while let Some(bin) = values.next(space) {
            cells.add(cell_of(bin) + 1, weight);
            if is_fixed {
                cells.add(cell_of(bin), weight);
            }
        }
    }
    lanes.sync();

    let mut least_slack = i32::MAX;
    for bin in lanes.strided(0, bins) {
        let (load, cell) = (space.view_at(p.start + items + bin), workspace + 2 * bin);
        let (packed, possible) = (i64::from(cells.get(cell)), i64::from(cells.get(cell + 1)));
        space.confine(load, (packed, possible));
        let room = (space.max(load) - packed).max(0) as i32;
        let surplus = (possible - space.min(load).max(0)).max(0) as i32;
        cells.set(cell, room);
        cells.set(cell + 1, surplus);
        if packed < possible {
            least_slack = least_slack.min(room).min(surplus);
        }
    }
    let least_slack = lanes.reduce(least_slack, i32::min);

    for item in lanes.strided(0, items) {
        let (view, weight) = (space.view_at(p.start + item), space.number(numbers + 2 + item) as i32);
        if weight <= least_slack || space.min(view) == space.max(view) {
            continue;
        }
        let mut values = Values::new(space, view, range);
        while let Some(bin) = values.next(space) {
            if weight > cells.get(cell_of(bin)) {
                space.remove(view, bin);
            }
            if weight > cells.get(cell_of(bin) + 1) {
                space.assign(view, bin);
            }
        }
    }
    false
}
