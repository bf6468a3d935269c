//! Free variables and connected components.

use super::store::Store;
use crate::formula::{Formula, Lit};
use crate::number::Number;

/// The count is `factor` times the counts of `components`.
pub(crate) struct Simplified {
    pub factor: Number,
    /// Connected, and each with a clause.
    pub components: Vec<Formula>,
}

pub(super) fn split(mut store: Store) -> Simplified {
    store.purge_occurrences();
    let (mut factors, mut components) = (store.take_factors(), Vec::new());
    let mut renamed = vec![None; store.variables().len()];
    for start in 0..renamed.len() {
        if !store.is_open(start) || renamed[start].is_some() {
            continue;
        }
        if store.frequency(start) == 0 {
            factors.push(store.variables()[start].free_weight());
        } else {
            components.push(take_component(&mut store, start, &mut renamed));
        }
    }
    Simplified { factor: factors.into_iter().product(), components }
}

/// Moves out the clauses that are connected to `start`. `renamed` gets each variable's number in them.
fn take_component(store: &mut Store, start: usize, renamed: &mut [Option<usize>]) -> Formula {
    let mut component = Formula { variables: vec![store.variables()[start].clone()], clauses: Vec::new() };
    renamed[start] = Some(0);
    let (mut pending, mut ids) = (vec![start], Vec::<u32>::new());
    while let Some(variable) = pending.pop() {
        Lit::both(variable).into_iter().for_each(|literal| ids.extend(store.occurrences(literal)));
        for id in ids.drain(..) {
            let mut clause = store.delete(id);
            for literal in &mut clause {
                let name = *renamed[literal.variable()].get_or_insert_with(|| {
                    pending.push(literal.variable());
                    component.variables.push(store.variables()[literal.variable()].clone());
                    component.variables.len() - 1
                });
                *literal = Lit::new(name, literal.is_positive());
            }
            if !clause.is_empty() {
                clause.sort_unstable();
                component.clauses.push(clause);
            }
        }
    }
    component
}
