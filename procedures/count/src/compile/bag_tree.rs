//! Writes steps out as the flat arrays that the device reads.

use super::schedule::Schedule;
use super::steps::{Step, Steps};
use crate::formula::Formula;
use crate::graph::{Assignment, Bag, DIGIT_BITS, NO_BAG};
use crate::number::Number;

/// One tree of bags, as arrays of plain data. Checkpoints hold these fields, in this order.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct BagTree {
    /// Inputs come before the bags that consume them, so the root is last.
    #[serde(with = "crate::pods")]
    bags: Vec<Bag>,
    /// The assignment for each value of each digit of the bags' rows.
    #[serde(with = "crate::pods")]
    digits: Vec<Assignment>,
    /// The bags' terms.
    #[serde(with = "crate::pods")]
    terms: Vec<Assignment>,
    /// The weight of each term, or none if all are 1.
    weights: Vec<Number>,
}

impl BagTree {
    pub fn new(formula: &Formula, schedule: &Schedule) -> Self {
        let (mut this, mut bag_of) = (Self::default(), vec![NO_BAG; schedule.steps().all().len()]);
        let is_weighted = formula.is_weighted();
        for &id in schedule.sequence() {
            let step = &schedule.steps().all()[id];
            bag_of[id] = this.bags.len() as u32;
            let (first_digit, first_term) = (this.digits.len() as u32, this.terms.len() as u32);
            this.add_assignments(formula, schedule.steps(), step, is_weighted);
            this.bags.push(Bag {
                inputs: std::array::from_fn(|slot| {
                    step.inputs.get(slot).map_or(NO_BAG, |&input| bag_of[input])
                }),
                input_count: step.inputs.len() as u32,
                row_bits: step.kept.len() as u32,
                first_digit,
                first_term,
                term_count: this.terms.len() as u32 - first_term,
                existential: step.existential.into(),
            });
        }
        this
    }

    pub fn from_arrays(
        bags: Vec<Bag>,
        digits: Vec<Assignment>,
        terms: Vec<Assignment>,
        weights: Vec<Number>,
    ) -> Self {
        Self { bags, digits, terms, weights }
    }

    pub fn bags(&self) -> &[Bag] {
        &self.bags
    }

    pub fn digits(&self) -> &[Assignment] {
        &self.digits
    }

    pub fn terms(&self) -> &[Assignment] {
        &self.terms
    }

    pub fn weight(&self, term: usize) -> &Number {
        self.weights.get(term).unwrap_or(&Number::ONE)
    }

    pub fn is_weighted(&self) -> bool {
        !self.weights.is_empty()
    }

    pub fn has_negative_weight(&self) -> bool {
        self.weights.iter().any(Number::is_negative)
    }

    fn add_assignments(&mut self, formula: &Formula, steps: &Steps, step: &Step, is_weighted: bool) {
        let assignments = |&position: &u32| assignments(formula, steps, step, position);
        let both = |one: &Assignment, other: &Assignment| one.and(*other);
        let kept: Vec<_> = step.kept.iter().map(assignments).collect();
        for digit in kept.chunks(DIGIT_BITS as usize) {
            self.digits.extend(combinations(Assignment::EMPTY, digit.iter().copied(), both));
        }
        // The clauses that no kept variable can satisfy. A term that leaves one unsatisfied is dropped.
        let beyond_rows = kept
            .iter()
            .flatten()
            .fold(u64::MAX, |unsatisfied, assignment| unsatisfied & assignment.unsatisfied);
        let all_clauses =
            Assignment { unsatisfied: ((1u128 << step.clauses.len()) - 1) as u64, ..Assignment::EMPTY };
        let terms = combinations(all_clauses, step.forgotten.iter().map(assignments), both);
        let is_possible = |term: &Assignment| term.unsatisfied & beyond_rows == 0;
        if is_weighted {
            let pair = |&position: &u32| formula.variables[steps.variable_at(position)].weights.clone();
            let weights =
                combinations(Number::ONE, step.forgotten.iter().map(pair), |one, other| one * other);
            let possible = terms.iter().zip(weights).filter(|(term, _)| is_possible(term));
            self.weights.extend(possible.map(|(_, weight)| weight));
        }
        self.terms.extend(terms.into_iter().filter(is_possible));
    }
}

/// The assignments that make the variable at `position` false, and true.
fn assignments(formula: &Formula, steps: &Steps, step: &Step, position: u32) -> [Assignment; 2] {
    let mut pair = [Assignment::EMPTY; 2];
    for (offset, &input) in pair[1].offsets.iter_mut().zip(&step.inputs) {
        *offset =
            steps.all()[input].kept.binary_search_by(|other| position.cmp(other)).map_or(0, |bit| 1 << bit);
    }
    for (bit, &clause) in step.clauses.iter().enumerate() {
        for literal in
            formula.clauses[clause].iter().filter(|literal| steps.position_of(literal.variable()) == position)
        {
            pair[usize::from(literal.is_positive())].unsatisfied &= !(1 << bit);
        }
    }
    pair
}

/// Every way to take one of each pair. Bit `i` of the index is the choice from pair `i`.
fn combinations<T>(none: T, pairs: impl Iterator<Item = [T; 2]>, combine: impl Fn(&T, &T) -> T) -> Vec<T> {
    let mut all = vec![none];
    for [if_false, if_true] in pairs {
        for index in 0..all.len() {
            all.push(combine(&all[index], &if_true));
            all[index] = combine(&all[index], &if_false);
        }
    }
    all
}
