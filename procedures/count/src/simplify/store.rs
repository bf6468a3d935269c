//! The clauses under simplification, and unit propagation.

use super::{Budget, Outcome, Unsatisfiable};
use crate::formula::{Clause, Formula, Lit, Variable, normalize};
use crate::number::Factor;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Open,
    Fixed(bool),
    /// Merged into another variable, or resolved away.
    Removed,
}

pub(super) struct Store {
    pub variables: Vec<Variable>,
    pub states: Vec<State>,
    /// An empty one has been deleted. Clauses only shrink; a rewritten one gets a new place.
    pub clauses: Vec<Clause>,
    /// For each literal, a superset of the clauses that hold it.
    pub occurrences: Vec<Vec<u32>>,
    /// Known to hold, and not yet propagated.
    pub units: Vec<Lit>,
    /// Clauses that are new or shorter, and so may subsume others.
    pub fresh: Vec<u32>,
    /// Variables whose clauses changed since elimination last looked at them.
    pub touched: Vec<bool>,
    pub factor: Factor,
    pub changes: usize,
    pub keep_graph: bool,
    size: usize,
}

impl Store {
    pub fn new(formula: Formula, keep_graph: bool) -> Result<Self, Unsatisfiable> {
        let count = formula.variables.len();
        let mut store = Self {
            size: formula.literal_count(),
            variables: formula.variables,
            states: vec![State::Open; count],
            clauses: Vec::with_capacity(formula.clauses.len()),
            occurrences: vec![Vec::new(); 2 * count],
            units: Vec::new(),
            fresh: Vec::new(),
            touched: vec![true; count],
            factor: Factor::ONE,
            changes: 0,
            keep_graph,
        };
        formula.clauses.into_iter().try_for_each(|clause| store.add(clause))?;
        Ok(store)
    }

    pub fn budget(&self, steps_per_literal: usize) -> Budget {
        Budget(steps_per_literal * (self.size + 1000))
    }

    pub fn add(&mut self, mut clause: Clause) -> Outcome {
        if !normalize(&mut clause) {
            return Ok(());
        }
        match clause[..] {
            [] => return Err(Unsatisfiable),
            [unit] => self.units.push(unit),
            _ => {
                let id = self.clauses.len() as u32;
                for literal in &clause {
                    self.occurrences[literal.index()].push(id);
                    self.touched[literal.variable()] = true;
                }
                self.fresh.push(id);
                self.clauses.push(clause);
            }
        }
        Ok(())
    }

    pub fn clause(&self, id: u32) -> &[Lit] {
        &self.clauses[id as usize]
    }

    pub fn delete(&mut self, id: u32) -> Clause {
        let clause = std::mem::take(&mut self.clauses[id as usize]);
        clause.iter().for_each(|literal| self.touched[literal.variable()] = true);
        self.changes += 1;
        clause
    }

    /// Takes one literal out of a clause that has it.
    pub fn strengthen(&mut self, id: u32, literal: Lit) {
        let mut clause = self.delete(id);
        clause.retain(|&other| other != literal);
        if let [unit] = clause[..] {
            self.units.push(unit);
        } else {
            self.clauses[id as usize] = clause;
            self.fresh.push(id);
        }
    }

    /// Exactly the clauses that hold `literal`.
    pub fn holding(&mut self, literal: Lit) -> Vec<u32> {
        let ids = &mut self.occurrences[literal.index()];
        ids.retain(|&id| self.clauses[id as usize].binary_search(&literal).is_ok());
        ids.clone()
    }

    /// Drops the stale entries of every occurrence list.
    pub fn tidy(&mut self) {
        for (index, ids) in self.occurrences.iter_mut().enumerate() {
            ids.retain(|&id| self.clauses[id as usize].binary_search(&Lit::from_index(index)).is_ok());
        }
    }

    /// Fixes the pending units. Afterwards, clauses hold open variables only.
    pub fn propagate(&mut self) -> Outcome {
        // A long clause is rewritten once for all its false literals, and watched by a count until then.
        let mut falsified = rustc_hash::FxHashMap::<u32, usize>::default();
        while let Some(unit) = self.units.pop() {
            if !self.fix(unit)? {
                continue;
            }
            for id in self.holding(unit) {
                self.delete(id);
            }
            for id in self.holding(!unit) {
                let count = falsified.entry(id).or_default();
                *count += 1;
                if *count + 1 == self.clause(id).len() {
                    let clause = self.delete(id);
                    self.units
                        .push(clause.into_iter().find(|&last| !self.is_false(last)).ok_or(Unsatisfiable)?);
                }
            }
        }
        for id in falsified.into_keys() {
            let mut clause = self.delete(id);
            clause.retain(|&literal| !self.is_false(literal));
            self.clauses[id as usize] = clause;
            self.fresh.push(id);
        }
        Ok(())
    }

    fn is_false(&self, literal: Lit) -> bool {
        self.states[literal.variable()] == State::Fixed(!literal.is_positive())
    }

    /// Returns whether this is news.
    fn fix(&mut self, unit: Lit) -> Result<bool, Unsatisfiable> {
        if self.is_false(unit) {
            return Err(Unsatisfiable);
        }
        let is_new = self.states[unit.variable()] == State::Open;
        if is_new {
            self.states[unit.variable()] = State::Fixed(unit.is_positive());
            self.factor.weight =
                self.factor.weight * self.variables[unit.variable()].weight(unit.is_positive());
        }
        Ok(is_new)
    }
}
