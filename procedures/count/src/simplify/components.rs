//! Free variables and connected components.

use super::store::Store;
use crate::formula::{Formula, Lit};
use crate::number::Factor;

/// The count is `factor` times the counts of `components`.
pub(crate) struct Simplified {
    pub factor: Factor,
    /// Connected, and each with a clause.
    pub components: Vec<Formula>,
}

pub(super) fn split(mut store: Store) -> Simplified {
    store.purge_occurrences();
    let (mut factor, mut components) = (store.factor(), Vec::new());
    let mut renamed = vec![None; store.variables().len()];
    for start in 0..renamed.len() {
        if !store.is_open(start) || renamed[start].is_some() {
            continue;
        }
        let component = take_component(&mut store, start, &mut renamed);
        let variable = store.variables()[start];
        if !component.clauses.is_empty() {
            components.push(component);
        } else if !variable.existential {
            factor.weight = factor.weight * (variable.weight(false) + variable.weight(true));
            factor.doublings += 1;
        }
    }
    Simplified { factor, components }
}

/// Moves out the clauses that are connected to `start`. `renamed` gets each variable's number in them.
fn take_component(store: &mut Store, start: usize, renamed: &mut [Option<usize>]) -> Formula {
    let mut component = Formula { variables: vec![store.variables()[start]], clauses: Vec::new() };
    renamed[start] = Some(0);
    let (mut pending, mut ids) = (vec![start], Vec::<u32>::new());
    while let Some(variable) = pending.pop() {
        Lit::both(variable).into_iter().for_each(|literal| ids.extend(store.occurrences(literal)));
        for id in ids.drain(..) {
            let mut clause = store.delete(id);
            for literal in &mut clause {
                let name = *renamed[literal.variable()].get_or_insert_with(|| {
                    pending.push(literal.variable());
                    component.variables.push(store.variables()[literal.variable()]);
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
