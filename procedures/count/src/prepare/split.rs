//! Chooses a variable to split on, by trying the likeliest ones.

use crate::decompose::{Decomposed, bag_rows};
use crate::formula::Lit;
use crate::number::Number;
use crate::simplify::{Effort, Rules, simplify};
use rayon::prelude::*;

/// The formula under one value of the variable.
pub(super) struct Case {
    pub factor: Number,
    pub components: Vec<Decomposed>,
}

pub(super) struct Split {
    /// Without those that are known to be unsatisfiable.
    pub cases: Vec<Case>,
    /// The work of all cases, under the order that they inherit.
    pub work: f64,
}

impl Split {
    /// The best of `tries` variables, or `None` if all are existential.
    pub fn best(whole: &Decomposed, tries: usize) -> Option<Self> {
        Self::best_after(Effort::Rewriting, whole, tries)
    }

    /// Like [`best`](Self::best), if each case is simplified with that `effort`.
    pub fn best_after(effort: Effort, whole: &Decomposed, tries: usize) -> Option<Self> {
        let rules = Rules { effort, ..Rules::default() };
        let splits =
            candidates(whole, tries).into_par_iter().map(|variable| Self::on(whole, variable, rules));
        splits.min_by(|one, other| one.work.total_cmp(&other.work))
    }

    /// How many cases it would take to divide the whole formula's `work` by `factor`, if each further split shrank
    /// its two cases as this one does. That is far below `factor` if one value of the variable settles much.
    pub fn forecast(&self, work: f64, factor: f64) -> f64 {
        let bits_gained = |case: &Case| {
            let left: f64 = case.components.iter().map(|component| component.work).sum();
            (work / left).log2().round().max(1.0) as usize
        };
        let gains: Vec<usize> = self.cases.iter().map(bits_gained).collect();
        // By the number of bits that are still to be gained.
        let mut cases = vec![1.0];
        for bits in 1..=factor.log2().ceil() as usize {
            cases.push(gains.iter().map(|gain| cases[bits.saturating_sub(*gain)]).sum());
        }
        cases[cases.len() - 1]
    }

    fn on(whole: &Decomposed, variable: usize, rules: Rules) -> Self {
        let case = |value| {
            let simplified = simplify(whole.formula.clone(), Some(Lit::new(variable, value)), rules).ok()?;
            let components = simplified.components.into_iter().map(Decomposed::by_rank).collect();
            Some(Case { factor: simplified.factor, components })
        };
        let cases: Vec<Case> = [false, true].into_par_iter().filter_map(case).collect();
        let work = cases.iter().flat_map(|case| &case.components).map(|component| component.work).sum();
        Self { cases, work }
    }
}

/// Projected variables that are in the largest bags, and in many short clauses, through which they propagate.
fn candidates(whole: &Decomposed, count: usize) -> Vec<usize> {
    let variables = &whole.formula.variables;
    let mut rows = vec![1.0; variables.len()];
    if let Some(tree) = &whole.tree {
        for own in 0..variables.len() as u32 {
            let separator = tree.separator(own);
            separator
                .iter()
                .chain([&own])
                .for_each(|&member| rows[member as usize] += bag_rows(separator.len()));
        }
    }
    let mut short_clauses = vec![0.0; variables.len()];
    for clause in &whole.formula.clauses {
        clause
            .iter()
            .for_each(|literal| short_clauses[literal.variable()] += 1.0 / (clause.len() - 1) as f64);
    }
    let score = |&variable: &usize| rows[variable] * f64::sqrt(short_clauses[variable]);
    let mut projected: Vec<usize> =
        (0..variables.len()).filter(|&variable| !variables[variable].existential).collect();
    projected.sort_by(|one, other| score(other).total_cmp(&score(one)));
    projected.truncate(count);
    projected
}
