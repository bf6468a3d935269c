//! A partial assignment, in the order in which it was made.

use crate::formula::Lit;

/// Why a literal is true.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    /// It was assumed or decided, or is a unit.
    None,
    /// The other literal of a binary clause is false.
    Binary(Lit),
    /// All but the first literal of the clause at this place are false.
    Clause(u32),
}

pub(super) struct Trail {
    /// For each literal.
    values: Vec<Option<bool>>,
    /// For each variable. A unit has level 0 wherever it is on the trail, so no learned clause has it.
    levels: Vec<u32>,
    reasons: Vec<Reason>,
    literals: Vec<Lit>,
    /// Where each level from 1 on starts in `literals`.
    starts: Vec<usize>,
    /// How many of `literals` have been propagated.
    head: usize,
}

impl Trail {
    pub fn new(variables: usize) -> Self {
        Self {
            values: vec![None; 2 * variables],
            levels: vec![0; variables],
            reasons: vec![Reason::None; variables],
            literals: Vec::with_capacity(variables),
            starts: Vec::new(),
            head: 0,
        }
    }

    #[inline]
    pub fn value(&self, literal: Lit) -> Option<bool> {
        self.values[literal.index()]
    }

    pub fn level_of(&self, literal: Lit) -> u32 {
        self.levels[literal.variable()]
    }

    pub fn reason(&self, literal: Lit) -> Reason {
        self.reasons[literal.variable()]
    }

    pub fn level(&self) -> u32 {
        self.starts.len() as u32
    }

    /// Those of all levels up to `level`.
    pub fn literals(&self, level: u32) -> &[Lit] {
        &self.literals[..self.starts.get(level as usize).copied().unwrap_or(self.literals.len())]
    }

    pub fn open_level(&mut self) {
        self.starts.push(self.literals.len());
    }

    #[inline]
    pub fn assign(&mut self, literal: Lit, reason: Reason) {
        self.values[literal.index()] = Some(true);
        self.values[(!literal).index()] = Some(false);
        self.levels[literal.variable()] = self.level();
        self.reasons[literal.variable()] = reason;
        self.literals.push(literal);
    }

    pub fn assign_unit(&mut self, literal: Lit) {
        self.assign(literal, Reason::None);
        self.levels[literal.variable()] = 0;
    }

    /// For a clause that has moved.
    pub fn set_reason(&mut self, literal: Lit, reason: Reason) {
        self.reasons[literal.variable()] = reason;
    }

    #[inline]
    pub fn next_to_propagate(&mut self) -> Option<Lit> {
        self.literals.get(self.head).copied().inspect(|_| self.head += 1)
    }

    /// Undoes all levels above `level`, and shows each of their literals to `undone`.
    pub fn backtrack(&mut self, level: u32, mut undone: impl FnMut(Lit)) {
        let kept = self.literals(level).len();
        for literal in self.literals.drain(kept..) {
            self.values[literal.index()] = None;
            self.values[(!literal).index()] = None;
            undone(literal);
        }
        self.starts.truncate(level as usize);
        self.head = self.head.min(kept);
    }
}
