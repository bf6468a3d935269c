//! Rewrites a formula as a factor times smaller, independent formulas, with the same count.
//!
//! No rule raises the treewidth: each deletes edges of the primal graph (which links the variables that
//! share a clause) or contracts one. Each pass has a budget that is linear in the formula.

mod backbone;
mod budget;
mod components;
mod eliminate;
mod equivalences;
mod probe;
mod sat;
mod store;
mod subsume;

pub(crate) use components::Simplified;

use crate::formula::{Formula, Lit};
use store::{Outcome, Store, Unsatisfiable};

/// One rule's changes enable the others, but late rounds seldom find much.
const MAX_ROUNDS: usize = 12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    /// Also use the costly rules: probing, the backbone and vivification.
    pub search: bool,
    /// Add no edge to the primal graph, so that the user's decomposition stays valid.
    pub keep_graph: bool,
}

/// Simplifies `formula` with `assumption` set to true.
pub(crate) fn simplify(
    formula: Formula,
    assumption: Option<Lit>,
    Rules { search, keep_graph }: Rules,
) -> Result<Simplified, Unsatisfiable> {
    let mut store = Store::new(formula)?;
    assumption.into_iter().for_each(|literal| store.add_unit(literal));
    rewrite(&mut store, keep_graph)?;
    if search {
        probe::probe(&mut store, keep_graph)?;
        backbone::fix_backbone(&mut store)?;
        rewrite(&mut store, keep_graph)?;
        probe::vivify(&mut store)?;
        rewrite(&mut store, keep_graph)?;
    }
    Ok(components::split(store))
}

/// Applies the cheap rules until they change nothing.
fn rewrite(store: &mut Store, keep_graph: bool) -> Outcome {
    store.propagate()?;
    for _ in 0..MAX_ROUNDS {
        let before = store.changes();
        if !keep_graph {
            equivalences::merge_equivalences(store)?;
        }
        subsume::subsume(store)?;
        eliminate::eliminate(store, keep_graph)?;
        if store.changes() == before {
            break;
        }
    }
    Ok(())
}
