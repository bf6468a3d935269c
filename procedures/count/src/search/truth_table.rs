//! Counts a small component from its truth table, 64 assignments at a time. Most nodes of a search tree are
//! near its leaves, and this replaces them.

use super::components::{Component, Components};
use super::index::Index;
use crate::formula::{TRUTH_TABLES, WORD_VARIABLES};
use crate::number::Number;
use crate::sat::{Cdcl, Rows};

const MAX_VARIABLES: usize = 14;
/// Weights are summed a model at a time.
const MAX_WEIGHTED_VARIABLES: usize = 8;

pub(super) struct TruthTable<'a> {
    index: &'a Index<'a>,
    /// A bit for each assignment, which is set for a model.
    words: Vec<u64>,
    /// The variable for each bit of an assignment's number, the existential ones lowest.
    variables: Vec<u32>,
    existential: usize,
    /// The inverse of `variables`.
    bits: Vec<u8>,
}

impl<'a> TruthTable<'a> {
    pub fn new(index: &'a Index<'a>) -> Self {
        let bits = vec![0; index.formula().variables.len()];
        Self { index, words: Vec::new(), variables: Vec::new(), existential: 0, bits }
    }

    pub fn suits(&self, component: &Component) -> bool {
        component.variable_count()
            <= if self.index.is_weighted() { MAX_WEIGHTED_VARIABLES } else { MAX_VARIABLES }
    }

    /// `None` if it has no model. The solver is as it was when the component was split off.
    pub fn count(&mut self, component: &Component, components: &Components, solver: &Cdcl) -> Option<Number> {
        self.fill(component, components, solver);
        self.has_model(0, self.variables.len()).then(|| self.total())
    }

    /// The weight of some rows of the table of projected `variables`. There is at least one.
    pub fn weigh(&mut self, variables: &[u32], rows: Rows) -> Number {
        variables.clone_into(&mut self.variables);
        rows.words().clone_into(&mut self.words);
        self.existential = 0;
        self.total()
    }

    fn total(&self) -> Number {
        match self.index.is_weighted() {
            true => self.weight(0, self.variables.len()),
            false => Number::Small(self.projected_models().into()),
        }
    }

    fn fill(&mut self, component: &Component, components: &Components, solver: &Cdcl) {
        let Self { index, words, variables, bits, .. } = self;
        variables.clear();
        variables.extend(
            components.variables(component).iter().filter(|&&variable| index.is_existential(variable)),
        );
        self.existential = variables.len();
        variables.extend(
            components.variables(component).iter().filter(|&&variable| !index.is_existential(variable)),
        );
        (0..).zip(variables.iter()).for_each(|(bit, &variable)| bits[variable as usize] = bit);
        words.clear();
        words.resize(1 << variables.len().saturating_sub(WORD_VARIABLES), low_bits(variables.len()));

        for clause in components.clauses(component) {
            // The literals within a word give a mask. The others choose the words in which they are all false.
            let (mut mask, mut fixed, mut falsifying) = (0, 0, 0);
            for &literal in clause.iter().filter(|&&literal| solver.value(literal).is_none()) {
                let bit = usize::from(bits[literal.variable()]);
                match bit.checked_sub(WORD_VARIABLES) {
                    None => {
                        mask |= if literal.is_positive() { TRUTH_TABLES[bit] } else { !TRUTH_TABLES[bit] }
                    }
                    Some(bit) => {
                        fixed |= 1 << bit;
                        falsifying |= usize::from(!literal.is_positive()) << bit;
                    }
                }
            }
            let mut others = 0;
            while others < words.len() {
                words[others | falsifying] &= mask;
                others = ((others | fixed) + 1) & !fixed;
            }
        }
    }

    /// Whether any of the `2^bits` assignments from `first` on is a model.
    fn has_model(&self, first: usize, bits: usize) -> bool {
        let words = &self.words[first / 64..][..1 << bits.saturating_sub(WORD_VARIABLES)];
        words.iter().any(|word| word >> (first % 64) & low_bits(bits) != 0)
    }

    /// The weight of those models, of which there is at least one.
    fn weight(&self, first: usize, bits: usize) -> Number {
        if bits == self.existential {
            return Number::ONE;
        }
        let halves = [(false, first), (true, first + (1 << (bits - 1)))].into_iter();
        let weight = |(value, first)| {
            self.index.weight(self.variables[bits - 1], value) * &self.weight(first, bits - 1)
        };
        halves.filter(|&(_, first)| self.has_model(first, bits - 1)).map(weight).sum()
    }

    fn projected_models(&self) -> u32 {
        let ors = self.words.chunks(1 << self.existential.saturating_sub(WORD_VARIABLES));
        let within_word = &TRUTH_TABLES[..self.existential.min(WORD_VARIABLES)];
        let project = |word: u64, (bit, table): (usize, &u64)| (word | word >> (1 << bit)) & !table;
        ors.map(|words| words.iter().fold(0, |any, word| any | word))
            .map(|word| within_word.iter().enumerate().fold(word, project).count_ones())
            .sum()
    }
}

/// The bits of a word that the assignments of so many variables take.
fn low_bits(variables: usize) -> u64 {
    u64::MAX >> (64 - (1 << variables.min(WORD_VARIABLES)))
}
