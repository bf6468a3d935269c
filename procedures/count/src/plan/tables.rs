//! Writes steps out as the flat arrays that the device reads.

use super::schedule::Schedule;
use super::steps::{Step, Steps};
use crate::formula::Formula;
use crate::graph::{Bag, DIGIT_BITS, MAX_INPUTS, NO_BAG, Part, Wide};
use crate::number::Weight;

/// A forest of bags, as arrays of plain data.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tables {
    /// Each subtree is a range that ends with its root.
    pub bags: Vec<Bag>,
    /// What [`Bag::locate`] reads.
    pub parts: Vec<Part>,
    /// What [`Bag::evaluate`] sums over.
    pub terms: Vec<Part>,
    /// The weight of each term.
    pub(super) weights: Vec<Wide>,
    /// The same, if no literal's weight were negative.
    pub(super) magnitudes: Vec<Wide>,
}

impl Tables {
    /// Adds a tree, and returns its root.
    pub(crate) fn add(&mut self, formula: &Formula, schedule: &Schedule) -> u32 {
        let mut bag_of = vec![NO_BAG; schedule.steps.steps.len()];
        for &id in &schedule.sequence {
            let step = &schedule.steps.steps[id];
            let bag = self.bags.len() as u32;
            bag_of[id] = bag;
            let mut inputs = [NO_BAG; MAX_INPUTS];
            for (slot, &input) in inputs.iter_mut().zip(&step.inputs) {
                *slot = bag_of[input];
                self.bags[*slot as usize].parent = bag;
            }
            let (first_part, first_term) = (self.parts.len() as u32, self.terms.len() as u32);
            self.add_lookups(formula, &schedule.steps, step);
            self.bags.push(Bag {
                inputs,
                input_count: step.inputs.len() as u32,
                parent: NO_BAG,
                first_descendant: self
                    .bags
                    .get(inputs[0] as usize)
                    .map_or(bag, |first| first.first_descendant),
                row_bits: step.kept.len() as u32,
                first_part,
                first_term,
                term_count: self.terms.len() as u32 - first_term,
                projects: step.projects.into(),
            });
        }
        self.bags.len() as u32 - 1
    }

    fn add_lookups(&mut self, formula: &Formula, steps: &Steps, step: &Step) {
        let effects = |&position: &u32| effects(formula, steps, step, position);
        let kept: Vec<_> = step.kept.iter().map(effects).collect();
        for digit in kept.chunks(DIGIT_BITS as usize) {
            self.parts.extend(combinations(Part::EMPTY, digit.iter().copied(), Part::and));
        }
        let beyond_rows = kept.iter().flatten().fold(u64::MAX, |open, part| open & part.open);
        let all_clauses = Part { open: ((1u128 << step.clauses.len()) - 1) as u64, ..Part::EMPTY };
        let terms = combinations(all_clauses, step.forgotten.iter().map(effects), Part::and);
        let weights = |&position: &u32| formula.variables[steps.order[position as usize] as usize].weights;
        let weights = combinations(Weight::ONE, step.forgotten.iter().map(weights), |one, other| one * other);
        for (term, weight) in terms.into_iter().zip(weights).filter(|(term, _)| term.open & beyond_rows == 0)
        {
            self.terms.push(term);
            self.weights.push(weight.value);
            self.magnitudes.push(weight.magnitude);
        }
    }
}

/// What it does in `step` to make one variable false, and true.
fn effects(formula: &Formula, steps: &Steps, step: &Step, position: u32) -> [Part; 2] {
    let mut parts = [Part::EMPTY; 2];
    for (offset, &input) in parts[1].offsets.iter_mut().zip(&step.inputs) {
        *offset =
            steps.steps[input].kept.binary_search_by(|other| position.cmp(other)).map_or(0, |bit| 1 << bit);
    }
    for (bit, &clause) in step.clauses.iter().enumerate() {
        for literal in
            formula.clauses[clause].iter().filter(|literal| steps.positions[literal.variable()] == position)
        {
            parts[usize::from(literal.is_positive())].open &= !(1 << bit);
        }
    }
    parts
}

/// Every way to take one of each pair. Bit `i` of the index is the choice from pair `i`.
fn combinations<T: Copy>(
    none: T,
    pairs: impl Iterator<Item = [T; 2]>,
    combine: impl Fn(T, T) -> T,
) -> Vec<T> {
    let mut all = vec![none];
    for [if_false, if_true] in pairs {
        for index in 0..all.len() {
            all.push(combine(all[index], if_true));
            all[index] = combine(all[index], if_false);
        }
    }
    all
}
