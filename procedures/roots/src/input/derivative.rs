//! Symbolic derivatives, for `diff`.

use std::collections::HashMap;

use crate::error::Cause;
use crate::expression::{Expressions, Id, Node};
use crate::graph::{Operation, Operation::*};

/// The derivative of `function` by a `variable`, and how many nodes it took to find.
pub(super) fn derivative(graph: &mut Expressions, function: Id, variable: Id) -> Result<(Id, usize), Cause> {
    if !matches!(graph.node(variable), Node::Variable(_)) {
        return Err(Cause::MustBe("a derivative by variables"));
    }
    // The nodes that depend on the variable, each with its derivative.
    let (nodes, mut derivatives) =
        (graph.reachable([function]), HashMap::from([(variable, graph.exact(1.0))]));
    for &z in &nodes {
        let Node::Apply(operation, x, y) = graph.node(z) else { continue };
        for (is_first, operand) in [(true, Some(x)), (false, y)] {
            let Some(&inner) = operand.and_then(|operand| derivatives.get(&operand)) else { continue };
            let outer = partial(graph, operation, is_first, [x, y.unwrap_or(x), z])?;
            let mut sum = graph.binary(Mul, outer, inner)?;
            if let Some(&earlier) = derivatives.get(&z) {
                sum = graph.binary(Add, earlier, sum)?;
            }
            derivatives.insert(z, sum);
        }
    }
    Ok((derivatives.get(&function).copied().unwrap_or(graph.exact(0.0)), nodes.len()))
}

/// The derivative of `z`, an operation on `x` and `y`, by its first operand or its second. At a corner it is the
/// mean of the two sides'.
fn partial(
    graph: &mut Expressions,
    operation: Operation,
    is_first: bool,
    [x, y, z]: [Id; 3],
) -> Result<Id, Cause> {
    let [zero, half, one, minus_one] = [0.0, 0.5, 1.0, -1.0].map(|number| graph.exact(number));
    let (own, other) = if is_first { (x, y) } else { (y, x) };
    // Applies operations in turn, each to the last result and any second operand.
    let mut chain = |first: Id, steps: &[(Operation, Option<Id>)]| {
        steps.iter().try_fold(first, |value, &(operation, operand)| match operand {
            Some(operand) => graph.binary(operation, value, operand),
            None => graph.unary(operation, value),
        })
    };
    let (square, reciprocal) = ((Powi(2), None), (Pow, Some(minus_one)));
    match (operation, is_first) {
        (Add, _) | (Sub, true) => Ok(one),
        (Sub | Neg, _) => Ok(minus_one),
        (Mul, _) => Ok(other),
        (Div, true) => chain(y, &[reciprocal]),
        (Div, false) => chain(z, &[(Div, Some(y)), (Neg, None)]),
        (Pow, true) => {
            let lower = chain(y, &[(Sub, Some(one))])?;
            chain(x, &[(Pow, Some(lower)), (Mul, Some(y))])
        }
        (Pow, false) => chain(x, &[(Ln, None), (Mul, Some(z))]),
        (Powi(0) | Whole | Sign | Floor, _) => Ok(zero),
        (Powi(exponent), _) => {
            let [lower, factor] = [exponent - 1, exponent].map(|number| graph.exact(number.into()));
            let power = graph.binary(Pow, x, lower)?;
            graph.binary(Mul, power, factor)
        }
        (Sqrt, _) => chain(half, &[(Div, Some(z))]),
        (Exp, _) => Ok(z),
        // Unlike 1/x, this is undefined where the logarithm is.
        (Ln, _) => chain(z, &[(Neg, None), (Exp, None)]),
        (Sin, _) => chain(x, &[(Cos, None)]),
        (Cos, _) => chain(x, &[(Sin, None), (Neg, None)]),
        (Tan, _) => chain(z, &[square, (Add, Some(one))]),
        (Atan, _) => chain(x, &[square, (Add, Some(one)), reciprocal]),
        (Asin, _) => chain(x, &[square, (Neg, None), (Add, Some(one)), (Sqrt, None), reciprocal]),
        (Asinh, _) => chain(x, &[square, (Add, Some(one)), (Sqrt, None), reciprocal]),
        (Abs, _) => chain(x, &[(Sign, None)]),
        (Max, _) => chain(own, &[(Sub, Some(other)), (Sign, None), (Add, Some(one)), (Mul, Some(half))]),
        (Atan2, _) => {
            let first = chain(x, &[square])?;
            let norm = chain(y, &[square, (Add, Some(first))])?;
            chain(other, &[(Div, Some(norm)), (Mul, Some(if is_first { one } else { minus_one }))])
        }
    }
}
