//! The formula that every host stage works on.

use crate::number::Weight;
use std::ops::Not;

/// A variable, numbered from 0, with a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Lit(u32);

impl Lit {
    pub fn new(variable: usize, positive: bool) -> Self {
        Self(variable as u32 * 2 + u32::from(positive))
    }

    /// The negative literal and the positive one.
    pub fn both(variable: usize) -> [Self; 2] {
        [false, true].map(|positive| Self::new(variable, positive))
    }

    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    /// A position in an array with two entries for each variable.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn variable(self) -> usize {
        self.index() / 2
    }

    pub fn is_positive(self) -> bool {
        self.0 % 2 == 1
    }

    /// As a file has it: numbered from 1, and negative if negated.
    pub fn dimacs(self) -> i64 {
        let number = self.variable() as i64 + 1;
        if self.is_positive() { number } else { -number }
    }
}

impl Not for Lit {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

pub(crate) type Clause = Vec<Lit>;

/// Sorts a clause and drops its repeats. Returns false for a tautology.
pub(crate) fn normalize(clause: &mut Clause) -> bool {
    clause.sort_unstable();
    clause.dedup();
    clause.windows(2).all(|pair| pair[0] != !pair[1])
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Variable {
    /// The weights of false and of true. An existential variable's are 1.
    pub weights: [Weight; 2],
    /// Not projected: models that differ only in such variables count once, so its two values are combined
    /// with OR, and not added. Without a projection, no variable is existential.
    pub existential: bool,
    /// Its place in the best elimination order known, which smaller formulas inherit.
    pub rank: u32,
}

impl Variable {
    pub const PLAIN: Self = Self { weights: [Weight::ONE; 2], existential: false, rank: 0 };

    pub fn weight(&self, positive: bool) -> Weight {
        self.weights[usize::from(positive)]
    }
}

/// Normalized clauses over `variables`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Formula {
    pub variables: Vec<Variable>,
    pub clauses: Vec<Clause>,
}

impl Formula {
    pub fn literal_count(&self) -> usize {
        self.clauses.iter().map(Vec::len).sum()
    }

    /// The variables by rank.
    pub fn order(&self) -> Vec<u32> {
        let mut order: Vec<u32> = (0..self.variables.len() as u32).collect();
        order.sort_by_key(|&variable| self.variables[variable as usize].rank);
        order
    }

    pub fn set_order(&mut self, order: &[u32]) {
        for (rank, &variable) in (0..).zip(order) {
            self.variables[variable as usize].rank = rank;
        }
    }
}
