//! Writes steps out as the flat arrays that the device reads.

use super::schedule::Schedule;
use super::steps::{Step, Steps};
use crate::formula::Formula;
use crate::graph::{Bag, DIGIT_BITS, NO_BAG, Part, Wide};
use crate::number::Weight;

/// One tree of bags, as arrays of plain data.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Bags {
    /// Inputs come before the bags that consume them, so the root is last.
    #[serde(with = "crate::pods")]
    pub bags: Vec<Bag>,
    /// For the digits of their rows.
    #[serde(with = "crate::pods")]
    pub parts: Vec<Part>,
    /// What their rows sum over.
    #[serde(with = "crate::pods")]
    pub terms: Vec<Part>,
    /// The weight of each term.
    #[serde(with = "crate::pods")]
    pub weights: Vec<Wide>,
    /// The same, if no literal's weight were negative.
    #[serde(with = "crate::pods")]
    pub magnitudes: Vec<Wide>,
}

impl Bags {
    pub fn new(formula: &Formula, schedule: &Schedule) -> Self {
        let (mut this, mut bag_of) = (Self::default(), vec![NO_BAG; schedule.steps.steps.len()]);
        for &id in &schedule.sequence {
            let step = &schedule.steps.steps[id];
            bag_of[id] = this.bags.len() as u32;
            let (first_part, first_term) = (this.parts.len() as u32, this.terms.len() as u32);
            this.add_lookups(formula, &schedule.steps, step);
            this.bags.push(Bag {
                inputs: std::array::from_fn(|slot| {
                    step.inputs.get(slot).map_or(NO_BAG, |&input| bag_of[input])
                }),
                input_count: step.inputs.len() as u32,
                row_bits: step.kept.len() as u32,
                first_part,
                first_term,
                term_count: this.terms.len() as u32 - first_term,
                projects: step.projects.into(),
            });
        }
        this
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
