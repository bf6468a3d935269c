//! The phases of the search: a warm start, the model's own, then ours for whatever those leave open.

use std::cmp::Reverse;

use super::arrays::{Arrays, Outline};
use super::emit::Sources;
use super::ir::Ir;
use super::objective::{costs, objective};
use crate::graph::menu::Span;
use crate::graph::program::View;
use crate::graph::strategy::{Phase, ValueChoice, VariableChoice};
use crate::limits;
use crate::model::{Atom, Model, Search};

struct Phases<'a> {
    arrays: &'a mut Arrays,
    /// The variables that an earlier phase fixes.
    is_covered: Vec<bool>,
}

impl Phases<'_> {
    fn list(&mut self, views: impl IntoIterator<Item = View>) -> Span {
        let start = self.arrays.views.len();
        self.arrays.views.extend(views.into_iter().filter(|view| view.variable() != 0));
        Span { start: start as u32, len: (self.arrays.views.len() - start) as u32 }
    }

    fn add(&mut self, mut views: Vec<View>, variable: VariableChoice, value: ValueChoice) -> Span {
        if variable != VariableChoice::HINTED {
            views.retain(|view| !std::mem::replace(&mut self.is_covered[view.variable() as usize], true));
        }
        let span = self.list(views);
        if span.len > 0 {
            self.arrays.phases.push(Phase { start: span.start, len: span.len, variable, value });
        }
        span
    }
}

/// Adds the phases and the outline to the arrays of a feasible IR.
pub(super) fn add(arrays: &mut Arrays, model: &Model, ir: &Ir, sources: &Sources, free_search: bool) {
    let (goal, count, strategy) = (arrays.objective, arrays.layout.variables, &model.strategy);
    let mut phases = Phases { arrays, is_covered: vec![false; count as usize] };
    let view = |atom: &Atom| match *atom {
        Atom::Variable(index) => sources.model_views[index as usize],
        _ => View::default(),
    };

    let hinted = strategy.warm_start.iter().filter_map(|(atom, value)| {
        let ((min, max), view) = (ir.bounds((*atom).into()), view(atom));
        let fits = (min..=max).contains(value) && max - min <= limits::VALUE;
        fits.then(|| View { offset: view.offset.wrapping_sub(*value as i32), ..view })
    });
    phases.add(hinted.collect(), VariableChoice::HINTED, ValueChoice::TARGET);

    // A free search keeps the annotations' variables and value choices, and replaces only the variable choice.
    let mut annotated = Vec::new();
    for Search { items, is_by_degree, variable, value } in &strategy.searches {
        let mut views: Vec<_> = items.iter().map(view).collect();
        if *is_by_degree {
            views.sort_by_key(|view| Reverse(phases.arrays.weights[view.variable() as usize]));
        }
        annotated.push(phases.add(
            views,
            if free_search { VariableChoice::DOM_W_DEG } else { *variable },
            *value,
        ));
    }
    annotated.retain(|span| span.len > 0);

    // Our own phases split domains, and try first the half that looks better for the objective.
    let mut sides: Vec<_> = (0..count).map(|variable| View::of(2 * variable)).collect();
    let mut places = vec![0; ir.domains().len()];
    (0..).zip(&sources.variables).for_each(|(place, &variable)| places[variable as usize] = place);
    let costs = objective(model).map_or(Vec::new(), |objective| costs(ir, objective));
    let costs: Vec<_> = costs
        .iter()
        .map(|cost| View::of(2 * places[cost.variable as usize] + u32::from(cost.sign < 0)))
        .collect();
    let stated =
        model.variables.iter().zip(&sources.model_views).filter(|(variable, _)| !variable.is_auxiliary);
    let stated: Vec<_> = stated.map(|(_, &view)| view).collect();
    stated.iter().rev().chain(&costs).for_each(|&view| sides[view.variable() as usize] = view);
    let is_not_objective = |view: &View| goal.is_none_or(|goal| goal.variable() != view.variable());
    let stated = stated.iter().map(|view| sides[view.variable() as usize]).filter(is_not_objective).collect();
    let stated = phases.add(stated, VariableChoice::DOM_W_DEG, ValueChoice::SPLIT);
    sides.retain(is_not_objective);
    phases.add(sides, VariableChoice::DOM_W_DEG, ValueChoice::SPLIT);
    phases.add(goal.into_iter().collect(), VariableChoice::INPUT_ORDER, ValueChoice::SPLIT);

    let relaxation = strategy.relaxation.as_ref().map(|(items, percentage)| {
        (phases.list(items.iter().map(view)), 1.0 - (*percentage).clamp(0, 100) as f32 / 100.0)
    });
    let costs = phases.list(costs);
    arrays.outline = Outline { annotated, stated, costs, restarts: strategy.restarts, relaxation };
}
