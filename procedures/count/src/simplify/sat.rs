//! The SAT solver, with a budget.

use super::budget::Budget;
use crate::formula::Lit;
use batsat::{Callbacks, ClauseKind, Solver, SolverInterface, SolverOpts, Var, lbool};
use std::cell::Cell;

/// A conflict takes about as long as this many decisions.
const CONFLICT_STEPS: usize = 20;

/// The steps left. The solver asks `stop` before each decision.
struct StepLimit(Cell<usize>);

impl Callbacks for StepLimit {
    fn on_new_clause(&mut self, _: &[batsat::Lit], _: ClauseKind) {
        self.0.set(self.0.get().saturating_sub(CONFLICT_STEPS));
    }

    fn stop(&self) -> bool {
        self.0.replace(self.0.get().saturating_sub(1)) == 0
    }
}

pub(super) struct Sat(Solver<StepLimit>);

fn convert(literal: Lit) -> batsat::Lit {
    batsat::Lit::new(Var::unsafe_from_idx(literal.variable() as u32), literal.is_positive())
}

impl Sat {
    pub fn new(variables: usize, clauses: impl Iterator<Item = impl IntoIterator<Item = Lit>>) -> Self {
        let mut sat = Self(Solver::new(SolverOpts::default(), StepLimit(Cell::new(0))));
        for _ in 0..variables {
            sat.0.new_var_default();
        }
        clauses.for_each(|clause| sat.add(clause));
        sat
    }

    pub fn add(&mut self, clause: impl IntoIterator<Item = Lit>) {
        self.0.add_clause_reuse(&mut clause.into_iter().map(convert).collect());
    }

    /// Whether there is a model, or `None` if the budget ran out.
    pub fn solve(&mut self, assumption: Option<Lit>, budget: &mut Budget) -> Option<bool> {
        self.0.cb().0.set(budget.left());
        let propagations = self.0.num_propagations();
        let result = self.0.solve_limited(assumption.map(convert).as_slice());
        *budget = Budget::new(self.0.cb().0.get());
        budget.spend((self.0.num_propagations() - propagations) as usize);
        (result != lbool::UNDEF).then_some(result == lbool::TRUE)
    }

    /// Whether `literal` is true in the model just found.
    pub fn holds(&self, literal: Lit) -> bool {
        self.0.value_lit(convert(literal)) == lbool::TRUE
    }
}
