//! A small formula, as the arrays that the device's search reads.

use std::borrow::Cow;

use crate::decompose::shorten_clauses;
use crate::formula::Formula;
use crate::graph::search::{MAX_LITERALS, MAX_OCCURRENCES, MAX_VARIABLES, PackedClause, Value};
use crate::number::Number;

pub(crate) struct Packed {
    pub clauses: Vec<PackedClause>,
    /// For each literal, or none if the count is an integer.
    pub weights: Vec<Value>,
    pub first_existential: u32,
    pub end: u32,
}

impl Packed {
    /// `None` if it is too large. Weights become floats, and must be positive, so that a count of 0 means no model.
    /// Each variable of `formula` is in a clause.
    pub fn new(formula: &Formula) -> Option<Self> {
        let mut weights = formula.variables.iter().flat_map(|variable| &variable.weights);
        if formula.variables.len() > MAX_VARIABLES
            || weights.any(|weight| weight.is_zero() || weight.is_negative())
        {
            return None;
        }
        let formula = match formula.clauses.iter().any(|clause| clause.len() > MAX_LITERALS) {
            true => Cow::Owned(shorten_clauses(formula.clone(), MAX_LITERALS)),
            false => Cow::Borrowed(formula),
        };
        let Formula { variables, clauses } = &*formula;
        let mut occurrences = vec![0; 2 * variables.len()];
        clauses.iter().flatten().for_each(|literal| occurrences[literal.index()] += 1);
        if variables.len() > MAX_VARIABLES || occurrences.iter().any(|&count| count > MAX_OCCURRENCES) {
            return None;
        }

        let mut order = Vec::from_iter(0..variables.len());
        order.sort_by_key(|&variable| variables[variable].existential);
        let mut names = vec![0; variables.len()];
        (1..).zip(&order).for_each(|(name, &variable)| names[variable] = name);
        // Lanes take neighbouring clauses, and all wait for the longest.
        let mut clauses = Vec::from_iter(clauses);
        clauses.sort_by_key(|clause| clause.len());
        let clauses = clauses.iter().map(|clause| {
            let literals =
                clause.iter().map(|literal| 2 * names[literal.variable()] + u32::from(literal.is_positive()));
            literals.fold(PackedClause::EMPTY, PackedClause::with)
        });
        // No variable is numbered 0.
        let weights = [&Number::ONE; 2]
            .into_iter()
            .chain(order.iter().flat_map(|&variable| &variables[variable].weights));
        let weights = weights.map(|weight| bytemuck::cast(weight.to_float()));
        Some(Self {
            clauses: clauses.collect(),
            weights: if formula.is_weighted() { weights.collect() } else { Vec::new() },
            first_existential: 1 + variables.iter().filter(|variable| !variable.existential).count() as u32,
            end: 1 + variables.len() as u32,
        })
    }
}
