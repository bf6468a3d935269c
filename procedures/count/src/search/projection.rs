//! Finds which assignments of a component's last few projected variables extend to a model.
//!
//! Such a component may still have thousands of clauses, and seldom splits. Branching would read them all for each
//! assignment. Here the solver finds a few models, and bit-sliced propagation adapts each to many assignments.

use super::components::{Component, Components};
use super::index::Index;
use super::pool::Pool;
use crate::formula::Lit;
use crate::sat::{Cdcl, ROW_VARIABLES, Rows, Sliced};

/// These two bound the time in which a thread can neither share work nor stop. A larger component is left to branching.
const MAX_CLAUSES: usize = 1 << 15;
const CONFLICTS_PER_POLL: u64 = 2000;
/// Adapting a model takes about as long as this many calls of the solver.
const CALLS_PER_ADAPTATION: u32 = 4;

pub(super) struct Projection<'a> {
    index: &'a Index<'a>,
    pool: &'a Pool,
    /// The component's variables. The `projected` ones are first.
    variables: Vec<u32>,
    projected: usize,
    /// The inverse of `variables`, while the clauses are loaded.
    places: Vec<Option<u32>>,
    /// The component's clauses, over the places of their variables.
    sliced: Sliced,
    /// The assignments that are known to extend to a model, and those that are yet to be settled.
    extending: Rows,
    open: Rows,
    /// How many of the solver's next models are not adapted, and how many after the next that gains too little.
    skip: u32,
    next_skip: u32,
    /// The solver's count of conflicts at which this looks at the pool.
    next_poll: u64,
}

impl<'a> Projection<'a> {
    pub fn new(index: &'a Index<'a>, pool: &'a Pool) -> Self {
        Self {
            index,
            pool,
            variables: Vec::new(),
            projected: 0,
            places: vec![None; index.formula().variables.len()],
            sliced: Sliced::default(),
            extending: Rows::NONE,
            open: Rows::NONE,
            skip: 0,
            next_skip: 0,
            next_poll: 0,
        }
    }

    pub fn suits(component: &Component) -> bool {
        component.projected <= ROW_VARIABLES
            && component.projected < component.variable_count()
            && component.clause_count() <= MAX_CLAUSES
    }

    /// The projected variables and the rows of their truth table that extend to a model, or `None` if that takes
    /// long and the pool wants work back. The solver knows a model of `component`, and ends on the level on which it began.
    pub fn find(
        &mut self,
        component: &Component,
        components: &Components,
        solver: &mut Cdcl,
    ) -> Option<(&[u32], Rows)> {
        self.load(component, components);
        self.open = Rows::over(self.projected) & !self.sliced.assume_rows(self.projected);
        (self.extending, self.skip, self.next_skip) = (Rows::NONE, 0, 1);
        self.next_poll = solver.conflicts() + CONFLICTS_PER_POLL;
        self.take_model(solver);
        self.settle(Rows::ALL, 0, solver)?;
        Some((&self.variables[..self.projected], self.extending))
    }

    fn load(&mut self, component: &Component, components: &Components) {
        let Self { index, variables, places, sliced, .. } = self;
        let all = components.variables(component).iter();
        variables.clear();
        variables.extend(all.clone().filter(|&&variable| !index.is_existential(variable)));
        // The more clauses a variable is in, the likelier is one refutation for many rows.
        variables.sort_by_key(|&variable| {
            std::cmp::Reverse(components.occurrences(variable as usize).iter().sum::<u32>())
        });
        variables.extend(all.filter(|&&variable| index.is_existential(variable)));
        variables[component.projected..].sort_unstable();
        self.projected = component.projected;

        (0..).zip(variables.iter()).for_each(|(place, &variable)| places[variable as usize] = Some(place));
        let rename = |literal: &Lit| {
            places[literal.variable()].map(|place| Lit::new(place as usize, literal.is_positive()))
        };
        sliced.reset(variables.len());
        components.clauses(component).for_each(|clause| sliced.add(clause.iter().filter_map(rename)));
        variables.iter().for_each(|&variable| places[variable as usize] = None);
    }

    /// Settles the `rows` that agree with the solver's values of the first `assigned` variables.
    fn settle(&mut self, rows: Rows, assigned: usize, solver: &mut Cdcl) -> Option<()> {
        if (self.extending & rows).is_empty() {
            match self.has_model(solver)? {
                true => self.take_model(solver),
                false => self.open = self.open & !rows,
            }
        }
        for value in [false, true] {
            // With all variables assigned there is one row, which is settled by now.
            if (self.open & rows).is_empty() {
                break;
            }
            let (half, level) = (rows & Rows::with(Lit::new(assigned, value)), solver.level());
            if (self.open & half).is_empty() {
                continue;
            }
            let is_consistent = solver.assume(&[Lit::new(self.variables[assigned] as usize, value)]);
            let outcome = if is_consistent { self.settle(half, assigned + 1, solver) } else { Some(()) };
            solver.backtrack(level);
            outcome?;
            self.open = self.open & !half;
        }
        Some(())
    }

    /// Giving up loses all the rows that are settled, so this goes on for as long as nobody waits for it.
    fn has_model(&mut self, solver: &mut Cdcl) -> Option<bool> {
        loop {
            let conflicts = self.next_poll.saturating_sub(solver.conflicts());
            if let Some(answer) = solver.solve(&self.variables, conflicts as u32) {
                return Some(answer);
            } else if self.pool.wants_tasks() || self.pool.wants_everything() {
                return None;
            }
            self.next_poll = solver.conflicts() + CONFLICTS_PER_POLL;
        }
    }

    /// Settles the row of the solver's last model, and those to which it can be adapted.
    fn take_model(&mut self, solver: &Cdcl) {
        let Self { variables, sliced, .. } = self;
        let literal = |place: usize| Lit::new(place, solver.witness(variables[place] as usize).is_positive());
        let own = (0..self.projected)
            .fold(Rows::over(self.projected), |rows, place| rows & Rows::with(literal(place)));
        let (others, mut adapted) = (self.open & !own, Rows::NONE);
        if self.skip > 0 {
            self.skip -= 1;
        } else if others.len() >= CALLS_PER_ADAPTATION {
            // A long clause takes the literal that it had in the model, before the others could force a worse one.
            let mut preferred = Vec::from_iter((self.projected..variables.len()).map(literal));
            preferred.sort_by_key(|&literal| !sliced.is_in_long_clause(literal));
            adapted = sliced.complete(others, preferred.into_iter());
            if adapted.len() < CALLS_PER_ADAPTATION {
                (self.skip, self.next_skip) = (self.next_skip, 2 * self.next_skip);
            }
        }
        (self.extending, self.open) = (self.extending | own | adapted, others & !adapted);
    }
}
