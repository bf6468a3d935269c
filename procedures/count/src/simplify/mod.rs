//! Rewrites a formula as a factor times smaller, independent formulas, with the same count.
//!
//! No rule raises the treewidth: each deletes edges of the primal graph or contracts one. Each pass has a
//! budget that is linear in the formula.

mod backbone;
mod components;
mod eliminate;
mod equivalences;
mod probe;
mod sat;
mod store;
mod subsume;

use crate::formula::{Formula, Lit};
use crate::number::Factor;
use store::Store;

/// The formula has no model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unsatisfiable;

type Outcome = Result<(), Unsatisfiable>;

/// Rules feed each other, but late rounds seldom find much.
const MAX_ROUNDS: usize = 12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    /// Also probe, and ask the SAT solver for the backbone.
    pub search: bool,
    /// Add no edge to the primal graph, so that the user's decomposition stays valid.
    pub keep_graph: bool,
}

pub(crate) struct Simplified {
    pub factor: Factor,
    /// Connected, and each with a clause.
    pub components: Vec<Formula>,
}

/// Simplifies the models of `formula` in which `assumption` holds.
pub(crate) fn simplify(
    formula: Formula,
    assumption: Option<Lit>,
    rules: Rules,
) -> Result<Simplified, Unsatisfiable> {
    let mut store = Store::new(formula, rules.keep_graph)?;
    store.units.extend(assumption);
    store.rewrite()?;
    if rules.search {
        store.probe()?;
        store.fix_backbone()?;
        store.rewrite()?;
        store.vivify()?;
        store.rewrite()?;
    }
    Ok(store.into_components())
}

impl Store {
    fn rewrite(&mut self) -> Outcome {
        self.propagate()?;
        for _ in 0..MAX_ROUNDS {
            let before = self.changes;
            self.merge_equivalences()?;
            self.subsume()?;
            self.eliminate()?;
            if self.changes == before {
                break;
            }
        }
        Ok(())
    }
}

/// How many more steps a pass may take.
struct Budget(usize);

impl Budget {
    fn spend(&mut self, steps: usize) {
        self.0 = self.0.saturating_sub(steps);
    }

    fn is_spent(&self) -> bool {
        self.0 == 0
    }
}
