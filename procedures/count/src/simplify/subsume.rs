//! Subsumption, and strengthening by self-subsuming resolution.

use super::store::{Outcome, Store};
use crate::formula::Lit;

const STEPS_PER_LITERAL: usize = 100;
/// A clause whose variables are all in more clauses than this, as in a large at-most-one group, is not tried.
const MAX_FREQUENCY: usize = 500;

enum Effect {
    Subsumes,
    Removes(Lit),
}

/// What `short` does to `long`. Both are sorted.
fn effect(short: &[Lit], long: &[Lit]) -> Option<Effect> {
    if short.len() > long.len() {
        return None;
    }
    let mut effect = Effect::Subsumes;
    let mut rest = long.iter();
    for &literal in short {
        match (*rest.find(|other| other.variable() >= literal.variable())?, &effect) {
            (same, _) if same == literal => {}
            (opposite, Effect::Subsumes) if opposite == !literal => effect = Effect::Removes(opposite),
            _ => return None,
        }
    }
    Some(effect)
}

pub(super) fn subsume(store: &mut Store) -> Outcome {
    let mut budget = store.budget(STEPS_PER_LITERAL);
    while !budget.is_spent()
        && let Some(id) = store.pop_changed_clause()
    {
        let Some(&rarest) = store.clause(id).iter().min_by_key(|literal| store.frequency(literal.variable()))
        else {
            continue;
        };
        budget.spend(store.clause(id).len());
        if store.frequency(rarest.variable()) > MAX_FREQUENCY {
            continue;
        }
        for literal in [rarest, !rarest] {
            for place in 0..store.occurrences(literal).len() {
                let other = store.occurrences(literal)[place];
                budget.spend(1 + store.clause(other).len() / 4);
                match effect(store.clause(id), store.clause(other)).filter(|_| other != id) {
                    Some(Effect::Subsumes) => drop(store.delete(other)),
                    Some(Effect::Removes(literal)) => store.strengthen(other, literal),
                    None => {}
                }
            }
        }
        store.propagate()?;
    }
    Ok(())
}
