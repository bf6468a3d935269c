//! One task's depth-first search of its subtree.

use bytemuck::{Pod, Zeroable};
use swingletree::{Cells, Graph, Lists, Luggage, Procedure, Task, Totals};

use super::env::{Env, counts};
use super::group::TaskGroup;
use super::node::{NodeCells, Quad};
use super::output::{Counters, SolutionChunk};
use super::path::Path;
use super::snapshots::Snapshots;
use super::throttle::Throttle;
use crate::graph::branch;
use crate::graph::engine::{Engine, Outcome};
use crate::graph::index_check::IndexCheck;
use crate::graph::lanes::Lanes;
use crate::graph::program::View;
use crate::graph::space::Space;

/// While no worker is idle, a task polls for idle workers and for a pause once in so many nodes.
const NODES_PER_POLL: u32 = 4;
/// After so many nodes a task spawns the rest of its work and returns, since the runtime warns of a job in
/// which no task finishes.
const NODES_PER_TASK: u32 = 4096;

/// What the two procedures have in common.
pub trait Searcher:
    Procedure<
        Payload = Subtree,
        Scratch = [Quad],
        Graph: Graph<Env = Env, Totals = Counters, Output = SolutionChunk> + Lists<Self>,
    >
{
    /// Whether the node may be too large for the scratch.
    const MAY_USE_HEAP: bool;
}

/// A task's payload. A new one is just a path with no open branch, and a paused one has all that it needs to go on.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Subtree {
    path: Path,
    snapshots: Snapshots,
    /// The [`cursor`](branch::Branch::cursor) of the last branch taken.
    cursor: u32,
    /// The state of a linear congruential generator.
    random: u32,
    next: Next,
    throttle: Throttle,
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
}

impl Subtree {
    /// The whole tree.
    pub fn root(seed: u32) -> Self {
        Self { random: seed, next: Next::REPLAY, ..Self::zeroed() }
    }

    /// Only the path travels. The node and its snapshots are dropped, since replaying the path rebuilds them.
    pub(super) fn pack(&mut self, env: &Env, luggage: &mut impl Luggage) {
        self.path.pack(luggage);
        luggage.reserve(env.task_bytes);
        self.snapshots.discard(luggage);
        if self.next == Next::PROPAGATE {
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
        let is_in_heap = P::MAY_USE_HEAP && task.scratch().is_empty();
        let node = if is_in_heap { self.snapshots.heap_node(task) } else { task.scratch() };
        if !is_new {
            copy_state(task, self.snapshots.heap_node(task), node);
        }
        let is_finished = self.explore(task, node);
        task.sync();
        if is_finished {
            group.on_first_lane(|| {
                self.snapshots.free(task);
                task.cells(env.donations).fetch_add(0, u64::MAX);
            });
            self.path.free(task);
        } else {
            copy_state(task, node, self.snapshots.heap_node(task));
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
        let (env, mut group) = (task.env(), TaskGroup::of(task));
        let check = IndexCheck::default();
        let program = env.program(task, &check);
        let mut space = Space::new(&program, NodeCells::new(node, env.layout.cells, task.size(), &check));
        let (mut nodes, mut until_poll, mut is_pausing) = (0, 1, false);
        loop {
            if self.next != Next::PROPAGATE && !is_pausing {
                self.restore(task, node, &mut space);
            }
            until_poll -= 1;
            if until_poll == 0 {
                // A task that pauses before it backtracks must keep the branch to backtrack to.
                let kept = u32::from(is_pausing && self.next == Next::BACKTRACK);
                until_poll = if self.path.open_branches() > kept && task.work_wanted() {
                    self.donate(task);
                    1
                } else {
                    NODES_PER_POLL
                };
            }
            if is_pausing {
                return false;
            }
            let (started, mut propagations) = (now(task), 0);
            let runs_optional = self.throttle.allows(nodes);
            let outcome =
                Engine::new(&mut space, runs_optional, &mut propagations).propagate(&mut group, env.rounds);
            check.assert_passed();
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
            if self.next == Next::BACKTRACK && self.path.open_branches() == 0 {
                return true;
            }
            // It is safe to pause here: no lane knows of a failure that the payload and the cells do not show.
            // The loop first polls once more, since another device may want a branch.
            is_pausing = until_poll == 1 && (nodes >= NODES_PER_TASK || task.pause_wanted());
        }
    }

    /// After a propagation has ended: counts a conflict, sends a solution, or takes the first side of a branch.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn expand<P: Searcher>(
        &mut self,
        task: &impl Task<P>,
        node: Cells<'_, Quad>,
        space: &mut Space<'_, NodeCells<'_>>,
        outcome: Outcome,
    ) -> Next {
        let (env, mut group) = (task.env(), TaskGroup::of(task));
        let weights = task.cells(env.weights);
        if let Outcome::Failed { conflict } = outcome {
            if let Some(conflict) = conflict.filter(|_| self.cursor >= env.weighted_from) {
                branch::bump_weights(space, &group, conflict, weights);
            }
            return Next::BACKTRACK;
        }
        let Some(branch) = branch::choose(space, &mut group, self.cursor, weights, self.next_random()) else {
            self.send_solution(task, space);
            return Next::BACKTRACK;
        };
        self.snapshots.push(task, node);
        self.path.descend(task, branch);
        self.cursor = branch.cursor;
        if task.lane() == 0 {
            branch.decision.apply(space);
        }
        Next::PROPAGATE
    }

    /// Fills `node` by backtracking or from the root, and bounds its objective by the best solution so far.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn restore<P: Searcher>(
        &mut self,
        task: &impl Task<P>,
        node: Cells<'_, Quad>,
        space: &mut Space<'_, NodeCells<'_>>,
    ) {
        let (env, group) = (task.env(), TaskGroup::of(task));
        let best = if env.is_optimising != 0 && task.lane() == 0 { Some(task.best()) } else { None };
        let branch = if self.next == Next::BACKTRACK { Some(self.path.backtrack(task)) } else { None };
        space.clear_failure();
        if let Some(branch) = branch
            && self.snapshots.pop(task, node)
        {
            self.cursor = branch.cursor;
            if task.lane() == 0 {
                branch.decision.apply(space);
            }
        } else {
            let root = task.read(env.root);
            group.fill(node, root.len() as u32, |at| root[at]);
            self.path.replay(task, space);
            // A replay propagates once, not after each decision, and may leave variables before the cursor
            // unfixed. So branching starts again from the first variable.
            self.cursor = 0;
        }
        if let Some(best) = best {
            space.at_most(space.checked(env.objective), best - 1);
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

    /// Hands over the shallowest open branch, if the heap has room for another task.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn donate<P: Searcher>(&mut self, task: &impl Task<P>) {
        let env = task.env();
        let reserve = || {
            let donations = task.cells(env.donations);
            // The count is below zero once tasks that were not donated have finished.
            let has_room = (donations.fetch_add(0, 1) as i64) < env.most_donations as i64;
            if !has_room {
                donations.fetch_add(0, u64::MAX);
            }
            has_room
        };
        if task.any(task.lane() == 0 && reserve()) {
            let (path, throttle) = (self.path.split_off(task), self.throttle);
            let donation = Self { path, throttle, ..Self::root(!self.next_random()) };
            self.snapshots.keep(self.path.open_branches());
            if task.lane() == 0 {
                task.hand_over::<P>(donation);
            }
            task.sync();
        }
    }

    /// Streams the values of a node that has no branch, unless another task has found better.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn send_solution<P: Searcher>(&self, task: &impl Task<P>, space: &Space<'_, NodeCells<'_>>) {
        let (env, group) = (task.env(), TaskGroup::of(task));
        let improves = || task.improve(space.min(env.objective));
        if env.is_optimising != 0 && !task.any(task.lane() == 0 && improves()) {
            return;
        }
        let variables = env.layout.variables;
        let solution = group.on_first_lane(|| task.cells(env.counts).fetch_add(counts::SOLUTIONS, 1) as u32);
        for chunk in group.strided(0, variables.div_ceil(SolutionChunk::VALUES as u32)) {
            let mut chunk = SolutionChunk {
                device: task.device(),
                solution,
                first: chunk * SolutionChunk::VALUES as u32,
                ..SolutionChunk::zeroed()
            };
            for (offset, value) in chunk.values.iter_mut().enumerate() {
                let variable = (chunk.first + offset as u32).min(variables - 1);
                *value = space.min(View::of(2 * variable)) as i32;
            }
            task.emit(chunk);
        }
    }

    #[inline(always)]
    fn next_random(&mut self) -> u32 {
        self.random = self.random.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        (self.random ^ self.random >> 16).wrapping_mul(277_803_737)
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
