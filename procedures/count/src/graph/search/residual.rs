//! What is left of a list of clauses under an assignment. The lanes of a warp take clauses or variables in turn,
//! and share each variable's state in scratch. All lanes call each function, and all get its result.

use bytemuck::Zeroable;
use swingletree::{Buffer, Cells, Group, TaskOf};

use super::Search;
use super::clause::PackedClause;
use super::value::Value;

/// What a short clause adds to the scores of its literals. A longer one adds 1.
const BINARY_SCORE: u32 = 12;
const TERNARY_SCORE: u32 = 3;
/// A literal in more clauses than this could overflow its score.
pub const MAX_OCCURRENCES: usize = u16::MAX as usize / BINARY_SCORE as usize;

/// A variable's state. One that is assigned has `FALSE` plus its value.
const OPEN: u8 = 0;
const FALSE: u8 = 1;
/// Open, and in the component that is being split off.
const REACHED: u8 = 3;

/// A [`Numbering`] has up to so many variables, and leaves so many words of the scratch to its user.
pub const MAX_NUMBERED: u32 = 32;
pub const SPARE_WORDS: usize = 544;

/// For variables up to `end`: two bytes each, and then a word each or else a [`Numbering`].
pub fn scratch_words(end: u32) -> usize {
    2 * byte_words(end) + (end as usize).max(MAX_NUMBERED as usize + SPARE_WORDS)
}

/// It is even, so that the words after the bytes are aligned as the scratch is.
#[inline(always)]
fn byte_words(end: u32) -> usize {
    2 * end.div_ceil(8) as usize
}

/// This lane's share of `0..count`.
#[inline(always)]
pub fn own(group: &impl Group, count: u32) -> impl Iterator<Item = u32> {
    let size = group.size();
    core::iter::successors(Some(group.lane()), move |index| Some(index + size))
        .take_while(move |&index| index < count)
}

#[inline(always)]
fn total(group: &impl Group, count: u32) -> u32 {
    group.reduce(count, |one, other| one + other)
}

/// A short clause counts for more, since it is about to propagate.
#[inline(always)]
fn score(clause: PackedClause) -> u32 {
    if clause.has_at_most(2) {
        BINARY_SCORE
    } else if clause.has_at_most(3) {
        TERNARY_SCORE
    } else {
        1
    }
}

/// The used variables, numbered in order from 0.
pub struct Numbering<'a> {
    /// For each variable.
    pub numbers: Cells<'a, u8>,
    /// For each number.
    pub variables: Cells<'a, u32>,
    pub spare: Cells<'a, u32>,
}

pub struct Residual<'a, T> {
    task: &'a T,
    end: u32,
    /// For each variable, the scores of its two literals in 16 bits each. It is 0 if no clause is left with it.
    scores: Cells<'a, u32>,
    states: Cells<'a, u8>,
    /// 1 for the variables of the clauses.
    members: Cells<'a, u8>,
}

impl<'a, T: TaskOf<Search>> Residual<'a, T> {
    /// Assigns only `literal`, unless that is 0.
    #[inline(always)]
    pub fn new(task: &'a T, scratch: Cells<'a, u32>, literal: u32) -> Self {
        let end = task.env().end;
        let (words, byte_words) = (end as usize, byte_words(end));
        let bytes = |first: usize| scratch.slice(first..first + byte_words).cast();
        for word in own(task, (words + 2 * byte_words) as u32) {
            scratch.set(word as usize, 0);
        }
        let this = Self {
            task,
            end,
            scores: scratch.slice(2 * byte_words..scratch.len()),
            states: bytes(0),
            members: bytes(byte_words),
        };
        task.sync();
        if task.lane() == 0 {
            this.assign(literal);
        }
        task.sync();
        this
    }

    #[inline(always)]
    fn state(&self, literal: u32) -> u8 {
        self.states.get(literal as usize / 2)
    }

    #[inline(always)]
    fn assign(&self, literal: u32) {
        self.states.set(literal as usize / 2, FALSE + literal as u8 % 2);
    }

    /// The open literals of a clause, or `None` if it is satisfied.
    #[inline(always)]
    fn shorten(&self, clause: PackedClause) -> Option<PackedClause> {
        let (mut rest, mut is_satisfied) = (PackedClause::EMPTY, false);
        for literal in clause.literals() {
            let state = self.state(literal);
            is_satisfied |= state == FALSE + literal as u8 % 2;
            rest = if state == OPEN { rest.with(literal) } else { rest };
        }
        (!is_satisfied).then_some(rest)
    }

    /// Assigns units until there are none. Returns how many clauses are left, or `None` after a conflict.
    ///
    /// Two lanes may give a variable opposite values at once. One of them stays, and the next round finds the
    /// other's clause false.
    #[inline(always)]
    pub fn propagate(&self, clauses: Cells<PackedClause>) -> Option<u32> {
        loop {
            let (mut left, mut has_assigned, mut has_conflict) = (0, false, false);
            for place in own(self.task, clauses.len() as u32) {
                let (mut open, mut last, mut is_satisfied) = (0, 0, false);
                for literal in clauses.get(place as usize).literals() {
                    let state = self.state(literal);
                    is_satisfied |= state == FALSE + literal as u8 % 2;
                    (open, last) = if state == OPEN { (open + 1, literal) } else { (open, last) };
                }
                left += u32::from(!is_satisfied);
                has_conflict |= !is_satisfied && open == 0;
                if !is_satisfied && open == 1 {
                    self.assign(last);
                    has_assigned = true;
                }
            }
            self.task.sync();
            if self.task.any(has_conflict) {
                return None;
            } else if !self.task.any(has_assigned) {
                return Some(total(self.task, left));
            }
        }
    }

    /// Copies the `left` clauses that are not satisfied to the heap, without their false literals, and scores the
    /// others.
    #[inline(always)]
    pub fn copy_and_score(&self, clauses: Cells<PackedClause>, left: u32) -> Buffer<PackedClause> {
        self.copy(clauses, left, |clause| {
            clause.literals().for_each(|literal| self.members.set(literal as usize / 2, 1));
            let rest = self.shorten(clause)?;
            self.add_scores(rest, score(rest));
            Some(rest)
        })
    }

    /// Adds to the score of each literal of `clause`. It wraps, so a negated `score` takes that back.
    #[inline(always)]
    fn add_scores(&self, clause: PackedClause, score: u32) {
        for literal in clause.literals() {
            self.scores.fetch_add(literal as usize / 2, score << (literal % 2 * 16));
        }
    }

    /// Makes true each existential literal whose opposite is in no clause, which keeps every model of the projection.
    /// Returns what is left of `block`, and frees that if it is another.
    #[inline(always)]
    pub fn without_pure_literals(&self, block: Buffer<PackedClause>) -> Buffer<PackedClause> {
        let (task, clauses) = (self.task, self.task.cells(block));
        let mut satisfied = 0;
        while self.assign_pure_literals() {
            for place in own(task, clauses.len() as u32) {
                let clause = clauses.get(place as usize);
                if clause.literals().any(|literal| self.state(literal) != OPEN) {
                    self.add_scores(clause, score(clause).wrapping_neg());
                    clauses.set(place as usize, PackedClause::EMPTY);
                    satisfied += 1;
                }
            }
            task.sync();
        }
        if !task.any(satisfied > 0) {
            return block;
        }
        let left = clauses.len() as u32 - total(task, satisfied);
        let rest = self.copy(clauses, left, |clause| (!clause.has_at_most(0)).then_some(clause));
        if task.lane() == 0 {
            task.free(block);
        }
        rest
    }

    /// Whether there were any.
    #[inline(always)]
    fn assign_pure_literals(&self) -> bool {
        let (first, mut has_assigned) = (self.task.env().first_existential, false);
        for variable in own(self.task, self.end - first).map(|offset| first + offset) {
            let both = self.scores.get(variable as usize);
            let (has_negative, has_positive) = (both & 0xffff != 0, both >> 16 != 0);
            if has_negative != has_positive {
                self.assign(2 * variable + u32::from(has_positive));
                has_assigned = true;
            }
        }
        self.task.sync();
        self.task.any(has_assigned)
    }

    /// Copies what `pick` gives of the clauses, which is `count` of them, to a new block.
    #[inline(always)]
    fn copy(
        &self,
        clauses: Cells<PackedClause>,
        count: u32,
        pick: impl Fn(PackedClause) -> Option<PackedClause>,
    ) -> Buffer<PackedClause> {
        let task = self.task;
        let block = if task.lane() == 0 && count > 0 { task.alloc(count as usize) } else { Buffer::zeroed() };
        let (block, mut first, mut filled) = (task.broadcast(block), 0, 0);
        while first < clauses.len() as u32 {
            let place = (first + task.lane()) as usize;
            let picked = if place < clauses.len() { pick(clauses.get(place)) } else { None };
            let ballot = task.ballot(picked.is_some());
            if let Some(picked) = picked {
                task.cells(block).set((filled + ballot.before()) as usize, picked);
            }
            (first, filled) = (first + task.size(), filled + ballot.count());
        }
        task.sync();
        block
    }

    /// The weight of the projected variables that no clause is left with: those that are assigned, or free.
    #[inline(always)]
    pub fn settled_weight(&self) -> Value {
        let (task, problem) = (self.task, self.task.env());
        let (numbers, weights) = (problem.numbers(), task.read(problem.weights));
        let is_settled =
            |&variable: &u32| self.members.get(variable as usize) != 0 && !self.is_used(variable);
        let settled = own(task, problem.first_existential).filter(is_settled).map(|variable| 2 * variable);
        if weights.is_empty() {
            return numbers.power_of_two(total(
                task,
                settled.filter(|&literal| self.state(literal) == OPEN).count() as u32,
            ));
        }
        let weight = |negative: u32| match self.state(negative) {
            OPEN => numbers.add(weights[negative as usize], weights[negative as usize + 1]),
            state => weights[negative as usize + usize::from(state - FALSE)],
        };
        let multiply = |one, other| numbers.multiply(one, other);
        task.reduce(settled.map(weight).fold(numbers.one(), multiply), multiply)
    }

    #[inline(always)]
    pub fn is_used(&self, variable: u32) -> bool {
        self.scores.get(variable as usize) != 0
    }

    /// How many variables are in the clauses that are left, and how many of those are projected.
    #[inline(always)]
    pub fn count_used(&self) -> [u32; 2] {
        let first_existential = self.task.env().first_existential;
        let used = own(self.task, self.end).filter(|&variable| self.is_used(variable));
        let both =
            total(self.task, used.map(|variable| 1 | u32::from(variable < first_existential) << 16).sum());
        [both & 0xffff, both >> 16]
    }

    /// The literal to branch on first. Its variable is projected if any is, and has high scores on both sides.
    #[inline(always)]
    pub fn best_literal(&self) -> u32 {
        let first_existential = self.task.env().first_existential;
        let rank = |variable: u32| {
            let both = self.scores.get(variable as usize);
            let (negative, positive) = (u64::from(both & 0xffff), u64::from(both >> 16));
            let score = ((negative + 1) * (positive + 1)) | u64::from(variable < first_existential) << 40;
            score << 16 | u64::from(2 * variable + u32::from(positive > negative))
        };
        let best = own(self.task, self.end).filter(|&variable| self.is_used(variable)).map(rank).max();
        self.task.reduce(best.unwrap_or(0), u64::max) as u32 & 0xffff
    }

    /// Copies the clauses that are connected to `literal`, and the others, unless there are no others. From then
    /// on only the variables of the first count as used.
    #[inline(always)]
    pub fn split_off(&self, clauses: Cells<PackedClause>, literal: u32) -> Option<[Buffer<PackedClause>; 2]> {
        let (task, count) = (self.task, clauses.len() as u32);
        let reach = |literal: u32| self.states.set(literal as usize / 2, REACHED);
        let is_reached =
            |clause: PackedClause| clause.literals().any(|literal| self.state(literal) == REACHED);
        reach(literal);
        task.sync();
        let mut reached = 0;
        loop {
            let mut now = 0;
            for clause in
                own(task, count).map(|place| clauses.get(place as usize)).filter(|&clause| is_reached(clause))
            {
                clause.literals().for_each(reach);
                now += 1;
            }
            task.sync();
            match total(task, now) {
                now if now == count => return None,
                now if now == reached => break,
                now => reached = now,
            }
        }
        for variable in own(task, self.end).filter(|&variable| self.state(2 * variable) != REACHED) {
            self.scores.set(variable as usize, 0);
        }
        let connected = self.copy(clauses, reached, |clause| is_reached(clause).then_some(clause));
        Some([
            connected,
            self.copy(clauses, count - reached, |clause| (!is_reached(clause)).then_some(clause)),
        ])
    }

    /// There are at most [`MAX_NUMBERED`] used variables.
    #[inline(always)]
    pub fn into_numbering(self) -> Numbering<'a> {
        let (task, mut start, mut numbered) = (self.task, 0, 0);
        while start < self.end {
            let variable = start + task.lane();
            let is_used = variable < self.end && self.is_used(variable);
            let ballot = task.ballot(is_used);
            task.sync();
            if is_used {
                // No number exceeds its variable, so the score that this overwrites has been read.
                let number = numbered + ballot.before();
                self.states.set(variable as usize, number as u8);
                self.scores.set(number as usize, variable);
            }
            (start, numbered) = (start + task.size(), numbered + ballot.count());
        }
        task.sync();
        let (scores, first_spare) = (self.scores, MAX_NUMBERED as usize);
        Numbering {
            numbers: self.states,
            variables: scores.slice(0..first_spare),
            spare: scores.slice(first_spare..first_spare + SPARE_WORDS),
        }
    }
}
