//! Checks a solution against the model as it was written.
//!
//! This shares no reasoning with `compile` or the propagators, so that a fault there shows up as an
//! error and not as a wrong answer.

use std::collections::HashSet;

use super::parts::{Comparison, Constraint, Predicate, Reification, Variable};

/// Why an assignment is not a solution.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message documents it")]
pub enum Violation {
    #[error("there are {values} values for {variables} variables")]
    Length { values: usize, variables: usize },
    #[error("{value} is outside the domain of `{name}`, on line {line}")]
    Domain { name: String, line: u32, value: i64 },
    #[error("`{name}` on line {line} does not hold")]
    Constraint { name: String, line: u32 },
}

pub(super) fn check(
    variables: &[Variable],
    constraints: &[Constraint],
    values: &[i64],
) -> Result<(), Violation> {
    if values.len() != variables.len() {
        return Err(Violation::Length { values: values.len(), variables: variables.len() });
    }
    for (variable, &value) in variables.iter().zip(values) {
        if !variable.domain.contains(value) {
            return Err(Violation::Domain { name: variable.name.clone(), line: variable.line, value });
        }
    }
    match constraints.iter().find(|constraint| !is_satisfied(constraint, values)) {
        Some(broken) => Err(Violation::Constraint { name: broken.name.to_string(), line: broken.line }),
        None => Ok(()),
    }
}

fn is_satisfied(constraint: &Constraint, values: &[i64]) -> bool {
    let holds = holds(constraint, values);
    match constraint.reification {
        Reification::None => holds,
        Reification::Full(flag) => holds == (flag.value(values) == 1),
        Reification::Half(flag) => holds || flag.value(values) == 0,
    }
}

fn holds(constraint: &Constraint, values: &[i64]) -> bool {
    let one = |position| i128::from(constraint.atom(position).value(values));
    let many = |position| constraint.array(position).iter().map(|atom| i128::from(atom.value(values)));
    match constraint.predicate {
        Predicate::Compare(comparison) => compare(one(0), comparison, one(1)),
        Predicate::Linear(comparison) => many(0)
            .zip(many(1))
            .try_fold(0i128, |sum, (coefficient, value)| sum.checked_add(coefficient * value))
            .is_some_and(|sum| compare(sum, comparison, one(2))),
        Predicate::Plus => one(0) + one(1) == one(2),
        Predicate::Times => one(0) * one(1) == one(2),
        Predicate::Divide => one(0).checked_div(one(1)) == Some(one(2)),
        Predicate::Remainder => one(0).checked_rem(one(1)) == Some(one(2)),
        Predicate::Power => power(one(0), one(1)) == Some(one(2)),
        Predicate::Absolute => one(0).abs() == one(1),
        Predicate::Larger => one(0).max(one(1)) == one(2),
        Predicate::Smaller => one(0).min(one(1)) == one(2),
        Predicate::Maximum => many(1).max() == Some(one(0)),
        Predicate::Minimum => many(1).min() == Some(one(0)),
        Predicate::Element => {
            let item = usize::try_from(one(0) - 1).ok().and_then(|index| constraint.array(1).get(index));
            item.is_some_and(|item| i128::from(item.value(values)) == one(2))
        }
        Predicate::Member => constraint.set(1).contains(constraint.atom(0).value(values)),
        Predicate::Both => one(0) == 1 && one(1) == 1,
        Predicate::Either => one(0) == 1 || one(1) == 1,
        Predicate::All => many(0).all(|value| value == 1),
        Predicate::Any => many(0).any(|value| value == 1),
        Predicate::Odd => many(0).sum::<i128>() % 2 == 1,
        Predicate::Clause => many(0).any(|value| value == 1) || many(1).any(|value| value == 0),
        Predicate::AllDifferent => many(0).collect::<HashSet<_>>().len() == many(0).len(),
        Predicate::Table => {
            let mut rows = constraint.array(1).chunks(many(0).len());
            rows.any(|row| row.iter().map(|cell| i128::from(cell.value(values))).eq(many(0)))
        }
        Predicate::Global(global) => (global.holds)(&constraint.lists(|atom| atom.value(values))),
    }
}

fn compare(left: i128, comparison: Comparison, right: i128) -> bool {
    match comparison {
        Comparison::Equal => left == right,
        Comparison::Different => left != right,
        Comparison::AtMost => left <= right,
        Comparison::Below => left < right,
    }
}

fn power(base: i128, exponent: i128) -> Option<i128> {
    match base {
        0 if exponent < 0 => None,
        0 => Some((exponent == 0).into()),
        1 => Some(1),
        -1 => Some(if exponent % 2 == 0 { 1 } else { -1 }),
        _ if exponent < 0 => Some(0),
        _ => base.checked_pow(exponent.try_into().ok()?),
    }
}
