//! Bounded variable elimination: replaces a variable's clauses with their resolvents.
//!
//! That keeps the count if the variable is existential, or is *defined*: projected variables fix its value,
//! as a gate's inputs do its output. Summing over a defined variable is the same as OR. So a defined
//! existential variable that cannot be resolved away is made projected, and need no longer come first in the
//! elimination order.

use super::budget::Budget;
use super::sat::Sat;
use super::store::{Outcome, Store, Unsatisfiable};
use crate::formula::{Clause, Lit, normalize};

const STEPS_PER_LITERAL: usize = 200;
const MAX_RESOLUTIONS: usize = 400;
/// A variable's clauses are not examined if they have more literals than this.
const MAX_LITERALS: usize = 5000;
/// The truth table of each of six inputs. A gate with no more is checked in one word, without the SAT solver.
const TRUTH_TABLES: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// The variable that takes over an eliminated one's edges in the primal graph.
enum Replacement {
    /// The resolvents add no edge.
    NotNeeded,
    Variable(usize),
}

pub(super) fn eliminate(store: &mut Store, keep_graph: bool) -> Outcome {
    let mut budget = store.budget(STEPS_PER_LITERAL);
    // Each change touches its neighbours, so one pass removes a whole chain of gates.
    let mut pending: Vec<usize> =
        (0..store.variables().len()).filter(|&variable| store.is_touched(variable)).collect();
    pending.sort_by_key(|&variable| std::cmp::Reverse(store.frequency(variable)));
    while !budget.is_spent()
        && let Some(variable) = pending.pop()
    {
        if store.take_touched(variable) && store.is_open(variable) {
            let neighbours = try_eliminate(store, variable, keep_graph, &mut budget)?;
            pending.extend(neighbours.into_iter().filter(|&other| store.frequency(other) <= MAX_RESOLUTIONS));
        }
    }
    Ok(())
}

/// Returns the variable's neighbours if it was eliminated or made projected, and else none.
fn try_eliminate(
    store: &mut Store,
    variable: usize,
    keep_graph: bool,
    budget: &mut Budget,
) -> Result<Vec<usize>, Unsatisfiable> {
    let [if_false, if_true] = store.variables()[variable].weights;
    let existential = store.variables()[variable].existential;
    let sides = Lit::both(variable).map(|literal| store.clauses_with(literal));
    let ids = sides.concat();
    let size: usize = ids.iter().map(|&id| store.clause(id).len()).sum();
    let is_pure = existential && sides.iter().any(Vec::is_empty);
    budget.spend(ids.len());
    if ids.is_empty() || if_false != if_true || (size > MAX_LITERALS && !is_pure) {
        return Ok(Vec::new());
    }
    budget.spend(size);
    let neighbours = variables_of(store, &ids, variable);
    if let Some(resolvents) = resolvents(store, variable, &sides, budget)
        && let Some(replacement) = replacement(store, &resolvents, keep_graph, budget)
        && (existential || is_defined(store, variable, &ids, budget))
    {
        let replacement = match replacement {
            Replacement::NotNeeded => None,
            Replacement::Variable(other) => Some(other),
        };
        store.resolve_variable(variable, &ids, resolvents, replacement)?;
    } else if existential && is_defined(store, variable, &ids, budget) {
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
    keep_graph: bool,
    budget: &mut Budget,
) -> Option<Replacement> {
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
                if candidates.is_empty() || keep_graph {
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

/// Whether no assignment of the projected neighbours leaves `variable` free to take both values.
fn is_defined(store: &Store, variable: usize, ids: &[u32], budget: &mut Budget) -> bool {
    let others = |id| store.clause(id).iter().filter(|literal| literal.variable() != variable);
    let all_projected =
        |&id: &u32| others(id).all(|literal| !store.variables()[literal.variable()].existential);
    let ids: Vec<u32> = ids.iter().copied().filter(all_projected).collect();
    let has = |positive| ids.iter().any(|&id| store.clause(id).contains(&Lit::new(variable, positive)));
    if !has(false) || !has(true) {
        return false;
    }
    let inputs = variables_of(store, &ids, variable);
    let local = |literal: &Lit| {
        Lit::new(inputs.partition_point(|&input| input < literal.variable()), literal.is_positive())
    };
    if inputs.len() <= TRUTH_TABLES.len() {
        let table =
            |literal: Lit| TRUTH_TABLES[literal.variable()] ^ if literal.is_positive() { 0 } else { !0 };
        let clause_table = |&id| others(id).map(local).map(table).fold(0, |any, table| any | table);
        return ids.iter().map(clause_table).fold(!0, |all, table| all & table) == 0;
    }
    budget.spend(1000 + 20 * ids.len());
    let mut sat = Sat::new(inputs.len(), ids.iter().map(|&id| others(id).map(local)));
    sat.solve(None, &mut Budget::new(100 + 2 * inputs.len())) == Some(false)
}
