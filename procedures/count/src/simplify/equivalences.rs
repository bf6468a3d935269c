//! Merges equivalent literals: the strongly connected components of the binary clauses' implications.

use super::store::{Outcome, Store, Unsatisfiable};
use crate::formula::Lit;

pub(super) fn merge_equivalences(store: &mut Store) -> Outcome {
    let mut replacements: Vec<Lit> = store.literals().collect();
    let mut merged = Vec::new();
    for class in equivalence_classes(store) {
        // A projected variable is kept rather than an existential one.
        let preference =
            |literal: &&Lit| (store.variables()[literal.variable()].existential, literal.variable());
        let &kept = class.iter().min_by_key(preference).expect("a class has members");
        if class.contains(&!kept) {
            return Err(Unsatisfiable);
        }
        // The negations of a class are a class too. Only the one whose kept literal is positive is merged.
        for literal in class.into_iter().filter(|&literal| kept.is_positive() && literal != kept) {
            store.merge_variable(literal, kept.variable());
            replacements[literal.index()] = kept;
            replacements[(!literal).index()] = !kept;
            merged.extend([literal, !literal]);
        }
    }
    for literal in merged {
        for id in store.clauses_with(literal) {
            let clause = store.delete(id);
            store.add(clause.iter().map(|literal| replacements[literal.index()]).collect())?;
        }
    }
    store.propagate()
}

/// Kosaraju's algorithm. The reverse of `a → b` needs no list of its own, since it is `¬b → ¬a`.
fn equivalence_classes(store: &Store) -> Vec<Vec<Lit>> {
    let implied_by = |literal: Lit, id: u32| match *store.clause(id) {
        [first, other] | [other, first] if first == !literal => Some(other),
        _ => None,
    };
    let implied =
        |literal: Lit| store.occurrences(!literal).iter().filter_map(move |&id| implied_by(literal, id));
    let mut waiting = vec![false; store.literals().len()];
    let mut finished = Vec::new();
    let mut path = Vec::new();
    for start in (0..waiting.len()).map(Lit::from_index) {
        if !std::mem::replace(&mut waiting[start.index()], true) {
            path.push((start, implied(start)));
        }
        while let Some((literal, successors)) = path.last_mut() {
            if let Some(next) = successors.find(|next| !waiting[next.index()]) {
                waiting[next.index()] = true;
                path.push((next, implied(next)));
            } else {
                finished.push(*literal);
                path.pop();
            }
        }
    }
    let mut classes = Vec::new();
    let mut class = Vec::new();
    for start in finished.into_iter().rev() {
        let mut claim = |literal: &Lit| std::mem::take(&mut waiting[literal.index()]);
        class.clear();
        class.extend(Some(start).filter(&mut claim));
        let mut done = 0;
        while let Some(&member) = class.get(done) {
            class.extend(implied(!member).map(|literal| !literal).filter(&mut claim));
            done += 1;
        }
        if class.len() > 1 {
            classes.push(class.clone());
        }
    }
    classes
}
