//! Fixes the backbone: the literals that are true in every model.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use super::store::{Outcome, Store, Unsatisfiable};
use crate::formula::Lit;
use crate::sat::{Model, Oracle};

/// So that one hard literal does not take all the time.
const MAX_CONFLICTS: u32 = 5000;

pub(super) fn fix_backbone(store: &mut Store, deadline: Instant) -> Outcome {
    store.purge_occurrences();
    let oracle = || Oracle::until(deadline, store.variables().len(), store.clauses());
    let mut first = oracle();
    match first.solve([], None) {
        None => return Ok(()),
        Some(false) => return Err(Unsatisfiable),
        Some(true) => {}
    }
    let is_used = |literal: &Lit| store.frequency(literal.variable()) > 0;
    let model = first.model();
    let literals: Vec<Lit> =
        store.literals().filter(is_used).filter(|&literal| model.holds(literal)).collect();
    let backbone = if literals.iter().all(|literal| store.variables()[literal.variable()].existential) {
        // Any one model gives the same count as all of them.
        literals
    } else {
        let candidates = Candidates::new(store, literals);
        candidates.refute_with(&model);
        // A solver cannot move to another thread.
        rayon::in_place_scope(|scope| {
            for _ in 1..rayon::current_num_threads() {
                scope.spawn(|_| {
                    // In a busy pool, this starts when it is all over.
                    if Instant::now() < deadline && candidates.has_open() {
                        candidates.prove(oracle());
                    }
                });
            }
            candidates.prove(first);
        });
        std::mem::take(&mut *candidates.proved())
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
    proved: Mutex<Vec<Lit>>,
}

impl<'a> Candidates<'a> {
    fn new(store: &'a Store, literals: Vec<Lit>) -> Self {
        let refuted = literals.iter().map(|_| AtomicBool::new(false)).collect();
        Self { store, literals, refuted, next: AtomicUsize::new(0), proved: Mutex::default() }
    }

    fn proved(&self) -> MutexGuard<'_, Vec<Lit>> {
        self.proved.lock().expect("no holder panics")
    }

    fn has_open(&self) -> bool {
        self.refuted.iter().skip(self.next.load(Relaxed)).any(|refuted| !refuted.load(Relaxed))
    }

    fn prove(&self, mut oracle: Oracle) {
        let mut known = 0;
        while !oracle.is_stopped() {
            let index = self.next.fetch_add(1, Relaxed);
            let Some(&literal) = self.literals.get(index) else { break };
            if self.refuted[index].load(Relaxed) {
                continue;
            }
            // What any thread has proved makes the next proofs short.
            for &unit in &self.proved()[known..] {
                oracle.add([unit]);
                known += 1;
            }
            match oracle.solve([!literal], Some(MAX_CONFLICTS)) {
                Some(true) => self.refute_with(&oracle.model()),
                Some(false) => self.proved().push(literal),
                None => {}
            }
        }
    }

    /// A literal is refuted if the model lacks it, or would stay a model without it.
    fn refute_with(&self, model: &Model) {
        for (&literal, refuted) in self.literals.iter().zip(&self.refuted).skip(self.next.load(Relaxed)) {
            let needs_it = |&id: &u32| {
                self.store.clause(id).iter().all(|&other| other == literal || !model.holds(other))
            };
            let is_needed = || model.holds(literal) && self.store.occurrences(literal).iter().any(needs_it);
            if !refuted.load(Relaxed) && !is_needed() {
                refuted.store(true, Relaxed);
            }
        }
    }
}
