//! Violation-driven local search for a first solution, over the [rows](crate::graph::violation).
//!
//! The violated rows wait in a queue. In each step the lanes take a few, and try moves that would help them. A row's
//! best move is made if it lowers the weighted sum of all violations; otherwise the row's weight grows, until one
//! does. Old increases fade, at a rate that each search draws for itself.
//!
//! A device has a fixed number of searches. A task locks one for a turn, and the next task goes on from there, so a
//! search runs most of the time, and outlives any subtree. It proves nothing and sends no solution: its assignment
//! guides a run, which propagates every constraint, and repairs what the rows leave out.

mod moves;

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use swingletree::{Cells, Task};

use self::moves::{Domain, Move};
use super::clock::Clock;
use super::pool::{NO_VALUE, Pool};
use crate::graph::lanes::Lanes;
use crate::graph::random::Random;
use crate::graph::search::env::HasEnv;
use crate::graph::search::group::TaskGroup;
use crate::graph::violation::Row;

/// One search is in use for each so many tasks, and a task tries to lock one in one of so many turns.
const TASKS_PER_SEARCH: i64 = 4;
const TURNS_PER_TRY: u32 = 3;
/// A search that has not satisfied every row guides a run after so many turns.
const TURNS_PER_RUN: u32 = 16;
const STEPS_PER_POLL: u32 = 16;
/// The moves that are tried for each row.
const CANDIDATES: u32 = 8;
/// The most rows of one step.
const MOST_TAKEN: u32 = 32;
/// All weights are scaled down by this before they overflow.
const HEAVIEST: f32 = 1e12;

/// The cells of a search's header. `LOCK` is 1 while a task has the search; its release store publishes the state to
/// the acquire load of the next. The lanes of that task add to `TAIL` atomically.
const LOCK: usize = 0;
const TAIL: usize = 1;
/// The header, the [`Progress`], and a key for each row of a step.
const FIXED_QUADS: usize = 2 + MOST_TAKEN as usize / 2;

/// The places of the queue. Its counters wrap.
#[inline(always)]
fn capacity(rows: usize) -> usize {
    rows.next_power_of_two().max(4)
}

/// The length of one search's state, in 16 bytes.
#[inline(always)]
pub fn state_quads(rows: usize, variables: usize) -> usize {
    FIXED_QUADS + rows + capacity(rows) / 2 + variables.div_ceil(4)
}

/// Every lane has a copy during a turn.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Progress {
    /// 0 if the search is to begin anew.
    turns: u32,
    head: u32,
    /// The weight of a row without a penalty, and what is added to a penalty. It grows, so that old penalties fade.
    unit: f32,
    /// Its relative growth in one pass over the queue.
    growth: f32,
}

/// A search that the task has locked. All lanes call each method together, unless it says otherwise.
pub struct LocalSearch<'a, P, T> {
    task: &'a T,
    header: Cells<'a, u32>,
    progress: Cells<'a, Progress>,
    /// Lanes raise these atomically, to find the best move for each row of a step.
    keys: Cells<'a, u64>,
    /// Lanes change the sums, the flags and the values atomically, so the sums are exact whatever moves coincide.
    rows: Cells<'a, Row>,
    queue: Cells<'a, u32>,
    is_queued: Cells<'a, u32>,
    values: Cells<'a, i32>,
    procedure: PhantomData<P>,
}

impl<'a, P: HasEnv, T: Task<P>> LocalSearch<'a, P, T> {
    /// Now and then locks a search that no other task has, if there is no solution yet, and returns its number.
    ///
    /// An `Option<Self>` would hide the reference to the task from the compiler, and so put the task in local memory.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn lock(task: &'a T, random: &mut Random) -> Option<u32> {
        let model = &task.env().portfolio.rows;
        if model.states.is_empty() || !random.one_in(TURNS_PER_TRY) {
            return None;
        }
        let (len, mut random) =
            (state_quads(model.rows.len(), model.variables.len()), Random::new(random.bits()));
        let number = TaskGroup::of(task).on_first_lane(|| {
            let tasks = task.cells(task.env().donations).load(0) as i64;
            let number = random
                .below((1 + tasks / TASKS_PER_SEARCH).min((model.states.len() / len) as i64).max(1) as u32);
            let header = Self::new(task, number).header;
            let is_locked = Pool::of(task, false).is_empty()
                && header.compare_exchange(LOCK, 0, 1).is_ok()
                && header.load_acquire(LOCK) == 1;
            if is_locked { number } else { u32::MAX }
        });
        (number != u32::MAX).then_some(number)
    }

    #[inline(always)]
    pub fn new(task: &'a T, number: u32) -> Self {
        let model = &task.env().portfolio.rows;
        let (rows, variables) = (model.rows.len(), model.variables.len());
        let (state, mut end) = (task.cells(model.states), number as usize * state_quads(rows, variables));
        let mut part = |quads: usize| {
            end += quads;
            state.slice(end - quads..end)
        };
        Self {
            task,
            header: part(1).cast(),
            progress: part(1).cast(),
            keys: part(FIXED_QUADS - 2).cast(),
            rows: part(rows).cast(),
            queue: part(capacity(rows) / 4).cast(),
            is_queued: part(capacity(rows) / 4).cast(),
            values: part(variables.div_ceil(4)).cast(),
            procedure: PhantomData,
        }
    }

    /// Searches until the clock has no credit, and unlocks the search. If a run should follow its assignment, it
    /// writes that to `guide`, and says so. `has_guide` says that a new search may begin from the values there.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn take_turn(
        self,
        clock: &mut Clock,
        guide: Cells<'_, i32>,
        has_guide: bool,
        mut random: Random,
    ) -> bool {
        let (task, mut group) = (self.task, TaskGroup::of(self.task));
        let mut progress = self.progress.get(0);
        if progress.turns == 0 {
            progress = self.begin(guide, has_guide, random);
        }
        if progress.turns.is_multiple_of(TURNS_PER_RUN) {
            progress.growth = 1.0 / (16 << random.below(6)) as f32;
        }
        let (mut random, mut steps) = (Random::new(random.bits()).fork(group.lane()), 0u32);
        let is_satisfied = loop {
            if !self.step(&mut progress, &mut random) {
                break true;
            }
            steps = steps.wrapping_add(1);
            if steps.is_multiple_of(STEPS_PER_POLL) {
                clock.tick(task, true);
                if !clock.has_credit() || task.pause_wanted() {
                    break false;
                }
            }
        };
        progress.turns = if is_satisfied { 0 } else { progress.turns.wrapping_add(1) };
        let guides_run = progress.turns.is_multiple_of(TURNS_PER_RUN);
        if guides_run {
            self.write_assignment(guide);
        }
        group.sync();
        if group.lane() == 0 {
            self.progress.set(0, progress);
            self.header.store_release(LOCK, 0);
        }
        guides_run
    }

    /// Gives the variables their least values, random ones, or those of the guide.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn begin(&self, guide: Cells<'_, i32>, has_guide: bool, mut random: Random) -> Progress {
        let (task, mut group, model) = (self.task, TaskGroup::of(self.task), &self.task.env().portfolio.rows);
        let (is_random, follows_guide) = (random.one_in(3), has_guide && random.one_in(2));
        let guided = if follows_guide { task.env().layout.variables as usize } else { 0 };
        group.fill(self.values, model.variables.len() as u32, |variable| {
            let domain = Domain::of(task, variable as u32);
            match if variable < guided { guide.get(variable) } else { NO_VALUE } {
                NO_VALUE if is_random => domain.random(&mut random.fork(variable as u32)),
                NO_VALUE => domain.nth(0),
                value => value,
            }
        });
        group.fill(self.rows, self.rows.len() as u32, |row| task.read(model.rows)[row]);
        group.fill(self.is_queued, self.rows.len() as u32, |_| 0);
        group.fill(self.header.slice(TAIL..TAIL + 1), 1, |_| 0);
        for at in group.strided(0, model.terms.len() as u32) {
            let term = task.read(model.terms)[at as usize];
            self.add(term.row, term.at(self.values.get(term.variable as usize)));
        }
        group.sync();
        group
            .strided(0, self.rows.len() as u32)
            .for_each(|row| self.queue_if_violated(row, self.rows.get(row as usize)));
        Progress { turns: 0, head: 0, unit: 1.0, growth: 0.0 }
    }

    /// Works on the first rows of the queue. False if it is empty.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn step(&self, progress: &mut Progress, random: &mut Random) -> bool {
        let (task, mut group) = (self.task, TaskGroup::of(self.task));
        group.sync();
        let waiting = self.header.load(TAIL).wrapping_sub(progress.head);
        if waiting == 0 {
            return false;
        }
        let taken = waiting.min(group.size().div_ceil(4)).min(MOST_TAKEN);
        let slot = (group.lane() % taken) as usize;
        let index = self.queue.get((progress.head as usize + slot) & (self.queue.len() - 1));
        let (row, unit) = (self.rows.get(index as usize), progress.unit);
        let (mut best, mut best_gain) = (None, 0.0);
        for _ in 0..if row.violation(0) > 0.0 { (CANDIDATES * taken).div_ceil(group.size()) } else { 0 } {
            let Some(candidate) = Move::for_row(task, (index, row), self.values, random) else { continue };
            // The noise breaks ties, and lets half of the sideways moves through.
            let mut gain = unit * (random.fraction() - 0.5) / 64.0;
            candidate.for_each_change(task, self.values.get(candidate.variable as usize), |index, change| {
                let row = self.rows.get(index as usize);
                gain += (unit + row.penalty) * (row.violation(0) - row.violation(change));
            });
            if gain > best_gain {
                (best, best_gain) = (Some(candidate), gain);
            }
        }
        // Floats that are not negative are ordered as their bits are.
        let key = u64::from(f32::to_bits(best_gain)) << 32 | u64::from(group.lane());
        self.keys.fetch_max(slot, key);
        self.is_queued.set(index as usize, 0);
        group.sync();
        let has_won = self.keys.load(slot) == key;
        group.sync();
        if has_won {
            self.keys.set(slot, 0);
            match best {
                Some(best) => self.make(best),
                None if row.violation(0) > 0.0 => {
                    self.penalties().set(4 * index as usize + 2, row.penalty + unit)
                }
                None => {}
            }
            self.queue_if_violated(index, self.add(index, 0));
        }
        progress.head = progress.head.wrapping_add(taken);
        progress.unit *= 1.0 + progress.growth * taken as f32 / waiting as f32;
        if progress.unit > HEAVIEST {
            group.sync();
            for cell in group.strided(0, self.rows.len() as u32).map(|row| 4 * row as usize + 2) {
                self.penalties().set(cell, self.penalties().get(cell) / HEAVIEST);
            }
            progress.unit /= HEAVIEST;
        }
        true
    }

    /// The rows as floats, of which the third of each is its penalty.
    #[inline(always)]
    fn penalties(&self) -> Cells<'a, f32> {
        self.rows.cast()
    }

    /// Any lane may call this and the next two.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn make(&self, chosen: Move) {
        let old = self.values.swap(chosen.variable as usize, chosen.value);
        chosen.for_each_change(self.task, old, |index, change| {
            self.queue_if_violated(index, self.add(index, change))
        });
    }

    /// Adds to a row's sum, and returns the row as that leaves it.
    #[inline(always)]
    fn add(&self, index: u32, change: i64) -> Row {
        let sum = self.rows.cast::<i64>().fetch_add(2 * index as usize, change).wrapping_add(change);
        Row { sum, ..self.task.read(self.task.env().portfolio.rows.rows)[index as usize] }
    }

    #[inline(always)]
    fn queue_if_violated(&self, index: u32, row: Row) {
        if row.violation(0) > 0.0 && self.is_queued.swap(index as usize, 1) == 0 {
            self.queue.set(self.header.fetch_add(TAIL, 1) as usize & (self.queue.len() - 1), index);
        }
    }

    /// A variable that is in no row gets no value.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn write_assignment(&self, guide: Cells<'_, i32>) {
        let (task, group, model) = (self.task, TaskGroup::of(self.task), &self.task.env().portfolio.rows);
        let value = |variable: usize| match task.read(model.variables)[variable].terms.len {
            0 => NO_VALUE,
            _ => self.values.get(variable),
        };
        group.fill(guide, task.env().layout.variables, value);
        for at in group.strided(0, model.indicators.len() as u32) {
            let indicator = task.read(model.indicators)[at as usize];
            let source = value(indicator.source as usize);
            if source != NO_VALUE {
                let is_inside = (indicator.least..=indicator.most).contains(&source);
                guide.set(
                    indicator.variable as usize,
                    if is_inside { indicator.inside } else { indicator.outside },
                );
            }
        }
    }
}
