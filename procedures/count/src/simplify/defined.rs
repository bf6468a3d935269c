//! Makes projected the existential variables whose values the projected ones determine. That keeps the count,
//! and lets tables and the search take them in any order. A projection onto an independent support thus
//! becomes the plain count.
//!
//! By Padoa's method, a variable is defined unless two models agree on the projection and differ on it.

use std::time::Instant;

use super::store::Store;
use crate::formula::Lit;
use crate::sat::Oracle;

/// Each variable that is found defined makes the questions about others easier, so the hard ones wait.
const CONFLICTS_BY_ROUND: [u32; 3] = [20, 300, 5000];

pub(super) fn project_defined(store: &mut Store, deadline: Instant) {
    store.purge_occurrences();
    let count = store.variables().len();
    let existential: Vec<bool> = store.variables().iter().map(|variable| variable.existential).collect();
    let mut candidates: Vec<Lit> = (0..count)
        .filter(|&variable| existential[variable] && store.frequency(variable) > 0)
        .map(|variable| Lit::new(variable, true))
        .collect();
    if candidates.is_empty() {
        return;
    }
    // The second model has its own existential variables, and shares the others.
    let twin = |literal: Lit| match existential[literal.variable()] {
        true => Lit::new(count + literal.variable(), literal.is_positive()),
        false => literal,
    };
    let mut oracle = Oracle::until(deadline, 2 * count, store.clauses());
    for clause in store.clauses().filter(|clause| clause.iter().any(|&literal| twin(literal) != literal)) {
        oracle.add(clause.iter().copied().map(twin));
    }
    for conflicts in CONFLICTS_BY_ROUND {
        let mut undecided = Vec::new();
        while let Some(candidate) = candidates.pop() {
            match oracle.solve([candidate, !twin(candidate)], Some(conflicts)) {
                Some(true) => {
                    let model = oracle.model();
                    let agrees = |&other: &Lit| model.holds(other) == model.holds(twin(other));
                    candidates.retain(agrees);
                    undecided.retain(agrees);
                }
                Some(false) => {
                    oracle.add([!candidate, twin(candidate)]);
                    oracle.add([candidate, !twin(candidate)]);
                    store.make_projected(candidate.variable(), &[]);
                }
                None => undecided.push(candidate),
            }
        }
        candidates = undecided;
    }
    store.touch_all();
}
