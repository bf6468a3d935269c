//! CaDiCaL, on our literals.

use std::time::Instant;

use cadical::{Callbacks, Solver};

use crate::formula::Lit;

struct Interrupt<'a>(Box<dyn Fn() -> bool + Send + 'a>);

impl Callbacks for Interrupt<'_> {
    fn terminate(&mut self) -> bool {
        self.0()
    }
}

/// An incremental solver. Each question's answer is `None` if it gave up.
pub(crate) struct Oracle<'a> {
    solver: Solver<Interrupt<'a>>,
    variables: usize,
}

fn number(literal: Lit) -> i32 {
    literal.dimacs() as i32
}

impl<'a> Oracle<'a> {
    /// It has no clauses yet, and gives up whenever `should_stop`.
    pub fn new(variables: usize, should_stop: impl Fn() -> bool + Send + 'a) -> Self {
        let mut solver = Solver::new();
        solver.reserve(variables as i32);
        solver.set_callbacks(Some(Interrupt(Box::new(should_stop))));
        Self { solver, variables }
    }

    /// It gives up at `deadline`.
    pub fn until<'c>(deadline: Instant, variables: usize, clauses: impl Iterator<Item = &'c [Lit]>) -> Self {
        let mut oracle = Self::new(variables, move || Instant::now() >= deadline);
        clauses.for_each(|clause| oracle.add(clause.iter().copied()));
        oracle
    }

    pub fn add(&mut self, clause: impl IntoIterator<Item = Lit>) {
        self.solver.add_clause(clause.into_iter().map(number));
    }

    /// Whether it gives up on every question by now.
    pub fn is_stopped(&mut self) -> bool {
        self.solver.get_callbacks().is_some_and(Interrupt::terminate)
    }

    /// Whether some model has all the `assumptions`.
    pub fn solve(
        &mut self,
        assumptions: impl IntoIterator<Item = Lit>,
        conflicts: Option<u32>,
    ) -> Option<bool> {
        if self.is_stopped() {
            return None;
        }
        let limit = conflicts.map_or(-1, |conflicts| conflicts as i32);
        self.solver.set_limit("conflicts", limit).expect("CaDiCaL has this limit");
        self.solver.solve_with(assumptions.into_iter().map(number))
    }

    /// Whether some model satisfies `clauses` too, which are then forgotten.
    pub fn solve_with_clauses(
        &mut self,
        clauses: impl Iterator<Item = impl Iterator<Item = Lit>>,
        conflicts: u32,
    ) -> Option<bool> {
        if self.is_stopped() {
            return None;
        }
        let selector = Lit::new(self.variables, true);
        self.variables += 1;
        clauses.for_each(|clause| self.add(clause.chain([!selector])));
        let answer = self.solve([selector], Some(conflicts));
        self.add([!selector]);
        answer
    }

    /// Whether `literal` is true in the model just found.
    pub fn holds(&self, literal: Lit) -> bool {
        (self.solver.value(number(literal).abs()) == Some(true)) == literal.is_positive()
    }
}
