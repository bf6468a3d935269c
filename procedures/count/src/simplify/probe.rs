//! What trial assignments reveal: failed and equivalent literals, and needless clauses.

use super::store::Store;
use super::{Budget, Outcome};
use crate::formula::Lit;

const STEPS_PER_LITERAL: usize = 100;

/// Trial assignments on top of a store.
struct Trail {
    holds: Vec<bool>,
    literals: Vec<Lit>,
    budget: Budget,
}

impl Trail {
    fn new(store: &mut Store) -> Self {
        store.tidy();
        let holds = vec![false; store.occurrences.len()];
        Self { holds, literals: Vec::new(), budget: store.budget(STEPS_PER_LITERAL) }
    }

    fn push(&mut self, literal: Lit) {
        self.holds[literal.index()] = true;
        self.literals.push(literal);
    }

    /// Propagates an unassigned literal through all clauses but `ignored`. Returns false on a conflict.
    fn assume(&mut self, literal: Lit, store: &Store, ignored: Option<u32>) -> bool {
        let mut done = self.literals.len();
        self.push(literal);
        while !self.budget.is_spent()
            && let Some(&next) = self.literals.get(done)
        {
            done += 1;
            for &id in &store.occurrences[(!next).index()] {
                let clause = store.clause(id);
                self.budget.spend(1 + clause.len() / 8);
                if clause.is_empty() || Some(id) == ignored {
                    continue;
                }
                let mut possible = clause.iter().filter(|&&other| !self.holds[(!other).index()]);
                match (possible.next(), possible.next()) {
                    (None, _) => return false,
                    (Some(&only), None) if !self.holds[only.index()] => self.push(only),
                    _ => {}
                }
            }
        }
        true
    }

    fn clear(&mut self) {
        self.literals.drain(..).for_each(|literal| self.holds[literal.index()] = false);
    }
}

impl Store {
    /// Fixes the opposites of failed literals, and links literals that imply each other.
    pub(super) fn probe(&mut self) -> Outcome {
        let mut trail = Trail::new(self);
        let mut implied: Vec<Vec<Lit>> = Vec::new();
        let mut links = Vec::new();
        for literal in (0..self.occurrences.len()).map(Lit::from_index) {
            if trail.assume(literal, self, None) {
                let implies_it = |other: &&Lit| {
                    implied.get(other.index()).is_some_and(|list| list.binary_search(&literal).is_ok())
                };
                links.extend(trail.literals.iter().find(implies_it).map(|&other| (literal, other)));
            } else {
                self.units.push(!literal);
            }
            let mut consequences = trail.literals.clone();
            consequences.sort_unstable();
            implied.push(consequences);
            trail.clear();
        }
        for (one, other) in links {
            if !self.keep_graph {
                self.add(vec![!one, other])?;
                self.add(vec![one, !other])?;
            }
        }
        self.propagate()
    }

    /// Deletes the clauses and literals that the other clauses make needless, the longest first.
    pub(super) fn vivify(&mut self) -> Outcome {
        let mut trail = Trail::new(self);
        let mut ids: Vec<u32> =
            (0..self.clauses.len() as u32).filter(|&id| !self.clause(id).is_empty()).collect();
        ids.sort_by_key(|&id| std::cmp::Reverse(self.clause(id).len()));
        for id in ids {
            for literal in self.clause(id).to_vec() {
                if trail.budget.is_spent() || self.clause(id).is_empty() {
                    break;
                } else if trail.holds[(!literal).index()] {
                    trail.budget.spend(self.clause(id).len());
                    self.strengthen(id, literal);
                } else if trail.holds[literal.index()] || !trail.assume(!literal, self, Some(id)) {
                    self.delete(id);
                }
            }
            trail.clear();
        }
        self.propagate()
    }
}
