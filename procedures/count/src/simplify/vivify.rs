//! Vivification by the SAT solver: a literal leaves a clause if no model needs it to satisfy that clause.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use rayon::prelude::*;

use super::store::{Outcome, Store};
use crate::formula::Lit;
use crate::sat::{Model, Oracle};

const MAX_CONFLICTS: u32 = 100;

pub(super) fn strengthen(store: &mut Store, deadline: Instant) -> Outcome {
    // The backbone covers binary clauses.
    let ids: Vec<u32> = store.clause_ids().filter(|&id| store.clause(id).len() > 2).collect();
    let flags = |&id: &u32| store.clause(id).iter().map(|_| AtomicBool::new(false)).collect();
    let pass = Pass { store, needed: ids.iter().map(flags).collect(), ids, deadline };
    let threads = rayon::current_num_threads();
    let redundant: Vec<_> =
        (0..threads).into_par_iter().flat_map_iter(|first| pass.run(first, threads)).collect();
    for (id, literal) in redundant {
        store.strengthen(id, literal);
    }
    store.propagate()
}

struct Pass<'a> {
    store: &'a Store,
    ids: Vec<u32>,
    /// For each literal of each of those clauses. Set by any thread whose model has no other of its literals.
    needed: Vec<Vec<AtomicBool>>,
    deadline: Instant,
}

impl Pass<'_> {
    /// The redundant literals of every `step`th clause. What is left of each clause follows from the formula.
    fn run(&self, first: usize, step: usize) -> Vec<(u32, Lit)> {
        let mut oracle = Oracle::until(self.deadline, self.store.variables().len(), self.store.clauses());
        let mut redundant = Vec::new();
        for (&id, needed) in self.ids.iter().zip(&self.needed).skip(first).step_by(step) {
            let mut rest = self.store.clause(id).to_vec();
            for (&literal, needed) in self.store.clause(id).iter().zip(needed) {
                if oracle.is_stopped() {
                    return redundant;
                } else if needed.load(Relaxed) || rest.len() == 1 {
                    continue;
                }
                let others = rest.iter().filter(|&&other| other != literal).map(|&other| !other);
                match oracle.solve(others, Some(MAX_CONFLICTS)) {
                    Some(true) => self.note_model(&oracle.model()),
                    Some(false) => {
                        rest.retain(|&other| other != literal);
                        redundant.push((id, literal));
                    }
                    None => {}
                }
            }
        }
        redundant
    }

    fn note_model(&self, model: &Model) {
        for (&id, needed) in self.ids.iter().zip(&self.needed) {
            let mut holding =
                self.store.clause(id).iter().zip(needed).filter(|&(&literal, _)| model.holds(literal));
            if let (Some((_, only)), None) = (holding.next(), holding.next())
                && !only.load(Relaxed)
            {
                only.store(true, Relaxed);
            }
        }
    }
}
