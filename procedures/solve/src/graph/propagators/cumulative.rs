//! Cumulative, by time-tabling.
//!
//! A task surely runs from its latest start to its earliest end: that is its *compulsory part*. These parts
//! add up to a profile of steps, and each task is then pushed off the steps on which it does not fit.

use crate::graph::cells::Cells;
use crate::graph::lanes::Lanes;
use crate::graph::program::Propagator;
use crate::graph::space::Space;

/// The workspace of one run. Lanes work from this copy, so that they all see the same parts.
#[derive(Clone, Copy)]
struct Profile<C> {
    cells: C,
    start: u32,
    tasks: u32,
}

impl<C: Cells> Profile<C> {
    /// The start, the end and the height of a task's compulsory part; the height is 0 if it has none.
    fn part(self, task: u32) -> [i64; 3] {
        let field = |field: u32| i64::from(self.cells.get(self.start + field * self.tasks + task));
        [field(0), field(1), field(2)]
    }

    fn set_part(self, task: u32, part: [i64; 3]) {
        for (field, value) in (0..).zip(part) {
            self.cells.set(self.start + field * self.tasks + task, value as i32);
        }
    }

    /// When a step begins, and its height. It lasts until the next one begins.
    fn step(self, rank: u32) -> (i64, i64) {
        let cell = self.start + 3 * self.tasks + 2 * rank;
        (self.cells.get(cell).into(), self.cells.get(cell + 1).into())
    }

    /// Stores the step that begins at an end of a part, in order of time, and returns its height. Task `t` has
    /// the edges `2t` and `2t + 1`.
    fn add_step(self, edge: u32) -> i64 {
        let [from, to, height] = self.part(edge / 2);
        if height == 0 {
            return 0;
        }
        let time = if edge.is_multiple_of(2) { from } else { to };
        let (mut rank, mut load) = (0, 0);
        for task in 0..self.tasks {
            let [from, to, height] = self.part(task);
            if height > 0 {
                rank += u32::from((from, 2 * task) < (time, edge));
                rank += u32::from((to, 2 * task + 1) < (time, edge));
                load += if from <= time && time < to { height } else { 0 };
            }
        }
        let cell = self.start + 3 * self.tasks + 2 * rank;
        self.cells.set(cell, time as i32);
        self.cells.set(cell + 1, load.min(i32::MAX.into()) as i32);
        load
    }
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
pub(super) fn propagate(space: &mut Space<'_, impl Cells>, lanes: &mut impl Lanes, p: &Propagator) -> bool {
    let profile = Profile { cells: space.cells(), start: space.program().layout.workspace, tasks: p.len / 3 };
    let mut steps = 0;
    for task in lanes.strided(0, profile.tasks) {
        let field = |field: u32| space.view(p.start + 3 * task + field);
        let (from, to) = (space.max(field(0)), space.min(field(0)) + space.min(field(1)));
        let height = if from < to { space.min(field(2)) } else { 0 };
        profile.set_part(task, [from, to, height]);
        steps += if height > 0 { 2 } else { 0 };
    }
    let steps = lanes.sum(steps) as u32;
    let peak = lanes.strided(0, 2 * profile.tasks).fold(0, |peak, edge| profile.add_step(edge).max(peak));
    let peak = lanes.reduce(peak, i64::max);
    space.at_least(p.c, peak);
    if !space.has_failed() {
        for task in lanes.strided(0, profile.tasks) {
            fit_task(space, p, profile, steps, task);
        }
    }
    false
}

/// Narrows the start, the duration and the demand of one task, against the profile of the others.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn fit_task(
    space: &mut Space<'_, impl Cells>,
    p: &Propagator,
    profile: Profile<impl Cells>,
    steps: u32,
    task: u32,
) {
    let field = |field: u32| space.view(p.start + 3 * task + field);
    let (start, duration, demand) = (field(0), field(1), field(2));
    let (length, need, capacity) = (space.min(duration), space.min(demand), space.max(p.c));
    let (mut earliest, mut latest) = space.bounds(start);
    if need > capacity {
        space.at_most(duration, 0);
    }
    if length == 0 || (earliest == latest && length == space.max(duration) && need == space.max(demand)) {
        return;
    }
    space.at_most(demand, capacity);
    let [part_from, part_to, part_height] = profile.part(task);
    // A step's span, and the room that the other tasks leave on it.
    let room = |rank: u32| {
        let ((from, load), (to, _)) = (profile.step(rank - 1), profile.step(rank));
        let own = if part_from <= from && from < part_to { part_height } else { 0 };
        (from, to, capacity - load + own)
    };
    for (from, to, room) in (1..steps).map(room).filter(|(from, to, _)| from < to) {
        if room < need && earliest < to && from < earliest + length {
            earliest = to;
        }
        if room < need && latest <= from {
            space.at_most(duration, from - earliest.min(latest));
        }
        if part_from <= from && to <= part_to {
            space.at_most(demand, room);
        }
    }
    for (from, to, room) in (1..steps).rev().map(room) {
        if from < to && room < need && latest < to && from < latest + length {
            latest = from - length;
        }
    }
    space.confine(start, (earliest, latest));
}
