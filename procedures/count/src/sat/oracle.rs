//! CaDiCaL, on our literals.

use std::rc::Rc;
use std::time::Instant;

use cadical_sys::{CaDiCal, Status, Terminator};

use crate::formula::Lit;

#[derive(Clone)]
struct Interrupt(Rc<dyn Fn() -> bool>);

impl Terminator for Interrupt {
    fn terminated(&mut self) -> bool {
        self.0()
    }
}

/// A value for each variable.
pub(crate) struct Model(Vec<bool>);

impl Model {
    pub fn holds(&self, literal: Lit) -> bool {
        self.0[literal.variable()] == literal.is_positive()
    }
}

/// An incremental solver. Each question's answer is `None` if it gave up.
pub(crate) struct Oracle {
    solver: CaDiCal,
    interrupt: Interrupt,
    /// Those of the formula. The solver's further ones are selectors.
    variables: usize,
}

fn number(literal: Lit) -> i32 {
    literal.dimacs() as i32
}

impl Oracle {
    /// It has no clauses yet, and gives up whenever `should_stop`.
    pub fn new(variables: usize, should_stop: impl Fn() -> bool + 'static) -> Self {
        let (mut solver, interrupt) = (CaDiCal::new(), Interrupt(Rc::new(should_stop)));
        // It would try several fixed assignments before each question, which takes longer than most answers.
        assert!(solver.set("luckyassumptions", 0), "CaDiCaL has this option");
        solver.resize(variables as i32);
        solver.connect_terminator(interrupt.clone());
        Self { solver, interrupt, variables }
    }

    /// It gives up at `deadline`.
    pub fn until<'c>(deadline: Instant, variables: usize, clauses: impl Iterator<Item = &'c [Lit]>) -> Self {
        let mut oracle = Self::new(variables, move || Instant::now() >= deadline);
        clauses.for_each(|clause| oracle.add(clause.iter().copied()));
        oracle
    }

    pub fn add(&mut self, clause: impl IntoIterator<Item = Lit>) {
        clause.into_iter().for_each(|literal| self.solver.add(number(literal)));
        self.solver.add(0);
    }

    /// Whether it gives up on every question by now.
    pub fn is_stopped(&self) -> bool {
        self.interrupt.0()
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
        assert!(self.solver.limit("conflicts", limit), "CaDiCaL has this limit");
        assumptions.into_iter().for_each(|literal| self.solver.assume(number(literal)));
        match self.solver.solve() {
            Status::SATISFIABLE => Some(true),
            Status::UNSATISFIABLE => Some(false),
            Status::UNKNOWN => None,
        }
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
        let selector = Lit::new(self.solver.declare_one_more_variable() as usize - 1, true);
        clauses.for_each(|clause| self.add(clause.chain([!selector])));
        let answer = self.solve([selector], Some(conflicts));
        self.add([!selector]);
        answer
    }

    /// The model just found.
    pub fn model(&mut self) -> Model {
        Model((1..=self.variables as i32).map(|variable| self.solver.val(variable) > 0).collect())
    }
}
