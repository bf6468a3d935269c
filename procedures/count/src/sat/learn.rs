//! Conflict analysis: the clause of the first unique implication point, without its redundant literals.

use super::clauses::{Clauses, Conflict};
use super::trail::{Reason, Trail};
use crate::formula::Lit;

/// How far back the reasons of a literal are followed to show it redundant.
const MAX_DEPTH: u32 = 32;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    None,
    /// In the clause, resolved away, or implied by literals that are.
    Covered,
    Needed,
}

pub(super) struct Learner {
    marks: Vec<Mark>,
    marked: Vec<usize>,
    clause: Vec<Lit>,
}

impl Learner {
    pub fn new(variables: usize) -> Self {
        Self { marks: vec![Mark::None; variables], marked: Vec::new(), clause: Vec::new() }
    }

    /// The clause to learn, by falling level. Only its first literal is on the trail's last level, which has
    /// one decision. `involved` sees each variable that took part.
    pub fn analyze(
        &mut self,
        conflict: Conflict,
        trail: &Trail,
        clauses: &mut Clauses,
        mut involved: impl FnMut(usize),
    ) -> &[Lit] {
        self.clause.clear();
        let mut open = match conflict {
            Conflict::Binary(literals) => self.resolve(&literals, trail),
            Conflict::Clause(place) => {
                clauses.mark_used(place);
                self.resolve(clauses.get(place), trail)
            }
        };
        let mut earlier = trail.literals(trail.level()).iter().rev().copied();
        let implication_point = loop {
            let literal = earlier.find(|literal| self.marks[literal.variable()] == Mark::Covered);
            let literal = literal.expect("a conflict has a literal of the last level");
            open -= 1;
            open += match trail.reason(literal) {
                _ if open == 0 => break literal,
                Reason::Binary(other) => self.resolve(&[other], trail),
                Reason::Clause(place) => {
                    clauses.mark_used(place);
                    self.resolve(&clauses.get(place)[1..], trail)
                }
                Reason::None => unreachable!("the decision is the last to be open"),
            };
        };
        self.marked.iter().for_each(|&variable| involved(variable));

        let mut clause = std::mem::take(&mut self.clause);
        clause.retain(|&literal| !self.is_implied(literal, 0, trail, clauses));
        clause.push(!implication_point);
        clause.sort_unstable_by_key(|&literal| std::cmp::Reverse(trail.level_of(literal)));
        self.marked.drain(..).for_each(|variable| self.marks[variable] = Mark::None);
        self.clause = clause;
        &self.clause
    }

    /// Takes in false `literals`. Returns how many are new and of the last level.
    fn resolve(&mut self, literals: &[Lit], trail: &Trail) -> usize {
        let mut open = 0;
        for &literal in literals {
            if self.marks[literal.variable()] == Mark::None && trail.level_of(literal) > 0 {
                self.mark(literal, Mark::Covered);
                if trail.level_of(literal) == trail.level() { open += 1 } else { self.clause.push(literal) }
            }
        }
        open
    }

    fn mark(&mut self, literal: Lit, mark: Mark) {
        self.marks[literal.variable()] = mark;
        self.marked.push(literal.variable());
    }

    /// Whether `literal` is false because other literals of the clause are.
    fn is_implied(&mut self, literal: Lit, depth: u32, trail: &Trail, clauses: &Clauses) -> bool {
        let mut is_covered = |other: Lit| {
            if self.marks[other.variable()] == Mark::None {
                let is_implied = trail.level_of(other) == 0
                    || depth < MAX_DEPTH && self.is_implied(other, depth + 1, trail, clauses);
                self.mark(other, if is_implied { Mark::Covered } else { Mark::Needed });
            }
            self.marks[other.variable()] == Mark::Covered
        };
        match trail.reason(literal) {
            Reason::None => false,
            Reason::Binary(other) => is_covered(other),
            Reason::Clause(place) => clauses.get(place)[1..].iter().copied().all(is_covered),
        }
    }
}
