//! Edge finding, for tasks that may not overlap. The list has a start and a duration for each, and other propagators
//! order each pair.
//!
//! Each lane takes one task's deadline, and the tasks that are due by then. If those and one more cannot all end by the
//! deadline, the extra task starts after all of them. The same is then done with time running backward.

use crate::graph::cells::Cells;
use crate::graph::lanes::Lanes;
use crate::graph::program::Propagator;
use crate::graph::space::Space;

/// The cells of a task in the workspace: its release, its deadline, its length, and its place in the list.
const FIELDS: u32 = 4;
/// Before any time.
const NEVER: i64 = i64::MIN / 2;

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let (cells, tasks) = (space.cells(), p.len / 2);
    // Lanes work from two copies, so that they all see the same times: in the list's order, and by release.
    let listed = space.program().layout.workspace;
    let sorted = listed + FIELDS * tasks;
    let read = |copy: u32, task: u32, field: u32| i64::from(cells.get(copy + FIELDS * task + field));
    for pass in 0..2 {
        let is_backward = pass == 1;
        for task in lanes.strided(0, tasks) {
            let (earliest, latest) = space.bounds(space.view_at(p.start + 2 * task));
            let length = space.min(space.view_at(p.start + 2 * task + 1));
            let (release, deadline) =
                if is_backward { (-latest - length, -earliest) } else { (earliest, latest + length) };
            for (field, value) in (0..).zip([release, deadline, length, task.into()]) {
                cells.set(listed + FIELDS * task + field, value as i32);
            }
        }
        lanes.sync();
        for task in lanes.strided(0, tasks) {
            let release = read(listed, task, 0);
            let rank = (0..tasks).filter(|&other| (read(listed, other, 0), other) < (release, task)).count();
            for field in 0..FIELDS {
                cells.set(sorted + FIELDS * rank as u32 + field, read(listed, task, field) as i32);
            }
        }
        lanes.sync();
        for deadline in lanes.strided(0, tasks).map(|task| read(sorted, task, 1)) {
            // The length of the tasks that are due, and the earliest time at which they can all have ended.
            let (mut work, mut end) = (0, NEVER);
            for task in (0..tasks).rev().filter(|&task| read(sorted, task, 1) <= deadline) {
                work += read(sorted, task, 2);
                end = end.max(read(sorted, task, 0) + work);
            }
            space.fail_if(end > deadline);
            // The same end, from the releases so far alone; `work` now counts only the tasks that are to come.
            let mut earlier_end = NEVER;
            for task in 0..tasks {
                let (release, length) = (read(sorted, task, 0), read(sorted, task, 2));
                if read(sorted, task, 1) <= deadline {
                    (earlier_end, work) = (earlier_end.max(release + work), work - length);
                } else if release < end && earlier_end.max(release + work) + length > deadline {
                    let start = space.view_at(p.start + 2 * read(sorted, task, 3) as u32);
                    let (side, least) = if is_backward { (-start, end + length) } else { (start, end) };
                    space.at_least(side, least);
                }
            }
        }
    }
    false
}
