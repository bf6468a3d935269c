//! Bit-sliced unit propagation: a word has a bit for each of 256 partial assignments, so one visit to a clause
//! serves them all. They are the *rows* of a truth table over a formula's first variables.

use std::ops::{BitAnd, BitOr, Not, Range};

use crate::formula::{Lit, TRUTH_TABLES, WORD_VARIABLES};

/// The most variables that the rows can tell apart.
pub(crate) const ROW_VARIABLES: usize = 8;
const WORDS: usize = 1 << (ROW_VARIABLES - WORD_VARIABLES);

/// A set of rows. Bit `v` of a row's number is the value of variable `v`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Rows([u64; WORDS]);

impl Rows {
    pub const NONE: Self = Self([0; WORDS]);
    pub const ALL: Self = Self([u64::MAX; WORDS]);

    /// Those in which a literal of the first [`ROW_VARIABLES`] is true.
    pub fn with(literal: Lit) -> Self {
        let positive = Self(std::array::from_fn(|word| match literal.variable() {
            variable @ ..WORD_VARIABLES => TRUTH_TABLES[variable],
            variable => u64::MAX * (word >> (variable - WORD_VARIABLES) & 1) as u64,
        }));
        if literal.is_positive() { positive } else { !positive }
    }

    /// One row for each assignment of the first `variables`.
    pub fn over(variables: usize) -> Self {
        (variables..ROW_VARIABLES).fold(Self::ALL, |rows, unused| rows & Self::with(Lit::new(unused, false)))
    }

    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    pub fn len(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn words(&self) -> &[u64] {
        &self.0
    }
}

impl BitAnd for Rows {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitOr for Rows {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl Not for Rows {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}

/// Clauses, and a partial assignment for each row.
#[derive(Default)]
pub(crate) struct Sliced {
    /// For each literal, those that a binary clause makes true if it is false.
    binaries: Vec<Vec<Lit>>,
    /// For each literal, the longer clauses that have it, as ranges of `literals`.
    occurrences: Vec<Vec<Range<u32>>>,
    literals: Vec<Lit>,
    assignments: Assignments,
}

#[derive(Default)]
struct Assignments {
    /// For each literal, the rows in which it is true.
    holds: Vec<Rows>,
    /// For each literal, those of them in which it is yet to be propagated.
    waiting: Vec<Rows>,
    /// The literals with such rows.
    queue: std::collections::VecDeque<Lit>,
    /// What has been propagated, in order.
    trail: Vec<(Lit, Rows)>,
}

impl Assignments {
    /// Returns the rows in which the literal is false already.
    #[inline(always)]
    fn assign(&mut self, literal: Lit, rows: Rows) -> Rows {
        let new = rows & !self.holds[literal.index()];
        if new.is_empty() {
            return Rows::NONE;
        }
        if self.waiting[literal.index()].is_empty() {
            self.queue.push_back(literal);
        }
        self.waiting[literal.index()] = self.waiting[literal.index()] | new;
        self.holds[literal.index()] = self.holds[literal.index()] | new;
        new & self.holds[(!literal).index()]
    }

    /// Assigns the last literal of a clause where it is a unit among `rows`. Returns the rows in which it is false.
    #[inline(always)]
    fn visit(&mut self, clause: &[Lit], rows: Rows) -> Rows {
        let (mut has_one, mut has_two) = (Rows::NONE, Rows::NONE);
        for &literal in clause {
            let can_hold = !self.holds[(!literal).index()];
            (has_one, has_two) = (has_one | can_hold, has_two | has_one & can_hold);
        }
        let short = rows & !has_two;
        if !short.is_empty() {
            for &literal in clause {
                self.assign(literal, short & !self.holds[(!literal).index()]);
            }
        }
        short & !has_one
    }

    /// Takes back, in `rows`, all but the first `kept` entries of the trail.
    fn undo(&mut self, kept: usize, rows: Rows) {
        for &(literal, assigned) in &self.trail[kept..] {
            self.holds[literal.index()] = self.holds[literal.index()] & !(assigned & rows);
        }
    }
}

impl Sliced {
    /// Starts afresh, with no clauses. It keeps its allocations.
    pub fn reset(&mut self, variables: usize) {
        let Self { binaries, occurrences, literals, assignments } = self;
        binaries.resize(binaries.len().max(2 * variables), Vec::new());
        occurrences.resize(binaries.len(), Vec::new());
        binaries[..2 * variables].iter_mut().for_each(Vec::clear);
        occurrences[..2 * variables].iter_mut().for_each(Vec::clear);
        literals.clear();
        assignments.holds.clear();
        assignments.holds.resize(2 * variables, Rows::NONE);
        assignments.waiting.resize(binaries.len(), Rows::NONE);
        assignments.trail.clear();
    }

    /// Adds a clause of two literals or more, before any is assigned.
    pub fn add(&mut self, clause: impl Iterator<Item = Lit>) {
        let start = self.literals.len();
        self.literals.extend(clause);
        if let [one, other] = self.literals[start..] {
            self.binaries[one.index()].push(other);
            self.binaries[other.index()].push(one);
            self.literals.truncate(start);
        }
        for literal in &self.literals[start..] {
            self.occurrences[literal.index()].push(start as u32..self.literals.len() as u32);
        }
    }

    /// Gives the first `variables` the values of each row, and propagates. Returns the rows with a conflict.
    pub fn assume_rows(&mut self, variables: usize) -> Rows {
        for literal in (0..variables).flat_map(Lit::both) {
            self.assignments.assign(literal, Rows::with(literal) & Rows::over(variables));
        }
        self.propagate()
    }

    /// Returns those of `rows` that it can complete to a model. It decides the `preferred` literals in turn, which
    /// are one of each open variable. After a conflict it takes the opposite, and after a second it gives that row up.
    pub fn complete(&mut self, mut rows: Rows, preferred: impl Iterator<Item = Lit>) -> Rows {
        let start = self.assignments.trail.len();
        for literal in preferred {
            let holds = &self.assignments.holds;
            let open = rows & !(holds[literal.index()] | holds[(!literal).index()]);
            if open.is_empty() {
                continue;
            }
            let before = self.assignments.trail.len();
            let failed = self.decide(literal, open);
            if !failed.is_empty() {
                self.assignments.undo(before, failed);
                rows = rows & !self.decide(!literal, failed);
            }
        }
        self.assignments.undo(start, Rows::ALL);
        self.assignments.trail.truncate(start);
        rows
    }

    /// Whether any clause of more than two literals has this one.
    pub fn is_in_long_clause(&self, literal: Lit) -> bool {
        !self.occurrences[literal.index()].is_empty()
    }

    fn decide(&mut self, literal: Lit, rows: Rows) -> Rows {
        self.assignments.assign(literal, rows);
        self.propagate()
    }

    /// Returns the rows with a conflict.
    fn propagate(&mut self) -> Rows {
        let Self { binaries, occurrences, literals, assignments } = self;
        let mut conflicts = Rows::NONE;
        while let Some(literal) = assignments.queue.pop_front() {
            let assigned = std::mem::replace(&mut assignments.waiting[literal.index()], Rows::NONE);
            assignments.trail.push((literal, assigned));
            let rows = assigned & !conflicts;
            if rows.is_empty() {
                continue;
            }
            for &implied in &binaries[(!literal).index()] {
                conflicts = conflicts | assignments.assign(implied, rows);
            }
            for Range { start, end } in &occurrences[(!literal).index()] {
                conflicts = conflicts | assignments.visit(&literals[*start as usize..*end as usize], rows);
            }
        }
        conflicts
    }
}
