//! The formula in the form that all threads of a search read.

use rand::Rng;

use super::cache::Key;
use crate::formula::{Formula, Lit};
use crate::number::Number;

pub(super) struct Index<'a> {
    formula: &'a Formula,
    /// The *long* clauses, which are all but the binary ones, one after another.
    literals: Vec<Lit>,
    /// Where each starts, and where the last ends.
    starts: Vec<u32>,
    /// Random. See [`Key`].
    variable_keys: Vec<Key>,
    clause_keys: Vec<Key>,
    existential: Vec<bool>,
    free_weights: Vec<Number>,
    has_existential: bool,
    is_weighted: bool,
}

impl<'a> Index<'a> {
    pub fn new(formula: &'a Formula) -> Self {
        let (mut literals, mut starts) = (Vec::new(), vec![0]);
        for clause in formula.clauses.iter().filter(|clause| clause.len() != 2) {
            literals.extend(clause);
            starts.push(literals.len() as u32);
        }
        let keys = |count| rand::rng().random_iter().take(count).collect();
        let existential: Vec<bool> = formula.variables.iter().map(|variable| variable.existential).collect();
        Self {
            formula,
            variable_keys: keys(formula.variables.len()),
            clause_keys: keys(starts.len() - 1),
            literals,
            starts,
            has_existential: formula.has_existential(),
            existential,
            free_weights: formula.variables.iter().map(|variable| variable.free_weight()).collect(),
            is_weighted: formula.is_weighted(),
        }
    }

    pub fn formula(&self) -> &'a Formula {
        self.formula
    }

    pub fn long_clause_count(&self) -> usize {
        self.clause_keys.len()
    }

    #[inline]
    pub fn long_clause(&self, id: u32) -> &[Lit] {
        &self.literals[self.starts[id as usize] as usize..self.starts[id as usize + 1] as usize]
    }

    pub fn variable_key(&self, variable: u32) -> Key {
        self.variable_keys[variable as usize]
    }

    pub fn clause_key(&self, id: u32) -> Key {
        self.clause_keys[id as usize]
    }

    pub fn is_existential(&self, variable: u32) -> bool {
        self.existential[variable as usize]
    }

    pub fn has_existential(&self) -> bool {
        self.has_existential
    }

    pub fn is_weighted(&self) -> bool {
        self.is_weighted
    }

    pub fn weight(&self, variable: u32, value: bool) -> &Number {
        self.formula.variables[variable as usize].weight(value)
    }

    pub fn free_weight(&self, variable: u32) -> &Number {
        &self.free_weights[variable as usize]
    }
}
