//! The formula that every host stage works on.

use crate::number::Number;
use std::ops::Not;

/// A variable, numbered from 0, with a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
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

/// A word has a bit for each assignment of this many variables.
pub(crate) const WORD_VARIABLES: usize = 6;
/// The assignments in which each of them is true.
pub(crate) const TRUTH_TABLES: [u64; WORD_VARIABLES] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

pub(crate) type Clause = Vec<Lit>;

/// Sorts a clause and drops its repeats. Returns false for a tautology.
pub(crate) fn normalize(clause: &mut Clause) -> bool {
    clause.sort_unstable();
    clause.dedup();
    clause.windows(2).all(|pair| pair[0] != !pair[1])
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Variable {
    /// The weights of false and of true. An existential variable's are 1.
    pub weights: [Number; 2],
    /// Not projected: models that differ only in such variables count once, so its two values are combined
    /// with OR, and not added. Without a projection, no variable is existential.
    pub existential: bool,
    /// Its place in the best elimination order known, which smaller formulas inherit.
    pub rank: u32,
}

impl Variable {
    pub const PLAIN: Self = Self { weights: [Number::ONE; 2], existential: false, rank: 0 };

    pub fn weight(&self, positive: bool) -> &Number {
        &self.weights[usize::from(positive)]
    }

    /// What it multiplies the count by if no clause has it.
    pub fn free_weight(&self) -> Number {
        if self.existential { Number::ONE } else { self.weight(false) + self.weight(true) }
    }
}

/// Normalized clauses over `variables`.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Formula {
    pub variables: Vec<Variable>,
    pub clauses: Vec<Clause>,
}

impl Formula {
    pub fn literal_count(&self) -> usize {
        self.clauses.iter().map(Vec::len).sum()
    }

    pub fn has_existential(&self) -> bool {
        self.variables.iter().any(|variable| variable.existential)
    }

    /// Whether any literal has a weight other than 1.
    pub fn is_weighted(&self) -> bool {
        self.variables.iter().flat_map(|variable| &variable.weights).any(|weight| !weight.is_one())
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
