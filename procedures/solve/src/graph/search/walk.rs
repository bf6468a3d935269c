//! One task's walk through its subtree.

use bytemuck::{Pod, Zeroable};
use swingletree::{Cells, Luggage, Task, Totals};

use super::crew::Crew;
use super::node::Shared;
use super::patience::Patience;
use super::snapshots::Snapshots;
use super::trail::Trail;
use super::{Effort, Piece, Quad, Searcher, Setting, tally};
use crate::graph::lanes::Teamwork;
use crate::graph::{Outcome, Space, View};

/// While nobody is idle, a task looks up from its work once in so many nodes.
const NODES_PER_LOOK: u32 = 4;
/// After so many a task makes way for its successor, or the runtime would take a long search for stuck.
const NODES_PER_TASK: u32 = 4096;

/// A task: a new one is a path with no open branch, and a paused one has all that it needs to go on.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Subtree {
    trail: Trail,
    snapshots: Snapshots,
    /// That of the last branch taken.
    cursor: u32,
    /// The state of a linear congruential generator.
    random: u32,
    next: Next,
    patience: Patience,
}

/// Where the next node comes from.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
struct Next(u32);

impl Next {
    /// The root, and all of the path.
    const REPLAY: Self = Self(0);
    /// The other side of the deepest open branch.
    const BACKTRACK: Self = Self(1);
    /// It is in place.
    const PROPAGATE: Self = Self(2);
}

impl Subtree {
    /// The whole tree.
    pub fn root(seed: u32) -> Self {
        Self { random: seed, next: Next::REPLAY, ..Self::zeroed() }
    }

    /// The node and its snapshots stay behind, since the path leads to them again.
    pub(super) fn pack(&mut self, setting: &Setting, luggage: &mut impl Luggage) {
        luggage.carry(&mut self.trail.levels);
        luggage.reserve(setting.task_bytes);
        self.snapshots = Snapshots::zeroed();
        if self.next == Next::PROPAGATE {
            self.next = Next::REPLAY;
        }
    }

    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    pub(super) fn search<P: Searcher>(mut self, task: &impl Task<P>) {
        let (setting, crew, started) = (task.env(), Crew(task), now(task));
        let is_new = self.snapshots.memory.is_empty();
        if is_new {
            self.snapshots.memory = crew.lead(|| task.alloc(setting.memory_quads()));
        }
        let is_at_home = P::MAY_USE_HEAP && task.scratch().is_empty();
        let node = if is_at_home { self.snapshots.home(task) } else { task.scratch() };
        if !is_new {
            copy_state(task, self.snapshots.home(task), node);
        }
        let is_finished = self.walk(task, node);
        task.sync();
        if is_finished {
            crew.lead(|| {
                task.free(self.snapshots.memory);
                task.cells(setting.gifts).fetch_add(0, u64::MAX);
            });
            self.trail.free(task);
        } else {
            copy_state(task, node, self.snapshots.home(task));
            // In a closure this would not be inlined, which puts all of the task in local memory.
            if task.lane() == 0 {
                task.spawn::<P>(self);
            }
            task.sync();
        }
        task.accumulate(Effort { busy_nanos: now(task) - started, ..Effort::EMPTY });
    }

    /// True once the subtree is finished, and false if it has to stop first.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn walk<P: Searcher>(&mut self, task: &impl Task<P>, node: Cells<'_, Quad>) -> bool {
        let (setting, mut crew) = (task.env(), Crew(task));
        let program = setting.program(task);
        let mut space = Space::new(&program, Shared::new(node, setting.layout.cells, task.size()));
        let (mut nodes, mut until_look, mut is_pausing) = (0, 1, false);
        loop {
            if self.next != Next::PROPAGATE && !is_pausing {
                self.go_back(task, node, &mut space);
            }
            until_look -= 1;
            if until_look == 0 {
                // The branch to backtrack to stays.
                let kept = u32::from(is_pausing && self.next == Next::BACKTRACK);
                until_look = if self.trail.open > kept && task.work_wanted() {
                    self.give(task);
                    1
                } else {
                    NODES_PER_LOOK
                };
            }
            if is_pausing {
                return false;
            }
            let (started, mut propagations) = (now(task), 0);
            (space.is_thorough, space.has_gained) = (self.patience.allows(nodes), false);
            let outcome = space.propagate(&mut crew, setting.rounds, &mut propagations);
            if space.is_thorough {
                if task.any(space.has_gained) {
                    self.patience.note_gain();
                } else if outcome == Outcome::Stable {
                    self.patience.note_miss();
                }
            }
            let propagating_nanos = now(task) - started;
            task.accumulate(Effort { propagations, propagating_nanos, ..Effort::EMPTY });

            if outcome == Outcome::Unfinished {
                (self.next, until_look) = (Next::PROPAGATE, 1);
            } else if self.count_node(task, outcome) {
                nodes += 1;
                self.next = self.go_on(task, node, &mut space, outcome);
            } else {
                self.next = Next::REPLAY;
                task.pause();
                return false;
            }
            if self.next == Next::BACKTRACK && self.trail.open == 0 {
                return true;
            }
            // No lane has found a failure that the others do not know of, so the cells say it all.
            // A task that pauses looks once more, since another device may want a branch.
            is_pausing = until_look == 1 && (nodes >= NODES_PER_TASK || task.pause_wanted());
        }
    }

    /// Acts on a node whose propagation has ended.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn go_on<P: Searcher>(
        &mut self,
        task: &impl Task<P>,
        node: Cells<'_, Quad>,
        space: &mut Space<'_, Shared<'_>>,
        outcome: Outcome,
    ) -> Next {
        let (setting, mut crew) = (task.env(), Crew(task));
        let weights = task.cells(setting.weights);
        if let Outcome::Failed { culprit } = outcome {
            if let Some(culprit) = culprit.filter(|_| self.cursor >= setting.weighted_from) {
                space.blame(&crew, culprit, weights);
            }
            return Next::BACKTRACK;
        }
        let Some(branch) = space.branch(&mut crew, self.cursor, weights, self.next_random()) else {
            self.send_solution(task, space);
            return Next::BACKTRACK;
        };
        self.snapshots.push(task, node);
        self.trail.descend(task, branch);
        self.cursor = branch.cursor;
        if task.lane() == 0 {
            space.decide(branch.decision);
        }
        Next::PROPAGATE
    }

    /// Makes `node` one that is not a child of the last, under the best bound so far.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn go_back<P: Searcher>(
        &mut self,
        task: &impl Task<P>,
        node: Cells<'_, Quad>,
        space: &mut Space<'_, Shared<'_>>,
    ) {
        let (setting, crew) = (task.env(), Crew(task));
        let best = if setting.is_optimising != 0 && task.lane() == 0 { Some(task.best()) } else { None };
        let branch = if self.next == Next::BACKTRACK { Some(self.trail.backtrack(task)) } else { None };
        space.failed = false;
        if let Some(branch) = branch
            && self.snapshots.pop(task, node)
        {
            self.cursor = branch.cursor;
            if task.lane() == 0 {
                space.decide(branch.decision);
            }
        } else {
            let (root, levels) = (task.read(setting.root), task.cells(self.trail.levels));
            crew.fill(node, root.len() as u32, |at| root[at]);
            for at in crew.share(0, self.trail.len) {
                space.decide(levels.get(at as usize).decision);
            }
            // One propagation may fix less than the many that first led here.
            self.cursor = 0;
        }
        if let Some(best) = best {
            space.at_most(setting.objective, best - 1);
        }
    }

    /// False if the node is past the limit.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn count_node<P: Searcher>(&self, task: &impl Task<P>, outcome: Outcome) -> bool {
        let (setting, is_first) = (task.env(), task.lane() == 0);
        let is_past_limit = || task.cells(setting.tally).fetch_add(tally::NODES, 1) >= setting.node_limit;
        if setting.node_limit != u64::MAX && task.any(is_first && is_past_limit()) {
            return false;
        }
        task.accumulate(Effort {
            nodes: is_first.into(),
            failures: (is_first && outcome != Outcome::Stable).into(),
            peak_depth: self.trail.len.into(),
            ..Effort::EMPTY
        });
        true
    }

    /// Hands over the shallowest open branch, if the heap has room for another task.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn give<P: Searcher>(&mut self, task: &impl Task<P>) {
        let setting = task.env();
        let reserve = || {
            let gifts = task.cells(setting.gifts);
            // The count is below zero once tasks that were no gifts have finished.
            let has_room = (gifts.fetch_add(0, 1) as i64) < setting.most_gifts as i64;
            if !has_room {
                gifts.fetch_add(0, u64::MAX);
            }
            has_room
        };
        if task.any(task.lane() == 0 && reserve()) {
            let (trail, patience) = (self.trail.split_off(task), self.patience);
            let gift = Self { trail, patience, ..Self::root(!self.next_random()) };
            self.snapshots.keep(self.trail.open);
            if task.lane() == 0 {
                task.hand_over::<P>(gift);
            }
            task.sync();
        }
    }

    /// Streams the values of a node that has no branch, unless another task has found better.
    #[cfg_attr(target_arch = "nvptx64", inline(always))]
    fn send_solution<P: Searcher>(&self, task: &impl Task<P>, space: &Space<'_, Shared<'_>>) {
        let (setting, crew) = (task.env(), Crew(task));
        let improves = || task.improve(space.min(setting.objective));
        if setting.is_optimising != 0 && !task.any(task.lane() == 0 && improves()) {
            return;
        }
        let variables = setting.layout.variables;
        let solution = crew.lead(|| task.cells(setting.tally).fetch_add(tally::SOLUTIONS, 1) as u32);
        for piece in crew.share(0, variables.div_ceil(Piece::VALUES as u32)) {
            let mut piece = Piece {
                device: task.device(),
                solution,
                first: piece * Piece::VALUES as u32,
                ..Piece::zeroed()
            };
            for (offset, value) in piece.values.iter_mut().enumerate() {
                let variable = (piece.first + offset as u32).min(variables - 1);
                *value = space.min(View::of(2 * variable)) as i32;
            }
            task.emit(piece);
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
    Crew(task).fill(to, task.env().root.len() as u32, |at| from.get(at));
}

/// The time on the first lane of a timed job, and otherwise zero.
#[inline(always)]
fn now<P: Searcher>(task: &impl Task<P>) -> u64 {
    if task.env().is_timed != 0 && task.lane() == 0 { task.nanos() } else { 0 }
}
