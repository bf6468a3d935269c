//! Simplifies linear rules, which stand for every comparison too.

use crate::compile::ir::Ir;
use crate::compile::rule::{Condition, Linear, Rule};
use crate::domain::Domain;
use crate::graph::program::ReifyMode;
use crate::limits;
use crate::operand::Operand;

/// The most assignments tried in order to turn an equality into a table.
const MOST_TABULATED: i64 = 4096;

pub(in crate::compile) fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// What is left of a linear rule. If its flag is fixed, its condition must be `ALWAYS` or `NEVER`.
pub(super) fn simplify_linear(ir: &mut Ir, mut sum: Linear) -> Option<Rule> {
    if sum.condition == Condition::NEVER && !sum.is_equality {
        sum.terms.iter_mut().for_each(|term| term.1 = -term.1);
        (sum.constant, sum.condition) = (-sum.constant - 1, Condition::ALWAYS);
    }
    collect_terms(ir, &mut sum);
    let divisor = sum.terms.iter().fold(0, |divisor, term| gcd(term.1, divisor)).max(1);
    if sum.is_equality && sum.constant % i128::from(divisor) != 0 {
        return ir.conclude(sum.condition, false);
    }
    sum.terms.iter_mut().for_each(|term| term.1 /= divisor);
    sum.constant = sum.constant.div_euclid(divisor.into());

    let (least, most) = reach(ir, &sum.terms);
    if least > sum.constant || (sum.is_equality && most < sum.constant) {
        return ir.conclude(sum.condition, false);
    }
    if most <= sum.constant && (!sum.is_equality || least == most) {
        return ir.conclude(sum.condition, true);
    }
    let is_equation = sum.is_equality && sum.condition == Condition::ALWAYS;
    // With one or two unit terms, the constant lies between their least and greatest sum, so it is small.
    match sum.terms[..] {
        [(variable, sign)] => simplify_unary(ir, Operand { variable, sign, offset: 0 }, sum),
        [(x, x_sign @ (1 | -1)), (y, y_sign @ (1 | -1))] if is_equation => {
            let rest = Operand { variable: y, sign: -y_sign, offset: sum.constant as i64 };
            ir.unify(Operand { variable: x, sign: x_sign, offset: 0 }, rest);
            None
        }
        [(x, x_sign @ (1 | -1)), (y, y_sign @ (1 | -1))]
            if sum.is_equality
                && sum.condition == Condition::NEVER
                && most - least == 2
                && sum.constant == least + 1 =>
        {
            // Two terms of two values each, whose sum is never the middle value, are both low or both high.
            let from_zero = |variable, sign| {
                let term = Operand { variable, sign, offset: 0 };
                Operand { offset: -ir.bounds(term).0, ..term }
            };
            let (x, y) = (from_zero(x, x_sign), from_zero(y, y_sign));
            ir.unify(x, y);
            None
        }
        [_, _] | [_, _, _] if is_equation && sum.wants_domain => {
            Some(as_index(ir, &sum).unwrap_or_else(|| tabulate(ir, sum)))
        }
        _ => Some(Rule::Linear(sum)),
    }
}

/// Leaves one term for each variable that is still open.
pub(super) fn collect_terms(ir: &mut Ir, sum: &mut Linear) {
    for (variable, coefficient) in &mut sum.terms {
        let operand = ir.resolve_mut(Operand::of(*variable));
        sum.constant -= i128::from(*coefficient) * i128::from(operand.offset);
        (*variable, *coefficient) = (operand.variable, *coefficient * operand.sign);
    }
    sum.terms.sort_unstable();
    sum.terms.dedup_by(|term, kept| {
        kept.1 += if term.0 == kept.0 { term.1 } else { 0 };
        term.0 == kept.0
    });
    sum.terms.retain(|&(variable, coefficient)| variable != 0 && coefficient != 0);
}

fn reach(ir: &Ir, terms: &[(u32, i64)]) -> (i128, i128) {
    terms.iter().fold((0, 0), |(least, most), &(variable, coefficient)| {
        let (min, max) = ir.bounds(Operand::of(variable));
        let [a, b] = [min, max].map(|bound| i128::from(coefficient) * i128::from(bound));
        (least + a.min(b), most + a.max(b))
    })
}

fn simplify_unary(ir: &mut Ir, term: Operand, sum: Linear) -> Option<Rule> {
    let (constant, (min, max)) = (sum.constant as i64, ir.bounds(term));
    match sum.condition.required_truth() {
        Some(true) if sum.is_equality => ir.assign(term, constant),
        Some(true) => ir.restrict(term, &Domain::range(min, constant)),
        Some(false) => ir.edit(term.variable, |domain| domain.remove(term.sign * constant)),
        None if sum.is_equality && !ir.contains(term, constant) => {
            return ir.conclude(sum.condition, false);
        }
        None if max - min == 1 && sum.condition.mode == ReifyMode::BOTH => {
            let is_max = Operand { offset: -min, ..term };
            ir.unify(sum.condition.flag, if constant == max { is_max } else { is_max.not() });
        }
        None => return Some(Rule::Linear(sum)),
    }
    None
}

/// Recognises the index into a flattened matrix, if it is narrow enough for a bitset.
fn as_index(ir: &Ir, sum: &Linear) -> Option<Rule> {
    let mut terms: [(u32, i64); 3] = sum.terms[..].try_into().ok()?;
    let width_of = |variable: u32| ir.domains()[variable as usize].width();
    terms.sort_by_key(|&(variable, coefficient)| (coefficient.abs(), width_of(variable)));
    let [column, index, row] = terms;
    let width = row.1.abs();
    if index.1.abs() != 1
        || width_of(column.0) > width
        || width.max(width_of(index.0)).max(width_of(row.0)) > limits::WIDTH_WITH_HOLES
    {
        return None;
    }
    // The row and the column are shifted to start at 0.
    let [row, column, index] =
        [row, column, index].map(|(variable, c)| Operand { variable, sign: c.signum(), offset: 0 });
    let (top, left) = (ir.bounds(row).0, ir.bounds(column).0);
    let index = (-index).plus((sum.constant - i128::from(width * top + left)).try_into().ok()?);
    Some(Rule::Index { operands: [row.plus(-top), column.plus(-left), index], width })
}

/// Lists the solutions of a short equation if they are few, as a table, which can remove single values.
fn tabulate(ir: &mut Ir, mut sum: Linear) -> Rule {
    let width = |term: &(u32, i64)| ir.domains()[term.0 as usize].width();
    sum.terms.sort_by_key(width);
    let (free, (last, weight)) = (&sum.terms[..sum.terms.len() - 1], sum.terms[sum.terms.len() - 1]);
    let count = free.iter().fold(1i64, |count, term| count.saturating_mul(width(term)));
    if count > MOST_TABULATED || !ir.may_tabulate(count) {
        return Rule::Linear(sum);
    }
    let domain = |variable: u32| &ir.domains()[variable as usize];
    let mut partial = vec![(Vec::new(), sum.constant)];
    for &(variable, coefficient) in free {
        let mut longer = Vec::new();
        for (row, rest) in &partial {
            let extend =
                |value| ([&row[..], &[value]].concat(), rest - i128::from(coefficient) * i128::from(value));
            longer.extend(domain(variable).values().map(extend));
        }
        partial = longer;
    }
    let mut rows = Vec::new();
    for (row, rest) in partial.into_iter().filter(|(_, rest)| rest % i128::from(weight) == 0) {
        if let Some(value) =
            (rest / i128::from(weight)).try_into().ok().filter(|&value| domain(last).contains(value))
        {
            rows.extend(row.into_iter().chain([value]));
        }
    }
    Rule::Table { items: sum.terms.iter().map(|term| Operand::of(term.0)).collect(), rows }
}
