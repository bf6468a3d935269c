//! The literals that hold in every model.

use super::sat::Sat;
use super::store::Store;
use super::{Outcome, Unsatisfiable};
use crate::formula::Lit;

const STEPS_PER_LITERAL: usize = 20;
/// With nothing shown, the solver's answer is the count, so it is worth far more.
const STEPS_IF_ALL_HIDDEN: usize = 5000;

impl Store {
    pub(super) fn fix_backbone(&mut self) -> Outcome {
        self.tidy();
        let used: Vec<usize> =
            (0..self.variables.len()).filter(|&variable| self.frequency(variable) > 0).collect();
        let all_hidden = used.iter().all(|&variable| self.variables[variable].hidden);
        let mut budget = self.budget(if all_hidden { STEPS_IF_ALL_HIDDEN } else { STEPS_PER_LITERAL });
        let clauses = self.clauses.iter().filter(|clause| !clause.is_empty());
        let mut sat = Sat::new(self.variables.len(), clauses.map(|clause| clause.iter().copied()));
        match sat.solve(None, &mut budget) {
            None => return Ok(()),
            Some(false) => return Err(Unsatisfiable),
            Some(true) => {}
        }
        let value = |variable| Lit::new(variable, sat.holds(Lit::new(variable, true)));
        let mut candidates: Vec<Lit> = used.into_iter().map(value).collect();
        if all_hidden {
            self.units.append(&mut candidates);
        }
        while !budget.is_spent()
            && let Some(candidate) = candidates.pop()
        {
            match sat.solve(Some(!candidate), &mut budget) {
                Some(true) => candidates.retain(|&other| sat.holds(other)),
                Some(false) => {
                    sat.add([candidate]);
                    self.units.push(candidate);
                }
                None => {}
            }
        }
        self.propagate()
    }
}
