//! Fixes the backbone: the literals that are true in every model.

use super::sat::Sat;
use super::store::{Outcome, Store, Unsatisfiable};
use crate::formula::Lit;

const STEPS_PER_LITERAL: usize = 20;
/// With no projected variable, the count is 1 or 0 as the solver answers, so it gets far more time.
const STEPS_IF_ALL_EXISTENTIAL: usize = 5000;

pub(super) fn fix_backbone(store: &mut Store) -> Outcome {
    store.purge_occurrences();
    let used: Vec<usize> =
        (0..store.variables().len()).filter(|&variable| store.frequency(variable) > 0).collect();
    let all_existential = used.iter().all(|&variable| store.variables()[variable].existential);
    let mut budget = store.budget(if all_existential { STEPS_IF_ALL_EXISTENTIAL } else { STEPS_PER_LITERAL });
    let clauses = store.clause_ids().map(|id| store.clause(id).iter().copied());
    let mut sat = Sat::new(store.variables().len(), clauses);
    match sat.solve(None, &mut budget) {
        None => return Ok(()),
        Some(false) => return Err(Unsatisfiable),
        Some(true) => {}
    }
    let value = |variable| Lit::new(variable, sat.holds(Lit::new(variable, true)));
    let mut candidates: Vec<Lit> = used.into_iter().map(value).collect();
    if all_existential {
        // Any one model gives the same count as all of them.
        candidates.drain(..).for_each(|literal| store.add_unit(literal));
    }
    while !budget.is_spent()
        && let Some(candidate) = candidates.pop()
    {
        match sat.solve(Some(!candidate), &mut budget) {
            Some(true) => candidates.retain(|&other| sat.holds(other)),
            Some(false) => {
                sat.add([candidate]);
                store.add_unit(candidate);
            }
            None => {}
        }
    }
    store.propagate()
}
