//! One run: how it branches, and what it reports.

use core::marker::PhantomData;

use swingletree::Task;

use super::bandit::Bandit;
use super::clock::Clock;
use super::conflicts::Conflicts;
use super::local::LocalSearch;
use super::memory::{Memory, Part, counter};
use super::neighbourhood::Neighbourhood;
use super::nogoods::Nogoods;
use super::pool::{Acceptance, NO_VALUE, Pool};
use super::setup::{FirstBranch, Setup};
use super::{SETTLED, publish_root_bounds};
use crate::graph::branch::{Reordering, Selection, Selector};
use crate::graph::cells::Cells;
use crate::graph::heuristics::{Method, Policy, status};
use crate::graph::lanes::Lanes;
use crate::graph::program::View;
use crate::graph::random::Random;
use crate::graph::search::env::HasEnv;
use crate::graph::search::group::TaskGroup;
use crate::graph::search::node::Quad;
use crate::graph::search::path::Path;
use crate::graph::space::Space;
use crate::graph::split::Split;
use crate::graph::strategy::{ValueChoice, VariableChoice};

/// What a run gains by the best solution so far; by the best of its island; by a better partial assignment; and by
/// a new root bound.
const BEST_GAIN: f32 = 1.0;
const ISLAND_GAIN: f32 = 0.02;
const PARTIAL_GAIN: f32 = 0.001;
const BOUND_GAIN: f32 = 0.02;
/// What a run does at a node that is at its fixpoint.
pub enum Step {
    /// Branches on the variable that the selector finds.
    Select,
    /// Branches on this one.
    Recall(Selection),
    /// Ends.
    Stop,
}

/// A task's view of its current run. All lanes call each method together, unless it says otherwise.
pub struct Run<'a, P, T> {
    task: &'a T,
    memory: Memory<'a>,
    procedure: PhantomData<P>,
}

impl<'a, P: HasEnv, T: Task<P>> Run<'a, P, T> {
    #[inline(always)]
    pub fn new(task: &'a T, memory: swingletree::Cells<'a, Quad>) -> Self {
        Self { task, memory: Memory(memory), procedure: PhantomData }
    }

    #[inline(always)]
    fn setup(&self) -> Setup {
        self.memory.part(Part::SETUP).get(0)
    }

    /// The values that [`Policy::GUIDED`] follows, and that a local run keeps.
    #[inline(always)]
    fn guide(&self) -> swingletree::Cells<'a, i32> {
        self.memory.part(Part::guide(self.task.env().layout.variables))
    }

    #[inline(always)]
    fn neighbourhood(&self, setup: &Setup) -> Neighbourhood<'a> {
        Neighbourhood { heuristic: setup.heuristic, freedom: setup.freedom, memory: self.memory }
    }

    /// For memory that is fresh from the heap.
    #[inline(always)]
    pub fn forget_all(&self) {
        let counters = self.memory.counters();
        TaskGroup::of(self.task).fill(counters, counters.len() as u32, |_| 0);
    }

    /// Perhaps spends the clock's credit on local search. True if a run should follow the assignment of that.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn search_locally(&self, clock: &mut Clock, mut random: Random) -> bool {
        let Some(number) = LocalSearch::lock(self.task, &mut random) else { return false };
        LocalSearch::new(self.task, number).take_turn(
            clock,
            self.guide(),
            self.memory.counters().get(counter::RUNS) > 0,
            random,
        )
    }

    /// Sets a new run up, and returns how often it may backtrack. `is_guided` makes it follow local search.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn begin(&self, space: &Space<'_, impl Cells>, mut random: Random, age: i64, is_guided: bool) -> u32 {
        let (task, mut group) = (self.task, TaskGroup::of(self.task));
        Bandit::of(task).fade(task, age);
        let number = self.memory.counters().get(counter::RUNS).saturating_add(1).min(1 << 30);
        let (setup, backtracks) = Setup::draw(task, number, age, is_guided, &mut random);
        let is_local = setup.heuristic.method.is_local();
        if is_local || setup.lacks_solution == 0 {
            Pool::of(task, setup.lacks_solution != 0).read(task, setup.visit, self.guide());
        } else if number == 1 && !is_guided {
            group.fill(self.guide(), task.env().layout.variables, |_| NO_VALUE);
        }
        if is_local {
            self.neighbourhood(&setup).choose(task, space.program(), random);
        }
        Conflicts::of(self.memory).clear(&group);
        if group.lane() == 0 {
            self.memory.part(Part::SETUP).set(0, setup);
            self.memory.counters().set(counter::RUNS, number);
        }
        group.sync();
        backtracks
    }

    #[inline(always)]
    pub fn is_local(&self) -> bool {
        self.setup().heuristic.method.is_local()
    }

    /// Confines a copy of the root to a local run's neighbourhood.
    #[inline(always)]
    pub fn keep_the_rest(&self, space: &mut Space<'_, impl Cells>) {
        self.neighbourhood(&self.setup()).confine(self.task, space);
    }

    /// The greatest objective that is of use. One lane calls it.
    #[inline(always)]
    pub fn objective_bound(&self) -> i64 {
        if self.improves_island() {
            Pool::of(self.task, false).bound(self.setup().visit)
        } else {
            self.task.best() - 1
        }
    }

    /// Whether it is a local run that started from a solution.
    #[inline(always)]
    fn improves_island(&self) -> bool {
        let setup = self.setup();
        setup.heuristic.method.is_local() && setup.lacks_solution == 0
    }

    /// Offers a node that is at its fixpoint to the pool of partial assignments, if the run began without a solution.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn take_partial(&self, space: &Space<'_, impl Cells>, path: &Path, age: i64) {
        let (task, setup, counted) = (self.task, self.setup(), self.task.env().portfolio.counted);
        if setup.lacks_solution == 0 || setup.first_branch == FirstBranch::PROBE || counted.len == 0 {
            return;
        }
        let (mut group, pool) = (TaskGroup::of(task), Pool::of(task, true));
        let views = group.strided(counted.start, counted.len).map(|position| space.view(position));
        let unfixed = views.filter(|&view| space.min(view) < space.max(view)).count() as i64;
        let unfixed = group.sum(unfixed);
        // An island starts again from a run's first node. Any later node may only match or improve it.
        let mut visit = setup.visit;
        if setup.heuristic.method.is_local() && (visit.acceptance != Acceptance::ANY || path.depth() > 0) {
            visit.acceptance = Acceptance::EQUAL;
        }
        if group.any(group.lane() == 0 && unfixed <= pool.bound(visit))
            && pool.offer(task, visit, space, unfixed, age)
        {
            self.reward(PARTIAL_GAIN, false);
        }
    }

    /// Nogoods rule out only what beats the best so far, and a local run may accept less.
    #[inline(always)]
    pub fn apply_nogoods(&self, space: &mut Space<'_, impl Cells>) {
        if !self.is_local() {
            Nogoods::of(self.memory).apply(space, &mut TaskGroup::of(self.task));
        }
    }

    /// Remembers where the run failed, and says whether that should add to the weights.
    #[inline(always)]
    pub fn note_failure(&self, backtracks_left: u32) -> bool {
        if self.task.lane() == 0 {
            Conflicts::of(self.memory).note_failure(backtracks_left);
        }
        let setup = self.setup();
        !setup.heuristic.method.is_local() || setup.order.reordering.variable == VariableChoice::DOM_W_DEG
    }

    /// The kind of the next branch. Only the first is special, except while probing.
    #[inline(always)]
    fn first_branch(&self, space: &Space<'_, impl Cells>, path: &Path) -> FirstBranch {
        let (min, max) = space.bounds(self.task.env().objective.high);
        match self.setup().first_branch {
            FirstBranch::PROBE => FirstBranch::PROBE,
            FirstBranch::BISECT if min == max => FirstBranch::PLAIN,
            first_branch if path.depth() == 0 => first_branch,
            _ => FirstBranch::PLAIN,
        }
    }

    /// Says what to do at a node that is at its fixpoint, and sets the selector to the run's order.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn step(
        &self,
        space: &Space<'_, impl Cells>,
        path: &Path,
        selector: &mut Selector<'_>,
        cursor: u32,
        random: &mut Random,
    ) -> Step {
        let (setup, searched) = (self.setup(), self.task.env().portfolio.searched);
        let has_refuted_all_else = path.open_branches() == 0 && path.depth() > 0 && !self.is_local();
        if has_refuted_all_else && publish_root_bounds(self.task, space) {
            self.reward(BOUND_GAIN, false);
        }
        selector.reordering = setup.order.reordering;
        selector.noise = if setup.order.is_noisy != 0 { setup.noise } else { 0 };
        match self.first_branch(space, path) {
            FirstBranch::PROBE if path.open_branches() > 0 => return Step::Stop,
            FirstBranch::PROBE | FirstBranch::DIFFER => {
                let until = if self.is_local() {
                    setup.heuristic.scope.end().min(searched.end())
                } else {
                    searched.end()
                };
                selector.reordering = Reordering { until, variable: VariableChoice::RANDOM };
                selector.noise = random.bits();
            }
            _ if setup.order.recalls_conflicts != 0 => {
                if let Some(position) =
                    Conflicts::of(self.memory).latest(space, &mut TaskGroup::of(self.task))
                {
                    return Step::Recall(Selection { position, cursor, value: ValueChoice::SPLIT });
                }
            }
            _ => {}
        }
        Step::Select
    }

    /// How to branch, given the position of the selected variable.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn split(
        &self,
        space: &Space<'_, impl Cells>,
        path: &Path,
        position: u32,
        random: &mut Random,
    ) -> Split {
        let (setup, first_branch, phases) =
            (self.setup(), self.first_branch(space, path), space.program().phases);
        if first_branch == FirstBranch::BISECT {
            // From half of the range down to a sliver of it is given up.
            let view = self.task.env().objective.high;
            let (min, max) = space.bounds(view);
            let cut = (max - min) >> (1 + random.below((max - min).ilog2().clamp(1, 8)));
            return Split { view, choice: ValueChoice::UP_TO, target: max - 1 - cut };
        }
        if self.task.lane() == 0 {
            Conflicts::of(self.memory).note_branch(position);
        }
        let view = space.view_at(position);
        if first_branch == FirstBranch::PROBE {
            let view = if random.one_in(2) { view } else { -view };
            let (min, max) = space.bounds(view);
            return Split {
                view,
                choice: ValueChoice::UP_TO,
                target: min + ((max - min) >> (1 + random.below(6))),
            };
        }
        let guide = self.guide().get(view.variable() as usize);
        let target = view.value_at(guide);
        let can_follow = guide != NO_VALUE && space.contains(view, target);
        let choice = match setup.policy {
            _ if first_branch == FirstBranch::DIFFER && can_follow => ValueChoice::TARGET.outward(),
            Policy::GUIDED if can_follow => ValueChoice::TARGET,
            // Each run has its own rate, from one branch in 2 to one in 256.
            Policy::NOISY if random.one_in(2 << (setup.noise >> 29)) => ValueChoice::RANDOM,
            Policy::RANDOM => ValueChoice::RANDOM,
            _ => {
                let phase = phases.partition_point(|phase| phase.start <= position).saturating_sub(1);
                return Split::annotated(space, position, phases[phase].value);
            }
        };
        Split { view, choice, target }
    }

    /// Offers a solution to the pool, and says whether the run goes on. It may also be the subtree's.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn take_solution(
        &self,
        space: &Space<'_, impl Cells>,
        is_in_run: bool,
        is_best: bool,
        age: i64,
    ) -> bool {
        let (task, pool, is_local) =
            (self.task, Pool::of(self.task, false), is_in_run && self.improves_island());
        if !is_local && !is_best {
            return true;
        }
        let visit = if is_local {
            self.setup().visit
        } else {
            TaskGroup::of(task).on_first_lane(|| pool.visit_leader())
        };
        let is_better = pool.offer(task, visit, space, task.env().objective.min(space), age);
        if is_best && task.lane() == 0 {
            task.cells(task.env().portfolio.status).fetch_max(status::IMPROVED_AT, age.max(1));
        }
        if is_in_run && (is_best || is_better) {
            self.reward(if is_best { BEST_GAIN } else { ISLAND_GAIN }, is_best);
        }
        visit.acceptance == Acceptance::BETTER
    }

    #[inline(always)]
    fn reward(&self, gain: f32, is_best: bool) {
        if self.task.lane() == 0 {
            let options = self.setup().options;
            options.into_iter().for_each(|option| Bandit::of(self.task).reward(option, gain, is_best));
        }
    }

    /// Reports on a run that has no branch left, or may take no more. Its last node is still in `space`.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub fn end(&self, space: &Space<'_, impl Cells>, path: &Path, age: i64) {
        let (task, mut group, setup) = (self.task, TaskGroup::of(self.task), self.setup());
        let (bandit, method, is_exhausted) =
            (Bandit::of(task), setup.heuristic.method, path.open_branches() == 0);
        if group.lane() == 0 {
            let options = if method == Method::PROBE { 1 } else { 3 };
            setup
                .options
                .into_iter()
                .take(options)
                .for_each(|option| bandit.charge(option, age - setup.began));
            if !method.is_local() && is_exhausted {
                task.improve(SETTLED);
            } else if method.is_local() && setup.visit.acceptance == Acceptance::BETTER {
                // This settles where half of the runs exhaust their neighbourhood.
                let suggested = setup.freedom * if is_exhausted { 1.3 } else { 0.7 };
                bandit.suggest_freedom(setup.options[0], setup.class, suggested.min(1.0));
            }
        }
        if matches!(method, Method::RESTART | Method::BISECT) {
            Nogoods::of(self.memory).add(&mut group, path.levels(task));
            for variable in group.strided(0, task.env().layout.variables) {
                let (min, max) = space.bounds(View::of(2 * variable));
                if min == max {
                    self.guide().set(variable as usize, min as i32);
                }
            }
        }
        group.sync();
    }
}
