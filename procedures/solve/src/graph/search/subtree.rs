//! One task's depth-first search: of its subtree, or of a run's tree.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Cells, Graph, Lists, Luggage, Procedure, Task, Totals};

use super::env::{Env, counts};
use super::group::TaskGroup;
use super::node::{NodeCells, Quad};
use super::output::{Counters, SolutionChunk, send_solution};
use super::path::{Level, Path};
use super::portfolio::{self, Clock, Run, Step};
use super::snapshots::{Restored, Snapshots};
use super::throttle::Throttle;
use crate::graph::branch::{self, Branch, Reordering, Selector};
use crate::graph::engine::{Engine, Outcome};
use crate::graph::index_check::IndexCheck;
use crate::graph::random::Random;
use crate::graph::scan;
use crate::graph::space::Space;
use crate::graph::split::Split;

/// While no worker is idle, a task polls for idle workers and for a pause once in so many nodes.
const NODES_PER_POLL: u32 = 4;
/// The portfolio's clock is read at one poll in so many, since that waits for global memory.
const POLLS_PER_TICK: u32 = 8;
/// After so many nodes a task spawns the rest of its work and returns, since the runtime warns of a job in
/// which no task finishes.
const NODES_PER_TASK: u32 = 4096;
/// After so many branches without a failure, the search expects none soon: it selects variables
/// [from one block](Selector::stops_early), and takes ever fewer snapshots of large nodes.
const LONG_DESCENT: u32 = 32;

/// What the procedures have in common.
pub trait Searcher:
    Procedure<
        Payload = Subtree,
        Scratch = [Quad],
        Graph: Graph<Env = Env, Totals = Counters, Output = SolutionChunk> + Lists<Self>,
    >
{
    /// Whether the node may be too large for the scratch, and to scan or copy at every step.
    const IS_FOR_LARGE_NODES: bool;
    /// Whether it takes only [basic](crate::graph::program::Program::is_basic) programs.
    const IS_BASIC: bool;
}

/// A task's payload. A new one is just a path with no open branch, and a paused one has all that it needs to go on.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Subtree {
    path: Path,
    snapshots: Snapshots,
    clock: Clock,
    /// The [`cursor`](Branch::cursor) of the last branch taken.
    cursor: u32,
    random: Random,
    next: Next,
    throttle: Throttle,
    /// The branches taken since the last backtrack.
    descent: u32,
    /// In a run: how many more times it may backtrack.
    backtracks_left: u32,
}

/// Where the next node comes from.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
struct Next(u32);

impl Next {
    /// The root, with every decision of the path applied to it.
    const REPLAY: Self = Self(0);
    /// The other side of the deepest open branch.
    const BACKTRACK: Self = Self(1);
    /// It is already in the cells, and only needs propagating.
    const PROPAGATE: Self = Self(2);
    /// As [`REPLAY`](Self::REPLAY), but the path is [borrowed](Path::borrowed).
    const ADOPT: Self = Self(3);
}

type Node<'a> = Space<'a, NodeCells<'a>>;

impl Subtree {
    /// The whole tree.
    pub fn root(seed: u32) -> Self {
        Self { random: Random::new(seed), next: Next::REPLAY, ..Self::zeroed() }
    }

    /// The subtree at the end of some closed levels.
    pub fn below(levels: Buffer<Level>, seed: u32) -> Self {
        Self { path: Path::borrowed(levels), next: Next::ADOPT, ..Self::root(seed) }
    }

    /// Only the subtree's path travels. A run is dropped, and replaying the path rebuilds the node.
    pub(super) fn pack(&mut self, env: &Env, luggage: &mut impl Luggage) {
        self.path.pack(luggage);
        luggage.reserve(env.task_bytes);
        self.snapshots.discard(luggage);
        if self.path.is_in_run() {
            self.path.resume();
            self.next = Next::BACKTRACK;
        } else if self.next == Next::PROPAGATE {
            self.next = Next::REPLAY;
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn search<P: Searcher>(mut self, task: &impl Task<P>) {
        let (env, group, started) = (task.env(), TaskGroup::of(task), now(task));
        let is_new = !self.snapshots.is_allocated();
        if is_new {
            self.snapshots.allocate(task);
        }
        if self.next == Next::ADOPT {
            self.path.adopt(task);
            self.next = Next::REPLAY;
        }
        if env.portfolio.is_on() {
            self.clock.start(task);
            if is_new {
                self.run(task).forget_all();
            }
        }
        let is_in_heap = P::IS_FOR_LARGE_NODES && task.scratch().is_empty();
        let node = if is_in_heap { self.snapshots.heap_node(task) } else { task.scratch() };
        if !is_new && !is_in_heap {
            copy_state(task, self.snapshots.heap_node(task), node);
        }
        let is_finished = self.explore(task, node);
        task.sync();
        if is_finished {
            group.on_first_lane(|| {
                self.snapshots.free(task);
                env.release_donation(task);
                if env.portfolio.is_on() {
                    self.clock.settle(task);
                }
            });
            self.path.free(task);
        } else {
            if !is_in_heap {
                copy_state(task, node, self.snapshots.heap_node(task));
            }
            // In a closure this would not be inlined, which puts all of the task in local memory.
            if task.lane() == 0 {
                task.spawn::<P>(self);
            }
            task.sync();
        }
        task.accumulate(Counters { busy_nanos: now(task) - started, ..Counters::EMPTY });
    }

    /// True once the subtree is finished, and false if it has to stop first.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn explore<P: Searcher>(&mut self, task: &impl Task<P>, node: Cells<'_, Quad>) -> bool {
        let (env, check) = (task.env(), IndexCheck::default());
        let mut program = env.program(task, &check);
        // As constants, these take the code that a kernel does not need out of it.
        program.is_basic = P::IS_BASIC;
        if !P::IS_FOR_LARGE_NODES {
            program.layout.summary = 0;
        }
        let mut space = Space::new(&program, NodeCells::new(node, env.layout.cells, task.size(), &check));
        scan::mark_all(&program.layout, space.cells(), &mut TaskGroup::of(task));
        let (mut nodes, mut polls, mut until_poll, mut is_pausing) = (0, 0u32, 1, false);
        loop {
            if self.next != Next::PROPAGATE && !is_pausing {
                if env.portfolio.is_on() && self.next == Next::BACKTRACK {
                    self.switch_trees(task, &space);
                }
                self.restore(task, node, &mut space);
            }
            until_poll -= 1;
            if until_poll == 0 {
                polls = polls.wrapping_add(1);
                if env.portfolio.is_on() && (polls % POLLS_PER_TICK == 1 || is_pausing) {
                    if portfolio::is_settled(task) {
                        return true;
                    }
                    self.clock.tick(task, self.path.is_in_run());
                }
                until_poll = if self.feed_idle_worker(task, is_pausing) { 1 } else { NODES_PER_POLL };
            }
            if is_pausing {
                return false;
            }
            let outcome = self.propagate(task, &mut space, nodes);
            if outcome == Outcome::Unfinished {
                (self.next, until_poll) = (Next::PROPAGATE, 1);
            } else if self.count_node(task, outcome) {
                nodes += 1;
                self.next = self.expand(task, node, &mut space, outcome);
                check.assert_passed();
            } else {
                self.next = Next::REPLAY;
                task.pause();
                return false;
            }
            if self.next == Next::BACKTRACK && self.path.open_branches() == 0 && !self.path.is_in_run() {
                return true;
            }
            // It is safe to pause here: no lane knows of a failure that the payload and the cells do not show.
            // The loop first polls once more, since another device may want a branch.
            is_pausing = until_poll == 1 && (nodes >= NODES_PER_TASK || task.pause_wanted());
        }
    }

    /// The run that the task is making, or made last.
    #[inline(always)]
    fn run<'a, P: Searcher, T: Task<P>>(&self, task: &'a T) -> Run<'a, P, T> {
        Run::new(task, self.snapshots.portfolio_memory(task))
    }

    /// Before a backtrack: ends a run that is over, and begins one if it is the portfolio's turn.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn switch_trees<P: Searcher>(&mut self, task: &impl Task<P>, space: &Node<'_>) {
        let was_in_run = self.path.is_in_run();
        if was_in_run {
            if self.path.open_branches() > 0 && self.backtracks_left > 0 {
                self.backtracks_left -= 1;
                return;
            }
            self.clock.tick(task, true);
            self.run(task).end(space, &self.path, self.clock.age());
            self.path.resume();
            self.snapshots.clear();
        }
        let is_guided = !was_in_run
            && self.clock.is_due()
            && self.run(task).search_locally(&mut self.clock, Random::new(self.random.bits()));
        if is_guided || self.clock.is_due() || (was_in_run && self.clock.has_credit()) {
            let random = Random::new(self.random.bits());
            self.backtracks_left = self.run(task).begin(space, random, self.clock.age(), is_guided);
            self.path.suspend();
            self.snapshots.clear();
            self.next = Next::REPLAY;
            task.accumulate(Counters { restarts: (task.lane() == 0).into(), ..Counters::EMPTY });
        }
    }

    /// Fills `node` by backtracking or from the root, and bounds its objective by the solution to beat.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn restore<P: Searcher>(&mut self, task: &impl Task<P>, node: Cells<'_, Quad>, space: &mut Node<'_>) {
        let (env, mut group) = (task.env(), TaskGroup::of(task));
        let most = (env.is_optimising != 0 && task.lane() == 0)
            .then(|| if self.path.is_in_run() { self.run(task).objective_bound() } else { task.best() - 1 });
        let branch = if self.next == Next::BACKTRACK { Some(self.path.backtrack(task)) } else { None };
        let restored = if branch.is_some() { self.snapshots.restore(task, node) } else { Restored::Nothing };
        space.clear_failure();
        self.descent = 0;
        if let (Some(branch), Restored::Parent) = (branch, restored) {
            self.cursor = branch.cursor;
            if task.lane() == 0 {
                branch.decision.apply(space);
            }
        } else {
            if restored == Restored::Nothing {
                let root = task.read(env.root);
                group.fill(node, root.len() as u32, |at| root[at]);
                scan::mark_all(&space.program().layout, space.cells(), &mut group);
                if self.path.is_in_run() && self.run(task).is_local() {
                    self.run(task).keep_the_rest(space);
                } else if env.portfolio.is_on() {
                    portfolio::apply_root_bounds(task, space);
                }
            }
            self.path.replay(task, space);
            // A replay propagates once, not after each decision, and may leave variables before the cursor
            // unfixed. So branching starts again from the first variable.
            self.cursor = 0;
        }
        if let Some(most) = most {
            env.objective.at_most(space, most);
        }
    }

    /// Runs some rounds of propagation at the task's node with this number.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn propagate<P: Searcher>(&mut self, task: &impl Task<P>, space: &mut Node<'_>, number: u32) -> Outcome {
        if self.path.is_in_run() {
            self.run(task).apply_nogoods(space);
        }
        let (started, mut propagations) = (now(task), 0);
        let runs_optional = !P::IS_BASIC && self.throttle.allows(number);
        let outcome = Engine::new(space, runs_optional, &mut propagations)
            .propagate(&mut TaskGroup::of(task), task.env().rounds);
        space.program().check.assert_passed();
        let has_gained = space.take_gain();
        if runs_optional {
            if task.any(has_gained) {
                self.throttle.note_gain();
            } else if outcome == Outcome::Stable {
                self.throttle.note_miss();
            }
        }
        let propagating_nanos = now(task) - started;
        task.accumulate(Counters { propagations, propagating_nanos, ..Counters::EMPTY });
        outcome
    }

    /// After a propagation has ended: counts a conflict, sends a solution, or takes the first side of a branch.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn expand<P: Searcher>(
        &mut self,
        task: &impl Task<P>,
        node: Cells<'_, Quad>,
        space: &mut Node<'_>,
        outcome: Outcome,
    ) -> Next {
        let (env, mut group, is_in_run) = (task.env(), TaskGroup::of(task), self.path.is_in_run());
        let weights = task.cells(env.weights);
        if let Outcome::Failed { conflict } = outcome {
            let is_weighted = match is_in_run {
                true => self.run(task).note_failure(self.backtracks_left),
                false => self.cursor >= env.weighted_from,
            };
            if let Some(conflict) = conflict.filter(|_| is_weighted) {
                branch::bump_weights(space, &group, conflict, weights);
            }
            return Next::BACKTRACK;
        }

        let mut random = Random::new(self.random.bits());
        let stops_early = self.descent >= LONG_DESCENT;
        let mut selector = Selector { weights, reordering: Reordering::NONE, noise: 0, stops_early };
        let mut recalled = None;
        if is_in_run {
            self.run(task).take_partial(space, &self.path, self.clock.age());
            match self.run(task).step(space, &self.path, &mut selector, self.cursor, &mut random) {
                Step::Select => {}
                Step::Recall(selection) => recalled = Some(selection),
                Step::Stop => {
                    self.backtracks_left = 0;
                    return Next::BACKTRACK;
                }
            }
        }
        let selection =
            if recalled.is_some() { recalled } else { selector.select(space, &mut group, self.cursor) };
        let Some(selection) = selection else {
            self.take_solution(task, space);
            return Next::BACKTRACK;
        };
        let split = match is_in_run {
            true => self.run(task).split(space, &self.path, selection.position, &mut random),
            false => Split::annotated(space, selection.position, selection.value),
        };
        let branch = Branch { decision: split.decide(space, random), cursor: selection.cursor };
        self.descend(task, node, space, branch);
        Next::PROPAGATE
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn descend<P: Searcher>(
        &mut self,
        task: &impl Task<P>,
        node: Cells<'_, Quad>,
        space: &mut Node<'_>,
        branch: Branch,
    ) {
        // A constant number of snapshots each time that the descent doubles.
        let spacing = (4 * self.descent / LONG_DESCENT).next_power_of_two();
        if !P::IS_FOR_LARGE_NODES || self.descent & (spacing - 1) == 0 {
            self.snapshots.push(task, node);
        } else {
            self.snapshots.skip();
            task.sync();
        }
        self.path.descend(task, branch);
        (self.cursor, self.descent) = (branch.cursor, self.descent + 1);
        if task.lane() == 0 {
            branch.decision.apply(space);
        }
    }

    /// Adds a node to the statistics. False if it is past the node limit.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn count_node<P: Searcher>(&self, task: &impl Task<P>, outcome: Outcome) -> bool {
        let (env, is_first) = (task.env(), task.lane() == 0);
        let is_past_limit = || task.cells(env.counts).fetch_add(counts::NODES, 1) >= env.node_limit;
        if env.node_limit != u64::MAX && task.any(is_first && is_past_limit()) {
            return false;
        }
        task.accumulate(Counters {
            nodes: is_first.into(),
            failures: (is_first && outcome != Outcome::Stable).into(),
            peak_depth: self.path.depth().into(),
            ..Counters::EMPTY
        });
        true
    }

    /// Donates a branch if a worker is idle, and says whether it tried to.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn feed_idle_worker<P: Searcher>(&mut self, task: &impl Task<P>, is_pausing: bool) -> bool {
        // A task needs a branch to backtrack to after a pause, and to come back to after a run.
        let can_split =
            self.path.can_split((is_pausing && self.next == Next::BACKTRACK) || self.clock.is_due());
        let is_overdue = self.path.is_in_run() && !self.clock.has_credit();
        if !(can_split || is_overdue) || !task.work_wanted() {
            return false;
        }
        if can_split {
            self.donate(task);
        } else {
            // The proof may be waiting for this subtree.
            self.backtracks_left = 0;
        }
        can_split
    }

    /// Hands over the shallowest open branch, if the heap has room for another task.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn donate<P: Searcher>(&mut self, task: &impl Task<P>) {
        let env = task.env();
        if task.any(task.lane() == 0 && env.reserve_donation(task)) {
            let (path, throttle) = (self.path.split_off(task), self.throttle);
            let mut donation = Self { path, throttle, ..Self::root(self.random.bits()) };
            if task.lane() == 0 {
                if env.portfolio.is_on() {
                    donation.clock = self.clock.for_donation(task, &mut donation.random);
                }
                task.hand_over::<P>(donation);
            }
            task.sync();
        }
    }

    /// For a node that has no branch: sends it unless another task has found better, and shows it to the portfolio.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn take_solution<P: Searcher>(&mut self, task: &impl Task<P>, space: &Node<'_>) {
        let env = task.env();
        let is_best =
            env.is_optimising == 0 || task.any(task.lane() == 0 && task.improve(env.objective.min(space)));
        if env.portfolio.is_on() && env.is_optimising != 0 {
            let goes_on =
                self.run(task).take_solution(space, self.path.is_in_run(), is_best, self.clock.age());
            self.backtracks_left *= u32::from(goes_on);
        }
        if is_best {
            send_solution(task, space);
        }
    }
}

#[cfg_attr(target_arch = "nvptx64", inline(always))]
fn copy_state<P: Searcher>(task: &impl Task<P>, from: Cells<'_, Quad>, to: Cells<'_, Quad>) {
    TaskGroup::of(task).fill(to, task.env().root.len() as u32, |at| from.get(at));
}

/// The time on the first lane of a timed job, and otherwise zero.
#[inline(always)]
fn now<P: Searcher>(task: &impl Task<P>) -> u64 {
    if task.env().is_timed != 0 && task.lane() == 0 { task.nanos() } else { 0 }
}
