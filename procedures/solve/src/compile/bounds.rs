//! Gives every variable bounds, of 32 bits if it can: deduced if possible, and otherwise assumed.

use super::ir::Ir;
use super::lower::lower;
use super::objective::objective;
use super::rule::{Linear, Rule};
use super::{differences, parallel};
use crate::error::{Cause, InputError, Warning};
use crate::graph::program::Kind;
use crate::limits;
use crate::model::{Atom, Goal, Model};
use crate::operand::Operand;

/// A bound this large is no bound. The product of two still fits in an `i128`.
const INFINITE: i128 = i64::MAX as i128;

/// Passes over the rules, forward and backward in turn. There is a limit since `x < y` and `y < x` would
/// tighten each other for ever.
const PASSES: usize = 16;

type Span = (i128, i128);

/// The bounds that had to be assumed, and so may have cut off solutions.
#[derive(Clone, Debug, Default)]
pub(super) struct Assumptions {
    pub warning: Option<Warning>,
    /// Some may have cut off a solution better than one that was found.
    pub may_hide_better: bool,
}

fn magnitude((min, max): Span) -> i128 {
    min.abs().max(max.abs())
}

fn hull(spans: impl Iterator<Item = Span>) -> Span {
    spans.fold((INFINITE, -INFINITE), |a, b| (a.0.min(b.0), a.1.max(b.1)))
}

pub(super) fn bound_variables(ir: &mut Ir, model: &Model) -> Result<Assumptions, InputError> {
    narrow_long_variables(ir);
    if ir.is_infeasible() {
        return Ok(Assumptions::default());
    }
    let (limit, most) = (assumed_limit(ir, model), i128::from(limits::VALUE));
    let (mut assumptions, mut unbounded) = (Assumptions::default(), Vec::new());
    for (index, variable) in (0..).zip(&model.variables) {
        let (min, max) = span(ir, Atom::Variable(index).into());
        if min > most || max < -most {
            let value = if min > most { min } else { max };
            return Err(Cause::ValueTooLarge { name: variable.name.clone(), value }.at(variable.line));
        }
        let (no_min, no_max) = (min < -most, max > most);
        if no_min || no_max {
            ir.edit(index + 1, |domain| domain.clamp(-limit, limit));
            unbounded.push(variable);
            assumptions.may_hide_better |= match model.goal {
                Goal::Minimize(Atom::Variable(objective)) if objective == index => no_min,
                Goal::Maximize(Atom::Variable(objective)) if objective == index => no_max,
                _ => true,
            };
        }
    }
    assumptions.warning = unbounded.first().map(|first| {
        let others =
            if unbounded.len() > 1 { format!(" (and {} more)", unbounded.len() - 1) } else { String::new() };
        let name = &first.name;
        let message = format!(
            "`{name}`{others} has no bound within ±{limit}, so that is assumed; a proof may need you to give it a domain"
        );
        Warning { line: first.line, message }
    });
    Ok(assumptions)
}

/// What a variable without a bound is taken to stay within: 32 bits, unless the model has a larger number or bound.
fn assumed_limit(ir: &Ir, model: &Model) -> i64 {
    let is_large = |bound: i128| (i128::from(limits::VALUE_32) + 1..INFINITE).contains(&bound.abs());
    let mut spans = (0..ir.domains().len() as u32).map(|variable| span(ir, Operand::of(variable)));
    let has_large = model.has_long_constants || spans.any(|(min, max)| is_large(min) || is_large(max));
    if has_large { limits::VALUE } else { limits::VALUE_32 }
}

/// Whether every solution that beats this objective value is within the assumed bounds. If so, those have hidden none.
pub(crate) fn confines_better(model: &Model, value: i64) -> bool {
    let (Ok(mut ir), Some(objective)) = (lower(model), objective(model)) else { return false };
    narrow_long_variables(&mut ir);
    let limit = i128::from(assumed_limit(&ir, model));
    let best = if matches!(model.goal, Goal::Maximize(_)) { -value } else { value };
    tighten(&mut ir, objective, (-INFINITE, i128::from(best) - 1));
    narrow_long_variables(&mut ir);
    let mut matters = vec![false; ir.domains().len()];
    matters[objective.variable as usize] = true;
    ir.rules()
        .iter()
        .for_each(|(_, rule)| rule.for_each_variable(|variable| matters[variable as usize] = true));
    let is_within = |variable| magnitude(span(&ir, Operand::of(variable))) <= limit;
    ir.is_infeasible() || (0..).zip(matters).all(|(variable, matters)| !matters || is_within(variable))
}

fn is_long(ir: &Ir, variable: u32) -> bool {
    magnitude(span(ir, Operand::of(variable))) > limits::VALUE_32.into()
}

/// Deduces bounds until they all fit: from the rules on long variables, and if that is not enough, from all.
fn narrow_long_variables(ir: &mut Ir) {
    let mut long: Vec<u32> =
        (0..ir.domains().len() as u32).filter(|&variable| is_long(ir, variable)).collect();
    if long.is_empty() {
        return;
    }
    let rules = ir.take_rules();
    let has_long = |rule: &&Rule| {
        let mut has_long = false;
        rule.for_each_variable(|variable| has_long |= is_long(ir, variable));
        has_long
    };
    let all = || rules.iter().map(|(_, rule)| rule);
    for (mut chosen, passes) in
        [(all().filter(has_long).collect::<Vec<_>>(), PASSES), (all().collect(), PASSES / 4)]
    {
        for _ in 0..passes {
            if long.is_empty() {
                break;
            }
            chosen.iter().for_each(|rule| deduce(ir, rule));
            chosen.reverse();
            long.retain(|&variable| is_long(ir, variable));
        }
    }
    ir.put_back(rules);
    if !long.is_empty() {
        differences::propagate(ir);
        parallel::compare_sums(ir);
    }
}

/// An operand's bounds, as far as [`INFINITE`]. This runs before simplification, so no variable is merged, and
/// offsets can be ignored.
fn span(ir: &Ir, operand: Operand) -> Span {
    if let Some(value) = operand.value() {
        return (value.into(), value.into());
    }
    let (min, max) = ir.domains()[operand.variable as usize].bounds();
    let (min, max) =
        (i128::from(min).clamp(-INFINITE, INFINITE - 1), i128::from(max).clamp(1 - INFINITE, INFINITE));
    if operand.sign > 0 { (min, max) } else { (-max, -min) }
}

fn tighten(ir: &mut Ir, operand: Operand, (min, max): Span) {
    let (min, max) = (min.max(-INFINITE), max.clamp(-INFINITE, INFINITE));
    let (min, max) = if operand.sign > 0 { (min, max) } else { (-max, -min) };
    let min = if min <= -INFINITE { i64::MIN } else { min.min(INFINITE - 1) as i64 };
    let max = if max >= INFINITE { i64::MAX } else { max.max(1 - INFINITE) as i64 };
    if operand.variable != 0 {
        ir.edit(operand.variable, |domain| domain.clamp(min, max));
    }
}

fn deduce(ir: &mut Ir, rule: &Rule) {
    match rule {
        Rule::Linear(sum) => match sum.condition.required_truth() {
            Some(true) => {
                deduce_from_sum(ir, sum, 1, sum.constant);
                if sum.is_equality {
                    deduce_from_sum(ir, sum, -1, -sum.constant);
                }
            }
            Some(false) if !sum.is_equality => deduce_from_sum(ir, sum, -1, -sum.constant - 1),
            _ => {}
        },
        Rule::Member { item, set, condition } if condition.required_truth() == Some(true) => {
            tighten(ir, *item, (set.bounds().0.into(), set.bounds().1.into()));
        }
        Rule::Maximum { items, result } => {
            let floor = items.iter().map(|&item| span(ir, item).0).max().unwrap_or(0);
            tighten(ir, *result, (floor, hull(items.iter().map(|&item| span(ir, item))).1));
            items.iter().for_each(|&item| tighten(ir, item, (-INFINITE, span(ir, *result).1)));
        }
        Rule::Element { index, items, result } => {
            tighten(ir, *index, (1, items.len() as i128));
            tighten(ir, *result, hull(items.iter().map(|&item| span(ir, item))));
        }
        Rule::Table { items, rows } => {
            for (column, &item) in items.iter().enumerate() {
                tighten(
                    ir,
                    item,
                    hull(rows.chunks(items.len()).map(|row| (row[column].into(), row[column].into()))),
                );
            }
        }
        Rule::Arithmetic { kind, operands } => deduce_from_arithmetic(ir, *kind, *operands),
        _ => {}
    }
}

/// From `sign * sum <= limit`.
fn deduce_from_sum(ir: &mut Ir, sum: &Linear, sign: i64, limit: i128) {
    let least = |&(variable, coefficient): &(u32, i64)| {
        let term = Operand { sign: (sign * coefficient).signum(), ..Operand::of(variable) };
        let (min, weight) = (span(ir, term).0, i128::from(coefficient.abs()));
        (term, weight, (min > -INFINITE).then_some(weight * min))
    };
    let terms: Vec<_> = sum.terms.iter().map(least).collect();
    let unbounded = terms.iter().filter(|term| term.2.is_none()).count();
    let Some(room) = terms.iter().filter_map(|term| term.2).try_fold(limit, i128::checked_sub) else {
        return;
    };
    for (term, weight, least) in terms {
        if unbounded == usize::from(least.is_none())
            && let Some(room) = room.checked_add(least.unwrap_or(0))
        {
            tighten(ir, term, (-INFINITE, room.div_euclid(weight)));
        }
    }
}

fn deduce_from_arithmetic(ir: &mut Ir, kind: Kind, [a, b, c]: [Operand; 3]) {
    let (left, right, result) = (span(ir, a), span(ir, b), span(ir, c));
    let around_zero = |most: i128| (-most, most);
    match kind {
        Kind::TIMES => {
            let corners = [left.0 * right.0, left.0 * right.1, left.1 * right.0, left.1 * right.1];
            tighten(ir, c, hull(corners.into_iter().map(|corner| (corner, corner))));
            if result.0 > 0 || result.1 < 0 || a == b {
                [a, b].into_iter().for_each(|factor| tighten(ir, factor, around_zero(magnitude(result))));
            }
            for (factor, other) in [(a, right), (b, left)] {
                if other.0 > 0 || other.1 < 0 {
                    tighten(ir, factor, around_zero(magnitude(result)));
                }
            }
        }
        Kind::DIVIDE => {
            tighten(ir, c, around_zero(magnitude(left)));
            tighten(ir, a, around_zero((magnitude(result) + 1) * magnitude(right)));
        }
        Kind::REMAINDER => tighten(ir, c, around_zero(magnitude(left).min(magnitude(right)))),
        _ => {
            tighten(ir, c, around_zero(magnitude(left).max(1).saturating_pow(right.1.clamp(0, 64) as u32)));
            if right.0 >= 1 {
                tighten(ir, a, around_zero(magnitude(result)));
            }
        }
    }
}
