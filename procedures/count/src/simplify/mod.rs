//! Rewrites a formula as a factor times smaller, independent formulas, with the same count.
//!
//! Each pass has a budget that is linear in the formula, or a deadline if it asks the SAT solver.

mod backbone;
mod blocked;
mod budget;
mod components;
mod defined;
mod edges;
mod eliminate;
mod equivalences;
mod exclusions;
mod parity;
mod pigeonhole;
mod probe;
mod store;
mod subsume;
#[cfg(test)]
mod tests;
mod vivify;

pub(crate) use components::Simplified;
pub(crate) use edges::Edges;
pub(crate) use exclusions::Exclusions;

use std::time::{Duration, Instant};

use crate::formula::{Formula, Lit};
use crate::sat::Oracle;
use store::{Outcome, Store, Unsatisfiable};

/// One rule's changes enable the others, but late rounds seldom find much.
const MAX_ROUNDS: usize = 12;

/// Which rules are used. Each effort includes those before it. Its time is that of each pass of the SAT solver.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Effort {
    /// Units, equivalences, subsumption, and elimination.
    #[default]
    Rewriting,
    /// Parity, probing and blocked clauses; and two passes, for the backbone and for definitions.
    Probing(Duration),
    /// Two more passes, for vivification and for elimination.
    Solving(Duration),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rules {
    pub effort: Effort,
    pub edges: Edges,
}

/// Simplifies `formula` with `assumption` set to true.
pub(crate) fn simplify(
    formula: Formula,
    assumption: Option<Lit>,
    rules: Rules,
) -> Result<Simplified, Unsatisfiable> {
    let mut store = Store::new(formula)?;
    assumption.into_iter().for_each(|literal| store.add_unit(literal));
    rewrite(&mut store, rules.edges)?;
    if let Effort::Probing(pass) | Effort::Solving(pass) = rules.effort {
        reason(&mut store, rules, pass)?;
    }
    Ok(components::split(store))
}

/// Applies the cheap rules until they change nothing.
fn rewrite(store: &mut Store, edges: Edges) -> Outcome {
    store.propagate()?;
    for _ in 0..MAX_ROUNDS {
        let before = store.changes();
        if edges != Edges::Kept {
            equivalences::merge_equivalences(store)?;
        }
        subsume::subsume(store)?;
        eliminate::eliminate(store, edges, None)?;
        if store.changes() == before {
            break;
        }
    }
    Ok(())
}

/// Applies each of the costly rules once.
fn reason(store: &mut Store, Rules { effort, edges }: Rules, pass: Duration) -> Outcome {
    let (deadline, is_solving) = (|| Instant::now() + pass, matches!(effort, Effort::Solving(_)));
    if edges != Edges::Kept {
        parity::solve_parities(store)?;
    }
    if edges == Edges::Any {
        pigeonhole::complete_bijections(store)?;
    }
    probe::probe(store, edges == Edges::Kept)?;
    backbone::fix_backbone(store, deadline())?;
    rewrite(store, edges)?;
    defined::project_defined(store, deadline());
    // Only now, since a definition may need a clause that is blocked.
    blocked::delete_blocked(store);
    if is_solving {
        vivify::strengthen(store, deadline())?;
        rewrite(store, edges)?;
    }
    probe::vivify(store)?;
    if is_solving {
        let mut oracle = Oracle::until(deadline(), store.variables().len(), store.clauses());
        eliminate::eliminate(store, edges, Some(&mut oracle))?;
    }
    rewrite(store, edges)
}
