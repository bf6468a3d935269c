//! Cumulative, by time-tabling.
//!
//! A task surely runs from its latest start to its earliest end. These *cores* add up to a profile of
//! steps, and each task is then pushed off the steps on which it does not fit.

use super::super::lanes::Teamwork;
use super::super::{Cells, Lanes, Propagator, Space};

/// The workspace of one run. Lanes work from this copy, so that they all see the same cores.
#[derive(Clone, Copy)]
struct Profile<C> {
    cells: C,
    start: u32,
    tasks: u32,
}

impl<C: Cells> Profile<C> {
    /// The start, the end and the height of a task's core; the height is 0 if it has none.
    fn core(self, task: u32) -> [i64; 3] {
        let field = |field: u32| i64::from(self.cells.get(self.start + field * self.tasks + task));
        [field(0), field(1), field(2)]
    }

    fn set_core(self, task: u32, core: [i64; 3]) {
        for (field, value) in (0..).zip(core) {
            self.cells.set(self.start + field * self.tasks + task, value as i32);
        }
    }

    /// When a step begins, and its height. It lasts until the next one begins.
    fn step(self, rank: u32) -> (i64, i64) {
        let cell = self.start + 3 * self.tasks + 2 * rank;
        (self.cells.get(cell).into(), self.cells.get(cell + 1).into())
    }

    /// Files the step at one end of a core under its rank in time, and returns its height.
    fn add_step(self, edge: u32) -> i64 {
        let [from, to, height] = self.core(edge / 2);
        if height == 0 {
            return 0;
        }
        let time = if edge.is_multiple_of(2) { from } else { to };
        let (mut rank, mut load) = (0, 0);
        for task in 0..self.tasks {
            let [from, to, height] = self.core(task);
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

impl<C: Cells> Space<'_, C> {
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn cumulative(&mut self, lanes: &mut impl Lanes, p: &Propagator) -> bool {
        let profile = Profile { cells: self.cells, start: self.program.layout.workspace, tasks: p.len / 3 };
        let mut steps = 0;
        for task in lanes.share(0, profile.tasks) {
            let part = |part: u32| self.view(p.start + 3 * task + part);
            let (from, to) = (self.max(part(0)), self.min(part(0)) + self.min(part(1)));
            let height = if from < to { self.min(part(2)) } else { 0 };
            profile.set_core(task, [from, to, height]);
            steps += if height > 0 { 2 } else { 0 };
        }
        let steps = lanes.sum(steps) as u32;
        let peak = lanes.share(0, 2 * profile.tasks).fold(0, |peak, edge| profile.add_step(edge).max(peak));
        let peak = lanes.reduce(peak, i64::max);
        self.at_least(p.c, peak);
        if !self.failed {
            for task in lanes.share(0, profile.tasks) {
                self.fit_task(p, profile, steps, task);
            }
        }
        false
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn fit_task(&mut self, p: &Propagator, profile: Profile<C>, steps: u32, task: u32) {
        let part = |part: u32| self.view(p.start + 3 * task + part);
        let (start, duration, demand) = (part(0), part(1), part(2));
        let (length, need, capacity) = (self.min(duration), self.min(demand), self.max(p.c));
        let (mut earliest, mut latest) = self.bounds(start);
        if need > capacity {
            self.at_most(duration, 0);
        }
        if length == 0 || (earliest == latest && length == self.max(duration) && need == self.max(demand)) {
            return;
        }
        self.at_most(demand, capacity);
        let [core_from, core_to, core_height] = profile.core(task);
        // A step's span, and the room that the other tasks leave on it.
        let room = |rank: u32| {
            let ((from, load), (to, _)) = (profile.step(rank - 1), profile.step(rank));
            let own = if core_from <= from && from < core_to { core_height } else { 0 };
            (from, to, capacity - load + own)
        };
        for (from, to, room) in (1..steps).map(room).filter(|(from, to, _)| from < to) {
            if room < need && earliest < to && from < earliest + length {
                earliest = to;
            }
            if room < need && latest <= from {
                self.at_most(duration, from - earliest.min(latest));
            }
            if core_from <= from && to <= core_to {
                self.at_most(demand, room);
            }
        }
        for (from, to, room) in (1..steps).rev().map(room) {
            if from < to && room < need && latest < to && from < latest + length {
                latest = from - length;
            }
        }
        self.confine(start, (earliest, latest));
    }
}
