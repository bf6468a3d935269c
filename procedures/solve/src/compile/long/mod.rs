//! Removes the *long* variables and constants, which need more than 32 bits.
//!
//! Each such variable is split into two [digits](radix). A sum or a product of them becomes one of the digits, which
//! the device evaluates exactly in 64 or 128 bits, and every other rule is [restated](restate) in those. So a model
//! pays only in the rules that have long values.

mod digits;
mod radix;
mod restate;

use self::digits::{Digits, MOST_WEIGHT, ONE};
pub(super) use self::radix::{Radix, is_long};
use super::ir::Ir;
use super::objective::objective;
use super::rule::{Condition, Rule};
use crate::error::{Cause, InputError};
use crate::limits::{self, VALUE_32};
use crate::model::Model;
use crate::operand::Operand;

/// Every variable must have bounds within [`limits::VALUE`], and none may be merged.
pub(super) fn split_variables(ir: &mut Ir, model: &Model) -> Result<(), InputError> {
    let count = ir.domains().len() as u32;
    let long: Vec<u32> =
        (0..count).filter(|&variable| is_long(ir.domains()[variable as usize].bounds())).collect();
    if ir.is_infeasible() || (long.is_empty() && !model.has_long_constants) {
        return Ok(());
    }
    fix_unused(ir, model, &long);
    let rules = ir.take_rules();
    let domains: Vec<_> = long.iter().map(|&variable| ir.domains()[variable as usize].clone()).collect();
    let mut digits = Digits::new(ir);
    for (&variable, domain) in long.iter().zip(&domains) {
        digits.split(variable);
        if domain.has_gaps() {
            restate::member(&mut digits, Operand::of(variable), domain, Condition::ALWAYS);
        }
    }
    for (origin, rule) in rules {
        digits.set_origin(origin);
        let constraint = &model.constraints[origin as usize];
        add(&mut digits, rule, &constraint.name).map_err(|cause| cause.at(constraint.line))?;
    }
    digits.finish(count).map_err(|(origin, reach)| {
        let constraint = &model.constraints[origin as usize];
        Cause::SumTooLarge { name: constraint.name.to_string(), reach }.at(constraint.line)
    })
}

/// Any one value will do for a variable that nothing mentions. Its digits would be tied by rules, and so be searched.
fn fix_unused(ir: &mut Ir, model: &Model, variables: &[u32]) {
    let mut is_used = vec![false; ir.domains().len()];
    ir.rules()
        .iter()
        .for_each(|(_, rule)| rule.for_each_variable(|variable| is_used[variable as usize] = true));
    let outputs = model.outputs.iter().flat_map(|output| output.items.iter().map(|&item| item.into()));
    outputs.chain(objective(model)).for_each(|item: Operand| is_used[item.variable as usize] = true);
    for &variable in variables.iter().filter(|&&variable| !is_used[variable as usize]) {
        ir.edit(variable, |domain| domain.clamp(i64::MIN, domain.bounds().0));
    }
}

/// Adds a rule as it is, or restated if it has anything long.
fn add(digits: &mut Digits<'_>, mut rule: Rule, name: &str) -> Result<(), Cause> {
    let mut long = None;
    rule.map_operands(|operand| {
        long = long.or(digits.is_long(operand).then_some(operand));
        operand
    });
    match (rule, long) {
        (Rule::Linear(sum), _)
            if sum.terms.iter().any(|term| digits.is_long(Operand::of(term.0)))
                || sum.terms.iter().map(|term| i128::from(term.1.abs())).sum::<i128>() > MOST_WEIGHT =>
        {
            let terms: Vec<_> = sum.terms.iter().map(|term| (term.1, Operand::of(term.0), ONE)).collect();
            digits.relate(&terms, sum.is_equality, sum.constant, sum.condition);
        }
        (rule, None) => digits.add(rule),
        (Rule::Member { item, set, condition }, _) => restate::member(digits, item, &set, condition),
        (Rule::Maximum { items, result }, _) => restate::maximum(digits, &items, result),
        (Rule::Arithmetic { kind, operands }, _) => restate::arithmetic(digits, kind, operands),
        (Rule::Element { index, items, result }, _) => restate::element(digits, index, &items, result),
        (Rule::Table { items, rows }, _) => restate::table(digits, &items, &rows),
        (Rule::AllDifferent { items, .. }, _) => {
            if digits.rules() + items.len().pow(2) / 2 > limits::CONSTRAINTS {
                return Err(Cause::TooMany {
                    what: "pairs of 64-bit values that differ",
                    limit: limits::CONSTRAINTS,
                });
            }
            for (at, &a) in items.iter().enumerate() {
                items[..at].iter().for_each(|&b| digits.equal(a, b, Condition::NEVER));
            }
        }
        (_, Some(operand)) => {
            let (min, max) = digits.bounds(operand);
            return Err(Cause::GlobalTooLarge {
                name: name.into(),
                value: if max > VALUE_32 { max } else { min },
            });
        }
    }
    Ok(())
}
