//! A clause-learning solver that works on top of its caller's assumptions.
//!
//! The caller opens a level with [`Cdcl::assume`], and asks whether some of the variables can be given values.
//! The solver never undoes the caller's levels. A learned clause that would have propagated on a lower level
//! does so on the caller's last one instead, which loses some propagation but no conflict.

use super::clauses::{Clauses, Conflict};
use super::learn::Learner;
use super::order::Order;
use super::trail::{Reason, Trail};
use crate::formula::{Clause, Lit};

/// The solver restarts when the recent clauses' glue exceeds the long-run average by this factor.
const RESTART_MARGIN: f32 = 1.1;
/// The number of conflicts that each of the two averages spans.
const GLUE_SPANS: [f32; 2] = [32.0, 4096.0];
const LEAST_RESTART_INTERVAL: u32 = 32;
/// The counts of [`Cdcl::conflicts_with`] are halved after this many conflicts.
const HALF_LIFE: u64 = 256;

pub(crate) struct Cdcl {
    trail: Trail,
    clauses: Clauses,
    /// Given or learned. Each [`assume`](Self::assume) assigns those that backtracking has undone.
    units: Vec<Lit>,
    learner: Learner,
    order: Order,
    /// The value that each variable last had in a [`solve`](Self::solve), which a decision gives it again.
    phases: Vec<bool>,
    /// Its value when a `solve` last succeeded with it in the scope.
    model: Vec<bool>,
    conflicts: u64,
    conflicts_with: Vec<f32>,
    glue_averages: [f32; 2],
}

impl Cdcl {
    /// No clause is empty.
    pub fn new(variables: usize, clauses: &[Clause]) -> Self {
        let mut solver = Self {
            trail: Trail::new(variables),
            clauses: Clauses::new(variables),
            units: Vec::new(),
            learner: Learner::new(variables),
            order: Order::new(variables),
            phases: vec![false; variables],
            model: vec![false; variables],
            conflicts: 0,
            conflicts_with: vec![0.0; variables],
            glue_averages: [0.0; 2],
        };
        for clause in clauses {
            match clause[..] {
                [unit] => solver.units.push(unit),
                _ => _ = solver.clauses.add(clause),
            }
        }
        solver
    }

    #[inline]
    pub fn value(&self, literal: Lit) -> Option<bool> {
        self.trail.value(literal)
    }

    pub fn level(&self) -> u32 {
        self.trail.level()
    }

    /// The true literals of all levels up to `level`.
    pub fn assignment(&self, level: u32) -> &[Lit] {
        self.trail.literals(level)
    }

    /// The variable's literal in the last model that covered it.
    pub fn witness(&self, variable: usize) -> Lit {
        Lit::new(variable, self.model[variable])
    }

    pub fn conflicts(&self) -> u64 {
        self.conflicts
    }

    /// How many recent conflicts the variable took part in.
    pub fn conflicts_with(&self, variable: usize) -> f32 {
        self.conflicts_with[variable]
    }

    /// Opens a level with `literals`, and propagates. After a conflict it is false, and the caller backtracks.
    pub fn assume(&mut self, literals: &[Lit]) -> bool {
        self.trail.open_level();
        for &unit in &self.units {
            match self.trail.value(unit) {
                None => self.trail.assign_unit(unit),
                Some(true) => {}
                Some(false) => return false,
            }
        }
        for &literal in literals {
            match self.trail.value(literal) {
                None => self.trail.assign(literal, Reason::None),
                Some(true) => {}
                Some(false) => return false,
            }
        }
        self.clauses.propagate(&mut self.trail).is_ok()
    }

    /// Undoes all levels above `level`.
    pub fn backtrack(&mut self, level: u32) {
        self.trail.backtrack(level, |_| ());
    }

    /// Whether the variables of `scope` can be assigned without a conflict, or `None` after `conflicts` of them.
    /// The last level may gain literals that it implies. After `Some(false)` the caller backtracks.
    pub fn solve(&mut self, scope: &[u32], conflicts: u32) -> Option<bool> {
        let base = self.level();
        // Most calls meet no conflict, and so need no order of the variables.
        let outcome = scope.iter().try_for_each(|&variable| self.decide(variable));
        let answer = outcome.err().map_or(Some(true), |conflict| {
            self.order.enter(scope);
            let answer = self.search(conflict, base, conflicts);
            self.order.leave(scope);
            answer
        });
        if answer == Some(true) {
            for variable in scope.iter().map(|&variable| variable as usize) {
                self.model[variable] = self.value(Lit::new(variable, true)) == Some(true);
            }
        }
        if answer.is_some() {
            self.clauses.end_question();
        }
        self.backjump(base);
        answer
    }

    fn decide(&mut self, variable: u32) -> Result<(), Conflict> {
        let literal = Lit::new(variable as usize, self.phases[variable as usize]);
        if self.value(literal).is_some() {
            return Ok(());
        }
        self.trail.open_level();
        self.trail.assign(literal, Reason::None);
        self.clauses.propagate(&mut self.trail)
    }

    fn search(&mut self, first: Conflict, base: u32, mut conflicts_left: u32) -> Option<bool> {
        let (mut outcome, mut since_restart) = (Err(first), 0);
        loop {
            let [recent, usual] = self.glue_averages;
            outcome = match outcome {
                Err(_) if self.level() == base => return Some(false),
                Err(conflict) => {
                    self.learn(conflict, base);
                    (conflicts_left, since_restart) = (conflicts_left.saturating_sub(1), since_restart + 1);
                    self.clauses.propagate(&mut self.trail)
                }
                Ok(()) if conflicts_left == 0 => return None,
                Ok(()) if since_restart >= LEAST_RESTART_INTERVAL && recent > RESTART_MARGIN * usual => {
                    since_restart = 0;
                    self.backjump(base);
                    Ok(())
                }
                Ok(()) => match self.order.take_most_active() {
                    Some(variable) => self.decide(variable),
                    None => return Some(true),
                },
            };
        }
    }

    fn backjump(&mut self, level: u32) {
        self.trail.backtrack(level, |literal| {
            self.phases[literal.variable()] = literal.is_positive();
            self.order.put_back(literal.variable());
        });
    }

    /// Learns a clause, goes back to where it is a unit but not below `base`, and assigns that.
    fn learn(&mut self, conflict: Conflict, base: u32) {
        let clause = self.learner.analyze(conflict, &self.trail, &mut self.clauses, |variable| {
            self.order.bump(variable);
            self.conflicts_with[variable] += 1.0;
        });
        let level_of = |&literal: &Lit| self.trail.level_of(literal);
        let glue = clause.chunk_by(|one, other| level_of(one) == level_of(other)).count() as u32;
        let (asserted, level) = (clause[0], clause.get(1).map_or(0, level_of));
        let reason = (clause.len() > 1).then(|| self.clauses.learn(clause, glue));
        self.backjump(level.max(base));
        match reason {
            Some(reason) => self.trail.assign(asserted, reason),
            None => {
                self.units.push(asserted);
                self.trail.assign_unit(asserted);
            }
        }

        self.conflicts += 1;
        self.order.decay();
        self.clauses.reduce(&mut self.trail);
        for (average, span) in self.glue_averages.iter_mut().zip(GLUE_SPANS) {
            *average += (glue as f32 - *average) / span.min(self.conflicts as f32);
        }
        if self.conflicts.is_multiple_of(HALF_LIFE) {
            self.conflicts_with.iter_mut().for_each(|count| *count /= 2.0);
        }
    }
}
