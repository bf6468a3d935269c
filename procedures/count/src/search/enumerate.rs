//! Counts a formula with few models by listing them. Such a formula is hard mostly as a SAT problem, at which
//! CaDiCaL is far better than the search's own solver.

use super::pool::Pool;
use crate::formula::{Formula, Lit};
use crate::number::Number;
use crate::sat::Oracle;

const MAX_MODELS: usize = 500;

/// Finishes the pool's search, unless the projection has too many models or the others finish first.
pub(super) fn enumerate(formula: &Formula, pool: &Pool) {
    let mut oracle = Oracle::new(formula.variables.len(), pool.stop_check());
    for clause in formula.clauses.iter().take_while(|_| !pool.is_stopped()) {
        oracle.add(clause.iter().copied());
    }
    let projected = || formula.variables.iter().enumerate().filter(|(_, variable)| !variable.existential);
    let mut count = Number::ZERO;
    for _ in 0..=MAX_MODELS {
        match oracle.solve([], None) {
            None => return,
            Some(false) => return pool.update(|agenda| agenda.finish(count)),
            Some(true) => pool.update(|agenda| agenda.note_model()),
        }
        let model = oracle.model();
        let literals: Vec<Lit> =
            projected().map(|(index, _)| Lit::new(index, model.holds(Lit::new(index, true)))).collect();
        let weight =
            |literal: &Lit| formula.variables[literal.variable()].weight(literal.is_positive()).clone();
        count += &literals.iter().map(weight).product();
        oracle.add(literals.into_iter().map(|literal| !literal));
    }
}
