//! The solver's clauses, and unit propagation with two watched literals.

use super::trail::{Reason, Trail};
use crate::formula::Lit;

/// A learned clause whose literals were on no more levels than this is kept for good.
const CORE_GLUE: u32 = 2;
/// Half of the other learned clauses are dropped after this many more, and ever less often within one question.
const FIRST_REDUCTION: usize = 1000;
const REDUCTION_STEP: usize = 100;

/// The fields of a clause's header, by their distance from its first literal.
const LENGTH: usize = 1;
/// Where a new watch was last found. The next search starts there, or a long clause would take quadratic time.
const LAST_FOUND: usize = 2;
/// 1 if it took part in a conflict since the last reduction.
const IS_USED: usize = 3;
const HEADER: usize = 3;

#[derive(Clone, Copy)]
struct Watch {
    /// Another literal of the clause. If it is true, the clause need not be read.
    blocker: Lit,
    place: u32,
}

struct Learned {
    place: u32,
    /// The number of levels among its literals when it was learned.
    glue: u32,
}

/// A clause whose literals are all false.
pub(super) enum Conflict {
    Binary([Lit; 2]),
    Clause(u32),
}

pub(super) struct Clauses {
    /// For each literal, those that a binary clause makes true if it is false.
    binaries: Vec<Vec<Lit>>,
    /// For each literal, the longer clauses that have it first or second.
    watches: Vec<Vec<Watch>>,
    /// Those clauses, one after another, each behind a header. Its numbers are stored as literals, to be in the
    /// same cache line.
    arena: Vec<Lit>,
    /// They are last in the arena, in this order.
    learned: Vec<Learned>,
    /// Since the last [`end_question`](Self::end_question).
    reductions: usize,
    next_reduction: usize,
}

impl Clauses {
    pub fn new(variables: usize) -> Self {
        Self {
            binaries: vec![Vec::new(); 2 * variables],
            watches: vec![Vec::new(); 2 * variables],
            arena: Vec::new(),
            learned: Vec::new(),
            reductions: 0,
            next_reduction: FIRST_REDUCTION,
        }
    }

    /// Adds a clause of two literals or more. Returns the reason that it is for its first.
    pub fn add(&mut self, clause: &[Lit]) -> Reason {
        if let [first, second] = *clause {
            self.binaries[first.index()].push(second);
            self.binaries[second.index()].push(first);
            return Reason::Binary(second);
        }
        self.arena.extend([0, 2, clause.len()].map(Lit::from_index));
        let place = self.arena.len() as u32;
        self.arena.extend(clause);
        self.watches[clause[0].index()].push(Watch { blocker: clause[1], place });
        self.watches[clause[1].index()].push(Watch { blocker: clause[0], place });
        Reason::Clause(place)
    }

    /// Like [`add`](Self::add), for a clause that may be dropped again.
    pub fn learn(&mut self, clause: &[Lit], glue: u32) -> Reason {
        let reason = self.add(clause);
        if let Reason::Clause(place) = reason {
            self.learned.push(Learned { place, glue });
        }
        reason
    }

    pub fn get(&self, place: u32) -> &[Lit] {
        &self.arena[place as usize..][..self.arena[place as usize - LENGTH].index()]
    }

    pub fn mark_used(&mut self, place: u32) {
        self.arena[place as usize - IS_USED] = Lit::from_index(1);
    }

    /// Assigns what the clauses imply, up to the first conflict.
    pub fn propagate(&mut self, trail: &mut Trail) -> Result<(), Conflict> {
        while let Some(literal) = trail.next_to_propagate() {
            let falsified = !literal;
            for &implied in &self.binaries[falsified.index()] {
                match trail.value(implied) {
                    None => trail.assign(implied, Reason::Binary(falsified)),
                    Some(false) => return Err(Conflict::Binary([implied, falsified])),
                    Some(true) => {}
                }
            }
            let mut watches = std::mem::take(&mut self.watches[falsified.index()]);
            let outcome = self.visit(&mut watches, falsified, trail);
            self.watches[falsified.index()] = watches;
            outcome?;
        }
        Ok(())
    }

    /// Moves each of the `watches` of a `falsified` literal to another, or else assigns the clause's last one.
    #[inline]
    fn visit(&mut self, watches: &mut Vec<Watch>, falsified: Lit, trail: &mut Trail) -> Result<(), Conflict> {
        let mut next = 0;
        while let Some(watch) = watches.get_mut(next) {
            if trail.value(watch.blocker) == Some(true) {
                next += 1;
                continue;
            }
            let place = watch.place;
            let length = self.arena[place as usize - LENGTH].index();
            let (header, clause) =
                self.arena[place as usize - HEADER..][..HEADER + length].split_at_mut(HEADER);
            let other = if clause[0] == falsified { clause[1] } else { clause[0] };
            watch.blocker = other;
            if trail.value(other) == Some(true) {
                next += 1;
                continue;
            }
            (clause[0], clause[1]) = (other, falsified);
            let (start, can_hold) =
                (header[HEADER - LAST_FOUND].index(), |&at: &usize| trail.value(clause[at]) != Some(false));
            if let Some(found) = (start..length).find(can_hold).or_else(|| (2..start).find(can_hold)) {
                header[HEADER - LAST_FOUND] = Lit::from_index(found);
                clause.swap(1, found);
                self.watches[clause[1].index()].push(watches.swap_remove(next));
            } else if trail.value(other).is_none() {
                trail.assign(other, Reason::Clause(place));
                next += 1;
            } else {
                return Err(Conflict::Clause(place));
            }
        }
        Ok(())
    }

    /// A hard question needs many learned clauses, but they only slow the propagation in the easy ones after it.
    pub fn end_question(&mut self) {
        self.reductions = 0;
    }

    /// Now and then, drops the less useful half of the learned clauses.
    pub fn reduce(&mut self, trail: &mut Trail) {
        if self.learned.len() < self.next_reduction {
            return;
        }
        let is_reason = |clause: &[Lit], place| {
            trail.value(clause[0]) == Some(true) && trail.reason(clause[0]) == Reason::Clause(place)
        };
        let start = self.learned[0].place as usize - HEADER;
        let mut ranked = Vec::new();
        for Learned { place, glue } in std::mem::take(&mut self.learned) {
            let (clause, is_used) = (self.get(place), self.arena[place as usize - IS_USED].index() == 1);
            ranked.push((!is_reason(clause, place), glue > CORE_GLUE, !is_used, glue, clause.to_vec()));
        }
        ranked.sort_unstable();
        let needed = ranked.partition_point(|&(is_free, is_loose, ..)| !is_free || !is_loose);
        ranked.truncate(needed.midpoint(ranked.len()));

        self.arena.truncate(start);
        self.watches.iter_mut().for_each(|watches| watches.retain(|watch| (watch.place as usize) < start));
        for (is_free, _, _, glue, clause) in ranked {
            let reason = self.learn(&clause, glue);
            if !is_free {
                trail.set_reason(clause[0], reason);
            }
        }
        self.reductions += 1;
        // Each reduction copies the clauses that are kept for good, so it must wait longer as they grow.
        let interval = (FIRST_REDUCTION + REDUCTION_STEP * self.reductions).max(needed / 2);
        self.next_reduction = self.learned.len() + interval;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The most clauses that are held while 100,000 are learned, so many in each question.
    fn most_held(per_question: usize) -> usize {
        let (mut clauses, mut trail) = (Clauses::new(3), Trail::new(3));
        let learn = |number: usize| {
            clauses.learn(&[0, 1, 2].map(|variable| Lit::new(variable, true)), CORE_GLUE + 1);
            clauses.reduce(&mut trail);
            if number.is_multiple_of(per_question) {
                clauses.end_question();
            }
            clauses.learned.len()
        };
        (1..=100_000).map(learn).max().unwrap()
    }

    #[test]
    fn only_a_hard_question_holds_many_learned_clauses() {
        assert!(most_held(100) < 3 * FIRST_REDUCTION);
        assert!(most_held(100_000) > 6 * FIRST_REDUCTION);
    }
}
