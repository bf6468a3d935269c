//! What trial assignments reveal: failed and equivalent literals, and redundant clauses.

use super::budget::Budget;
use super::store::{Outcome, Store};
use crate::formula::Lit;

const STEPS_PER_LITERAL: usize = 100;

/// Trial assignments and what they imply, which leave the store as it is.
struct Trail {
    holds: Vec<bool>,
    literals: Vec<Lit>,
    budget: Budget,
}

impl Trail {
    fn new(store: &mut Store) -> Self {
        store.purge_occurrences();
        let holds = vec![false; store.literals().len()];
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
            for &id in store.occurrences(!next) {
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

/// Assumes each literal in turn. One that leads to a conflict is false, and two that imply each other get
/// the clauses that make them equivalent.
pub(super) fn probe(store: &mut Store, keep_graph: bool) -> Outcome {
    let mut trail = Trail::new(store);
    let mut implied: Vec<Vec<Lit>> = Vec::new();
    let mut links = Vec::new();
    for literal in store.literals() {
        if trail.assume(literal, store, None) {
            let implies_it = |other: &&Lit| {
                implied.get(other.index()).is_some_and(|list| list.binary_search(&literal).is_ok())
            };
            links.extend(trail.literals.iter().find(implies_it).map(|&other| (literal, other)));
        } else {
            store.add_unit(!literal);
        }
        let mut consequences = trail.literals.clone();
        consequences.sort_unstable();
        implied.push(consequences);
        trail.clear();
    }
    if !keep_graph {
        for (one, other) in links {
            store.add(vec![!one, other])?;
            store.add(vec![one, !other])?;
        }
    }
    store.propagate()
}

/// Deletes the clauses and literals that the other clauses make redundant, the longest first.
pub(super) fn vivify(store: &mut Store) -> Outcome {
    let mut trail = Trail::new(store);
    let mut ids = Vec::from_iter(store.clause_ids());
    ids.sort_by_key(|&id| std::cmp::Reverse(store.clause(id).len()));
    for id in ids {
        for literal in store.clause(id).to_vec() {
            if trail.budget.is_spent() || store.clause(id).is_empty() {
                break;
            } else if trail.holds[(!literal).index()] {
                trail.budget.spend(store.clause(id).len());
                store.strengthen(id, literal);
            } else if trail.holds[literal.index()] || !trail.assume(!literal, store, Some(id)) {
                store.delete(id);
            }
        }
        trail.clear();
    }
    store.propagate()
}
