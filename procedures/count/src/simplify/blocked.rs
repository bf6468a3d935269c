//! Deletes the clauses that are blocked on an existential literal: all their resolvents on it are tautologies.
//! An assignment that falsifies only such a clause becomes a model if that literal is flipped, so the projection
//! keeps its models.

use super::store::Store;
use crate::formula::Lit;

const STEPS_PER_LITERAL: usize = 200;

pub(super) fn delete_blocked(store: &mut Store) {
    let mut budget = store.budget(STEPS_PER_LITERAL);
    let is_existential = |store: &Store, literal: Lit| store.variables()[literal.variable()].existential;
    let mut pending: Vec<Lit> = store.literals().filter(|&literal| is_existential(store, literal)).collect();
    while let Some(literal) = pending.pop() {
        let partners = store.clauses_with(!literal);
        for id in store.clauses_with(literal) {
            let clause = store.clause(id);
            let clashes = |&partner: &u32| {
                budget.spend(store.clause(partner).len());
                store
                    .clause(partner)
                    .iter()
                    .any(|&other| other != !literal && clause.binary_search(&!other).is_ok())
            };
            if partners.iter().all(clashes) {
                // It may have been all that kept the clauses of these literals from being blocked.
                let opposites = store.delete(id).into_iter().map(|other| !other);
                pending.extend(opposites.filter(|&other| is_existential(store, other)));
            }
            if budget.is_spent() {
                return;
            }
        }
        budget.spend(1 + partners.len());
    }
}
