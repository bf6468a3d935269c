//! The clauses under simplification, the edits that the rules may make, and unit propagation.

use super::budget::Budget;
use crate::formula::{Clause, Formula, Lit, Variable, normalize};
use crate::number::Number;

/// The formula has no model.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unsatisfiable;

pub(super) type Outcome = Result<(), Unsatisfiable>;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Open,
    Fixed(bool),
    /// Merged into another variable, or resolved away.
    Removed,
}

pub(super) struct Store {
    variables: Vec<Variable>,
    states: Vec<State>,
    /// Indexed by id. An empty one has been deleted. Clauses only shrink; a rewritten one gets a new id.
    clauses: Vec<Clause>,
    /// For each literal, the clauses that contain it, and some that once did.
    occurrences: Vec<Vec<u32>>,
    /// Known to be true, and not yet propagated.
    units: Vec<Lit>,
    /// Clauses that are new or shorter, and so may subsume others.
    subsumption_queue: Vec<u32>,
    /// Variables whose clauses changed since elimination last looked at them.
    touched: Vec<bool>,
    /// What the variables that are no longer open contribute to the count.
    factors: Vec<Number>,
    changes: usize,
    /// The literals that the formula had at first.
    size: usize,
}

impl Store {
    pub fn new(formula: Formula) -> Result<Self, Unsatisfiable> {
        let count = formula.variables.len();
        let mut store = Self {
            size: formula.literal_count(),
            variables: formula.variables,
            states: vec![State::Open; count],
            clauses: Vec::with_capacity(formula.clauses.len()),
            occurrences: vec![Vec::new(); 2 * count],
            units: Vec::new(),
            subsumption_queue: Vec::new(),
            touched: vec![true; count],
            factors: Vec::new(),
            changes: 0,
        };
        formula.clauses.into_iter().try_for_each(|clause| store.add(clause))?;
        Ok(store)
    }

    pub fn budget(&self, steps_per_literal: usize) -> Budget {
        Budget::new(steps_per_literal * (self.size + 1000))
    }

    /// Grows with every change.
    pub fn changes(&self) -> usize {
        self.changes
    }

    /// What the variables that are no longer open contribute to the count.
    pub fn take_factors(&mut self) -> Vec<Number> {
        std::mem::take(&mut self.factors)
    }

    fn multiply_by_weight(&mut self, literal: Lit) {
        let weight = self.variables[literal.variable()].weight(literal.is_positive());
        self.factors.extend((!weight.is_one()).then(|| weight.clone()));
    }

    /// Adds a variable of weight 1, which the caller defines by clauses.
    pub fn add_variable(&mut self, existential: bool, rank: u32) -> usize {
        self.variables.push(Variable { existential, rank, ..Variable::PLAIN });
        self.states.push(State::Open);
        self.touched.push(true);
        self.occurrences.extend([Vec::new(), Vec::new()]);
        self.variables.len() - 1
    }

    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// Both literals of every variable, in the order of their indices.
    pub fn literals(&self) -> impl ExactSizeIterator<Item = Lit> + use<> {
        (0..self.occurrences.len()).map(Lit::from_index)
    }

    /// Whether `variable` is neither fixed nor removed.
    pub fn is_open(&self, variable: usize) -> bool {
        self.states[variable] == State::Open
    }

    /// Of the clauses that have not been deleted.
    pub fn clause_ids(&self) -> impl Iterator<Item = u32> {
        (0..self.clauses.len() as u32).filter(|&id| !self.clause(id).is_empty())
    }

    /// Those that have not been deleted.
    pub fn clauses(&self) -> impl Iterator<Item = &[Lit]> {
        self.clause_ids().map(|id| self.clause(id))
    }

    /// The clauses that contain `literal`, and some that once did.
    pub fn occurrences(&self, literal: Lit) -> &[u32] {
        &self.occurrences[literal.index()]
    }

    /// At least the number of clauses with this variable.
    pub fn frequency(&self, variable: usize) -> usize {
        Lit::both(variable).into_iter().map(|literal| self.occurrences(literal).len()).sum()
    }

    /// The next clause that is new or has become shorter.
    pub fn pop_changed_clause(&mut self) -> Option<u32> {
        self.subsumption_queue.pop()
    }

    /// Whether the variable's clauses have changed since [`take_touched`](Self::take_touched).
    pub fn is_touched(&self, variable: usize) -> bool {
        self.touched[variable]
    }

    pub fn touch_all(&mut self) {
        self.touched.fill(true);
    }

    pub fn take_touched(&mut self, variable: usize) -> bool {
        std::mem::take(&mut self.touched[variable])
    }

    /// Queues a true literal for [`propagate`](Self::propagate).
    pub fn add_unit(&mut self, literal: Lit) {
        self.units.push(literal);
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
                self.subsumption_queue.push(id);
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
            self.subsumption_queue.push(id);
        }
    }

    /// Removes the variable of `literal`, which is true exactly when `kept` is, and gives `kept` its weights.
    /// The caller rewrites its clauses.
    pub fn merge_variable(&mut self, literal: Lit, kept: usize) {
        let merged = self.variables[literal.variable()].clone();
        let variable = &mut self.variables[kept];
        variable.weights =
            [false, true].map(|value| variable.weight(value) * merged.weight(value == literal.is_positive()));
        self.remove_variable(literal.variable(), Some(kept));
    }

    /// Removes a variable whose two weights are equal, and puts `resolvents` in place of its clauses `ids`.
    pub fn resolve_variable(
        &mut self,
        variable: usize,
        ids: &[u32],
        resolvents: Vec<Clause>,
        replacement: Option<usize>,
    ) -> Outcome {
        self.multiply_by_weight(Lit::new(variable, true));
        self.remove_variable(variable, replacement);
        ids.iter().for_each(|&id| drop(self.delete(id)));
        resolvents.into_iter().try_for_each(|clause| self.add(clause))?;
        self.propagate()
    }

    /// `replacement` takes over the variable's edges. Eliminating it at the later of their two ranks keeps
    /// the order's width.
    fn remove_variable(&mut self, variable: usize, replacement: Option<usize>) {
        self.states[variable] = State::Removed;
        if let Some(other) = replacement {
            self.variables[other].rank = self.variables[other].rank.max(self.variables[variable].rank);
        }
    }

    /// Its `neighbours` are touched, since it may now help to define them.
    pub fn make_projected(&mut self, variable: usize, neighbours: &[usize]) {
        self.variables[variable].existential = false;
        neighbours.iter().for_each(|&other| self.touched[other] = true);
        self.changes += 1;
    }

    /// Exactly the clauses that contain `literal`.
    pub fn clauses_with(&mut self, literal: Lit) -> Vec<u32> {
        let ids = &mut self.occurrences[literal.index()];
        ids.retain(|&id| self.clauses[id as usize].binary_search(&literal).is_ok());
        ids.clone()
    }

    /// Drops the stale entries of every occurrence list.
    pub fn purge_occurrences(&mut self) {
        for (index, ids) in self.occurrences.iter_mut().enumerate() {
            ids.retain(|&id| self.clauses[id as usize].binary_search(&Lit::from_index(index)).is_ok());
        }
    }

    /// Fixes the queued units. Afterwards, clauses contain open variables only.
    pub fn propagate(&mut self) -> Outcome {
        // A long clause is rewritten once for all its false literals, which are only counted until then.
        let mut falsified = rustc_hash::FxHashMap::<u32, usize>::default();
        while let Some(unit) = self.units.pop() {
            if !self.fix(unit)? {
                continue;
            }
            for id in self.clauses_with(unit) {
                self.delete(id);
            }
            for id in self.clauses_with(!unit) {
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
            self.subsumption_queue.push(id);
        }
        Ok(())
    }

    fn is_false(&self, literal: Lit) -> bool {
        self.states[literal.variable()] == State::Fixed(!literal.is_positive())
    }

    /// Returns false if the variable had this value already.
    fn fix(&mut self, unit: Lit) -> Result<bool, Unsatisfiable> {
        if self.is_false(unit) {
            return Err(Unsatisfiable);
        }
        let is_new = self.is_open(unit.variable());
        if is_new {
            self.states[unit.variable()] = State::Fixed(unit.is_positive());
            self.multiply_by_weight(unit);
        }
        Ok(is_new)
    }
}
