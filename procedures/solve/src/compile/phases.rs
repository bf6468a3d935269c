//! The phases of the search: the model's own, then ours for whatever those leave open.

use super::arrays::Arrays;
use crate::graph::program::View;
use crate::graph::strategy::{Phase, ValueChoice, VariableChoice};
use crate::model::{Atom, Model};

struct Phases<'a> {
    arrays: &'a mut Arrays,
    /// The variables that an earlier phase fixes.
    is_covered: Vec<bool>,
}

impl Phases<'_> {
    fn add(&mut self, views: impl IntoIterator<Item = View>, variable: VariableChoice, value: ValueChoice) {
        let start = self.arrays.views.len();
        let is_new = |view: &View| !std::mem::replace(&mut self.is_covered[view.variable() as usize], true);
        self.arrays.views.extend(views.into_iter().filter(is_new));
        let len = (self.arrays.views.len() - start) as u32;
        if len > 0 {
            self.arrays.phases.push(Phase { start: start as u32, len, variable, value });
        }
    }
}

pub(super) fn add(arrays: &mut Arrays, model: &Model, views: &[View], free_search: bool) {
    let (objective, count) = (arrays.objective, arrays.layout.variables);
    let mut phases = Phases { arrays, is_covered: (0..count).map(|variable| variable == 0).collect() };

    // A free search keeps the annotations' variables and value choices, and replaces only the variable choice.
    for search in &model.searches {
        let items = search.items.iter().filter_map(|item| match item {
            Atom::Variable(index) => Some(views[*index as usize]),
            _ => None,
        });
        phases.add(
            items,
            if free_search { VariableChoice::DOM_W_DEG } else { search.variable },
            search.value,
        );
    }

    let is_not_objective = |view: &View| objective.is_none_or(|goal| goal.variable() != view.variable());
    let stated = model.variables.iter().zip(views).filter(|(variable, _)| !variable.is_auxiliary);
    let stated = stated.map(|(_, &view)| view).filter(is_not_objective);
    phases.add(stated, VariableChoice::DOM_W_DEG, ValueChoice::SPLIT);
    let rest = (1..count).map(|variable| View::of(2 * variable)).filter(is_not_objective);
    phases.add(rest, VariableChoice::DOM_W_DEG, ValueChoice::SPLIT);
    phases.add(objective, VariableChoice::INPUT_ORDER, ValueChoice::SPLIT);
}
