//! The phases of the search: a warm start, the model's own, then ours for whatever those leave open.

use std::cmp::Reverse;

use super::arrays::{Arrays, SearchHints};
use super::emit::Sources;
use super::ir::Ir;
use super::long::Radix;
use super::objective::{costs, objective};
use crate::graph::program::{Span, View};
use crate::graph::strategy::{Phase, ValueChoice, VariableChoice};
use crate::model::{Atom, Model, Search};
use crate::operand::Operand;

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

/// Adds the phases and the search hints to the arrays of a feasible IR.
///
/// A [long](super::long) variable stands for its high digit. The low one comes later, since it says little until then.
pub(super) fn add(arrays: &mut Arrays, model: &Model, ir: &Ir, sources: &Sources, free_search: bool) {
    let (goal, count, strategy) = (arrays.objective, arrays.layout.variables, &model.strategy);
    let mut phases = Phases { arrays, is_covered: vec![false; count as usize] };
    let view = |atom: &Atom| sources.views[Operand::from(*atom).variable as usize];
    let digits = |atom: &Atom| {
        let variable = Operand::from(*atom).variable;
        let definition = ir.definitions().get(&variable)?;
        let &[(weight, high), (_, low)] = &definition.terms[..] else { return None };
        (high == variable).then_some((Radix { base: definition.constant, weight }, [high, low]))
    };
    let low = |atom: &Atom| digits(atom).map(|(_, [_, low])| sources.views[low as usize]);

    let hints = strategy.warm_start.iter().flat_map(|(atom, value)| match digits(atom) {
        Some((radix, digits)) => radix.checked_digits(*value).into_iter().flatten().zip(digits).collect(),
        None => vec![(*value, Operand::from(*atom).variable)],
    });
    let (hinted, values): (Vec<_>, Vec<_>) = hints
        .filter_map(|(value, variable)| Some((sources.views[variable as usize], i32::try_from(value).ok()?)))
        .filter(|(view, _)| view.variable() != 0)
        .unzip();
    phases.arrays.numbers.extend(values);
    phases.add(hinted, VariableChoice::HINTED, ValueChoice::TARGET);

    // A free search keeps the annotations' variables and value choices, and replaces only the variable choice.
    let mut annotated = Vec::new();
    for Search { items, is_by_degree, variable, value } in &strategy.searches {
        let choice = if free_search { VariableChoice::DOM_W_DEG } else { *variable };
        let mut items = items.to_vec();
        if *is_by_degree {
            items.sort_by_key(|item| Reverse(phases.arrays.weights[view(item).variable() as usize]));
        }
        let views =
            items.iter().flat_map(|item| [Some(view(item)), low(item).filter(|_| choice.is_in_order())]);
        annotated.push(phases.add(views.flatten().collect(), choice, *value));
        annotated.push(phases.add(items.iter().filter_map(low).collect(), choice, *value));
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
    let stated = (0..).zip(&model.variables).filter(|(_, variable)| !variable.is_auxiliary);
    let stated: Vec<_> = stated.map(|(index, _)| Atom::Variable(index)).collect();
    let (highs, lows): (Vec<_>, Vec<_>) =
        (stated.iter().map(view).collect(), stated.iter().filter_map(low).collect());
    highs.iter().rev().chain(&costs).for_each(|&view| sides[view.variable() as usize] = view);
    let mut add = |views: &[View]| {
        let views = views.iter().filter(|&&view| goal.is_none_or(|goal| !goal.has(view)));
        let views = views.map(|view| sides[view.variable() as usize]).collect();
        phases.add(views, VariableChoice::DOM_W_DEG, ValueChoice::SPLIT)
    };
    let stated = add(&highs);
    add(&lows);
    let mut is_low = vec![false; count as usize];
    ir.low_digits().iter().for_each(|&low| is_low[sources.views[low as usize].variable() as usize] = true);
    let (lows, others): (Vec<_>, Vec<_>) = sides.iter().partition(|view| is_low[view.variable() as usize]);
    add(&others);
    add(&lows);
    let goal = goal.into_iter().flat_map(|goal| [goal.high, goal.low]);
    phases.add(goal.collect(), VariableChoice::INPUT_ORDER, ValueChoice::SPLIT);

    let relaxation = strategy.relaxation.as_ref().map(|(items, percentage)| {
        (phases.list(items.iter().map(view)), 1.0 - (*percentage).clamp(0, 100) as f32 / 100.0)
    });
    let costs = phases.list(costs);
    arrays.hints = SearchHints { annotated, stated, costs, restarts: strategy.restarts, relaxation };
}
