//! Which variable a component is branched on: one that is in many of its clauses, was in many recent conflicts,
//! and is near the centre of the decomposition.

use super::components::{Component, Components};
use crate::decompose::depths;
use crate::formula::{Formula, Lit};
use crate::sat::Cdcl;

/// Scores are in occurrences. This is what a recent conflict adds.
const CONFLICT_SCORE: f32 = 0.25;
/// The bonus at the centre of the decomposition is `BONUS * e^(n / width) / n` for `n` variables, as Korhonen and
/// Järvisalo propose. So a narrow decomposition is followed strictly, and a wide one only breaks ties.
const BONUS: f32 = 100.0;
/// With more, a float would lose the rest of the score.
const MAX_BONUS: f32 = 1e6;

pub(super) struct Branching {
    /// What the decomposition adds to each variable's score. `None` for an existential one.
    bonuses: Vec<Option<f32>>,
}

impl Branching {
    pub fn new(formula: &Formula) -> Self {
        let count = formula.variables.len();
        let (width, depths) = depths(formula).unwrap_or_else(|| (count, vec![0; count]));
        let deepest = depths.iter().copied().max().unwrap_or(0).max(1) as f32;
        let at_centre = (BONUS * (count as f32 / width.max(1) as f32).exp() / count as f32).min(MAX_BONUS);
        let bonus = |depth: u32| at_centre * (1.0 - depth as f32 / deepest);
        let variables = formula.variables.iter().zip(depths);
        Self {
            bonuses: variables
                .map(|(variable, depth)| (!variable.existential).then(|| bonus(depth)))
                .collect(),
        }
    }

    /// `None` if learned clauses have assigned all its projected variables since it was split off.
    pub fn choose(&self, component: &Component, components: &Components, solver: &Cdcl) -> Option<usize> {
        let (mut best, mut best_score) = (None, f32::MIN);
        for variable in components.variables(component).iter().map(|&variable| variable as usize) {
            let Some(bonus) = self.bonuses[variable] else { continue };
            let [negative, positive] = components.occurrences(variable);
            let score =
                bonus + (negative + positive) as f32 + CONFLICT_SCORE * solver.conflicts_with(variable);
            if score > best_score && solver.value(Lit::new(variable, true)).is_none() {
                (best, best_score) = (Some(variable), score);
            }
        }
        best
    }
}
