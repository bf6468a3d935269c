//! Bounded variable elimination: replaces a variable's clauses with their resolvents.
//!
//! That keeps the count if the variable is existential, or is *defined*: projected variables fix its value,
//! as a gate's inputs do its output. Summing over a defined variable is the same as OR. So a defined
//! existential variable that cannot be resolved away is made projected, and need no longer come first in the
//! elimination order.

use super::budget::Budget;
use super::edges::Edges;
use super::store::{Outcome, Store, Unsatisfiable};
use crate::formula::{Clause, Lit, TRUTH_TABLES, WORD_VARIABLES, normalize};
use crate::sat::{Cdcl, Oracle};

const STEPS_PER_LITERAL: usize = 200;
/// For the question whether a variable is defined.
const MAX_CONFLICTS: u32 = 100;
const MAX_RESOLUTIONS: usize = 400;
/// A variable's clauses are not examined if they have more literals than this.
const MAX_LITERALS: usize = 5000;
/// Under [`Edges::Any`], an existential variable stays if its resolvents would have over this many times its
/// clauses' literals. The search never branches on it, so losing it is not worth long clauses in place of binary ones.
const MAX_GROWTH: usize = 2;

/// The variable that takes over an eliminated one's edges in the primal graph.
enum Replacement {
    /// The resolvents add no edge, or may add any.
    NotNeeded,
    Variable(usize),
}

/// With an `oracle` that holds the formula, a variable may be defined by more than its own clauses.
pub(super) fn eliminate(store: &mut Store, edges: Edges, mut oracle: Option<&mut Oracle>) -> Outcome {
    if oracle.is_some() {
        store.touch_all();
    }
    let mut budget = store.budget(STEPS_PER_LITERAL);
    // Each change touches its neighbours, so one pass removes a whole chain of gates.
    let mut pending: Vec<usize> =
        (0..store.variables().len()).filter(|&variable| store.is_touched(variable)).collect();
    pending.sort_by_key(|&variable| std::cmp::Reverse(store.frequency(variable)));
    while !budget.is_spent()
        && let Some(variable) = pending.pop()
    {
        if store.take_touched(variable) && store.is_open(variable) {
            let neighbours = try_eliminate(store, variable, edges, oracle.as_deref_mut(), &mut budget)?;
            pending.extend(neighbours.into_iter().filter(|&other| store.frequency(other) <= MAX_RESOLUTIONS));
        }
    }
    Ok(())
}

/// Returns the variable's neighbours if it was eliminated or made projected, and else none.
fn try_eliminate(
    store: &mut Store,
    variable: usize,
    edges: Edges,
    oracle: Option<&mut Oracle>,
    budget: &mut Budget,
) -> Result<Vec<usize>, Unsatisfiable> {
    let [if_false, if_true] = &store.variables()[variable].weights;
    let has_equal_weights = if_false == if_true;
    let existential = store.variables()[variable].existential;
    let sides = Lit::both(variable).map(|literal| store.clauses_with(literal));
    let ids = sides.concat();
    let size: usize = ids.iter().map(|&id| store.clause(id).len()).sum();
    let is_pure = existential && sides.iter().any(Vec::is_empty);
    budget.spend(ids.len());
    if ids.is_empty() || !has_equal_weights || (size > MAX_LITERALS && !is_pure) {
        return Ok(Vec::new());
    }
    budget.spend(size);
    let neighbours = variables_of(store, &ids, variable);
    let most_literals = if existential && edges == Edges::Any { MAX_GROWTH * size } else { usize::MAX };
    if let Some(resolvents) = resolvents(store, variable, &sides, budget)
        && resolvents.iter().map(Vec::len).sum::<usize>() <= most_literals
        && let Some(replacement) = replacement(store, &resolvents, edges, budget)
        && (existential || is_defined(store, variable, &ids, oracle, budget))
    {
        let replacement = match replacement {
            Replacement::NotNeeded => None,
            Replacement::Variable(other) => Some(other),
        };
        store.resolve_variable(variable, &ids, resolvents, replacement)?;
    } else if existential && is_defined(store, variable, &ids, None, budget) {
        store.make_projected(variable, &neighbours);
    } else {
        return Ok(Vec::new());
    }
    Ok(neighbours)
}

fn variables_of(store: &Store, ids: &[u32], except: usize) -> Vec<usize> {
    let variables = ids.iter().flat_map(|&id| store.clause(id)).map(|literal| literal.variable());
    let mut variables: Vec<_> = variables.filter(|&other| other != except).collect();
    variables.sort_unstable();
    variables.dedup();
    variables
}

/// `None` if they would outnumber the clauses that they replace.
fn resolvents(
    store: &Store,
    variable: usize,
    [negative, positive]: &[Vec<u32>; 2],
    budget: &mut Budget,
) -> Option<Vec<Clause>> {
    if negative.len() * positive.len() > MAX_RESOLUTIONS {
        return None;
    }
    let mut resolvents = Vec::new();
    let mut resolvent = Vec::new();
    for (&one, &other) in negative.iter().flat_map(|one| positive.iter().map(move |other| (one, other))) {
        resolvent.clear();
        let literals = store.clause(one).iter().chain(store.clause(other));
        resolvent.extend(literals.filter(|literal| literal.variable() != variable));
        budget.spend(resolvent.len());
        if normalize(&mut resolvent) {
            resolvents.push(resolvent.clone());
        }
        if resolvents.len() > negative.len() + positive.len() {
            return None;
        }
    }
    Some(resolvents)
}

/// The variable that is on every edge that the resolvents add. The elimination is then the contraction of an
/// edge, which cannot raise the treewidth. `None` if there is no such variable.
fn replacement(
    store: &Store,
    resolvents: &[Clause],
    edges: Edges,
    budget: &mut Budget,
) -> Option<Replacement> {
    if edges == Edges::Any {
        return Some(Replacement::NotNeeded);
    }
    let mut candidates: Option<Vec<usize>> = None;
    for clause in resolvents {
        for (place, one) in clause.iter().enumerate() {
            for other in &clause[..place] {
                let edge = [one.variable(), other.variable()];
                if share_a_clause(store, edge, budget) {
                    continue;
                }
                let candidates = candidates.get_or_insert_with(|| edge.to_vec());
                candidates.retain(|end| edge.contains(end));
                if candidates.is_empty() || edges == Edges::Kept {
                    return None;
                }
            }
            if budget.is_spent() {
                return None;
            }
        }
    }
    Some(candidates.map_or(Replacement::NotNeeded, |candidates| Replacement::Variable(candidates[0])))
}

fn share_a_clause(store: &Store, mut edge: [usize; 2], budget: &mut Budget) -> bool {
    edge.sort_by_key(|&end| store.frequency(end));
    budget.spend(store.frequency(edge[0]));
    let holds = |id, end| store.clause(id).binary_search_by_key(&end, |literal| literal.variable()).is_ok();
    let mut ids = Lit::both(edge[0]).into_iter().flat_map(|literal| store.occurrences(literal));
    ids.any(|&id| holds(id, edge[1]) && holds(id, edge[0]))
}

/// Whether no assignment of the projected neighbours leaves `variable` free to take both values. Only those
/// assignments count that the `oracle` can extend to a model, if there is one.
fn is_defined(
    store: &Store,
    variable: usize,
    ids: &[u32],
    oracle: Option<&mut Oracle>,
    budget: &mut Budget,
) -> bool {
    let others = |id| store.clause(id).iter().copied().filter(|literal| literal.variable() != variable);
    let all_projected =
        |&id: &u32| others(id).all(|literal| !store.variables()[literal.variable()].existential);
    let ids: Vec<u32> = ids.iter().copied().filter(all_projected).collect();
    let has = |positive| ids.iter().any(|&id| store.clause(id).contains(&Lit::new(variable, positive)));
    if !has(false) || !has(true) {
        return false;
    }
    // It is free exactly where its clauses are satisfied without it.
    let inputs = variables_of(store, &ids, variable);
    let local = |literal: Lit| {
        Lit::new(inputs.partition_point(|&input| input < literal.variable()), literal.is_positive())
    };
    let is_gate = if inputs.len() <= WORD_VARIABLES {
        let table =
            |literal: Lit| TRUTH_TABLES[literal.variable()] ^ if literal.is_positive() { 0 } else { !0 };
        let clause_table = |&id| others(id).map(local).map(table).fold(0, |any, table| any | table);
        ids.iter().map(clause_table).fold(!0, |all, table| all & table) == 0
    } else {
        budget.spend(1000 + 20 * ids.len());
        let clauses: Vec<Clause> = ids.iter().map(|&id| others(id).map(local).collect()).collect();
        let (mut solver, scope) = (Cdcl::new(inputs.len(), &clauses), Vec::from_iter(0..inputs.len() as u32));
        !solver.assume(&[]) || solver.solve(&scope, MAX_CONFLICTS) == Some(false)
    };
    is_gate
        || oracle.is_some_and(|oracle| {
            oracle.solve_with_clauses(ids.iter().map(|&id| others(id)), MAX_CONFLICTS) == Some(false)
        })
}
