//! Fixes the backbone: the literals that are true in every model.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use rayon::prelude::*;

use super::store::{Outcome, Store, Unsatisfiable};
use crate::formula::Lit;
use crate::sat::Oracle;

/// So that one hard literal does not take all the time.
const MAX_CONFLICTS: u32 = 5000;

pub(super) fn fix_backbone(store: &mut Store, deadline: Instant, threads: usize) -> Outcome {
    store.purge_occurrences();
    let oracle = || Oracle::until(deadline, store.variables().len(), store.clauses());
    let mut first = oracle();
    match first.solve([], None) {
        None => return Ok(()),
        Some(false) => return Err(Unsatisfiable),
        Some(true) => {}
    }
    let is_used = |literal: &Lit| store.frequency(literal.variable()) > 0;
    let model: Vec<Lit> = store.literals().filter(is_used).filter(|&literal| first.holds(literal)).collect();
    let backbone = if model.iter().all(|literal| store.variables()[literal.variable()].existential) {
        // Any one model gives the same count as all of them.
        model
    } else {
        let candidates = Candidates::new(store, model);
        candidates.refute_with_model(&first);
        let oracles: Vec<_> = [Some(first)].into_iter().chain((1..threads).map(|_| None)).collect();
        oracles.into_par_iter().flat_map_iter(|made| candidates.prove(made.unwrap_or_else(oracle))).collect()
    };
    backbone.into_iter().for_each(|literal| store.add_unit(literal));
    store.propagate()
}

/// The literals of the first model, which all threads work through.
struct Candidates<'a> {
    store: &'a Store,
    literals: Vec<Lit>,
    /// Set by any thread that sees a model without the literal.
    refuted: Vec<AtomicBool>,
    /// Each thread adds 1 to take a literal.
    next: AtomicUsize,
}

impl<'a> Candidates<'a> {
    fn new(store: &'a Store, literals: Vec<Lit>) -> Self {
        let refuted = literals.iter().map(|_| AtomicBool::new(false)).collect();
        Self { store, literals, refuted, next: AtomicUsize::new(0) }
    }

    fn prove(&self, mut oracle: Oracle) -> Vec<Lit> {
        let mut proved = Vec::new();
        while !oracle.is_stopped() {
            let index = self.next.fetch_add(1, Relaxed);
            let Some(&literal) = self.literals.get(index) else { break };
            if self.refuted[index].load(Relaxed) {
                continue;
            }
            match oracle.solve([!literal], Some(MAX_CONFLICTS)) {
                Some(true) => self.refute_with_model(&oracle),
                Some(false) => {
                    oracle.add([literal]);
                    proved.push(literal);
                }
                None => {}
            }
        }
        proved
    }

    /// A literal is refuted if the model lacks it, or would stay a model without it.
    fn refute_with_model(&self, oracle: &Oracle) {
        for (&literal, refuted) in self.literals.iter().zip(&self.refuted).skip(self.next.load(Relaxed)) {
            let needs_it = |&id: &u32| {
                self.store.clause(id).iter().all(|&other| other == literal || !oracle.holds(other))
            };
            let is_needed = || oracle.holds(literal) && self.store.occurrences(literal).iter().any(needs_it);
            if !refuted.load(Relaxed) && !is_needed() {
                refuted.store(true, Relaxed);
            }
        }
    }
}
