//! Equations and inequalities between formulas.

use super::cursor::Parsed;
use super::formula::FormulaParser;
use super::lexer::Token;
use super::value::Value;
use crate::constraint::{Constraint, Relation};
use crate::error::Origin;
use crate::graph::Operation;

const INEQUALITIES: [&str; 4] = ["<", "<=", ">", ">="];

/// Reads `lhs = rhs`, a chain of inequalities, `f in [a, b]` or, outside a file, a bare expression. Vectors give
/// a constraint for each item.
pub(super) fn constraints(formula: &mut FormulaParser) -> Parsed<Vec<Constraint>> {
    let is_relation =
        |(token, depth): (Token, i32)| depth == 0 && ["=", "<=", ">=", "in"].contains(&token.text);
    if formula.cursor().peek().is("(") && formula.cursor().rest_of_bracket(1).any(is_relation) {
        formula.cursor().advance();
        formula.cursor().enter()?;
        let inner = constraints(formula)?;
        formula.cursor().leave();
        return formula.cursor().close().map(|()| inner);
    }
    let (mut left, mut found) = (formula.sum()?, Vec::new());
    let mut add = |value: &Value, relation| {
        found.extend(value.items().iter().map(|&function| Constraint { function, relation }));
    };
    let sign = formula.cursor().peek();
    if formula.cursor().accept("in") {
        return membership(formula, sign, &left);
    } else if formula.cursor().accept("=") {
        let right = formula.sum()?;
        add(&difference(formula, sign, &left, &right)?, Relation::Zero);
    } else if INEQUALITIES.contains(&sign.text) {
        while INEQUALITIES.contains(&formula.cursor().peek().text) {
            let (sign, right) = (formula.cursor().advance(), formula.sum()?);
            let (less, more) = if sign.text.starts_with('<') { (&left, &right) } else { (&right, &left) };
            let relation = if sign.text.ends_with('=') { Relation::NonPositive } else { Relation::Negative };
            add(&difference(formula, sign, less, more)?, relation);
            left = right;
        }
    } else if formula.cursor().origin() == Origin::File {
        return Err(formula.cursor().expected_after_operand("`=`, `<=`, `>=` or `in`"));
    } else {
        add(&left, Relation::Zero);
    }
    formula.cursor().charge(found.len()).map(|()| found)
}

/// One side of a constraint less the other. A scalar stands for each item of a vector.
fn difference(formula: &mut FormulaParser, at: Token, left: &Value, right: &Value) -> Parsed<Value> {
    formula.combine(at, Operation::Sub, &left.spread(right.size()), &right.spread(left.size()))
}

/// Reads the range after `value in`. One with equal ends gives an equation.
fn membership(formula: &mut FormulaParser, at: Token, value: &Value) -> Parsed<Vec<Constraint>> {
    let mut constraints = Vec::new();
    for (&item, [low, high]) in value.items().iter().zip(formula.ranges(value.size())?) {
        let sides = match low.id == high.id {
            true => vec![(item, low.id, low, Relation::Zero)],
            false => {
                vec![(low.id, item, low, Relation::NonPositive), (item, high.id, high, Relation::NonPositive)]
            }
        };
        for (less, more, _, relation) in sides.into_iter().filter(|side| side.2.enclosure.is_bounded()) {
            let function = formula.combine(at, Operation::Sub, &less.into(), &more.into())?.items()[0];
            constraints.push(Constraint { function, relation });
        }
    }
    Ok(constraints)
}
