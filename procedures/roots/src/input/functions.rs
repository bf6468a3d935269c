//! The built-in functions. Those that are no operation of the device are written in terms of the others.

use crate::error::Cause;
use crate::expression::{Expressions, Id};
use crate::graph::{Interval, Operation, Operation::*};

type Built = Result<Id, Cause>;

/// A function of scalars.
#[derive(Clone, Copy)]
pub(super) enum Builtin {
    Operation(Operation, usize),
    Unary(fn(&mut Expressions, Id) -> Built),
    /// It takes two arguments or more, and is applied from left to right.
    Fold(fn(&mut Expressions, Id, Id) -> Built),
    Ternary(fn(&mut Expressions, [Id; 3]) -> Built),
}

impl Builtin {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "abs" => Self::Operation(Abs, 1),
            "asin" => Self::Operation(Asin, 1),
            "asinh" => Self::Operation(Asinh, 1),
            "atan" => Self::Operation(Atan, 1),
            "atan2" => Self::Operation(Atan2, 2),
            "cos" => Self::Operation(Cos, 1),
            "exp" => Self::Operation(Exp, 1),
            "floor" => Self::Operation(Floor, 1),
            "ln" | "log" => Self::Operation(Ln, 1),
            "pow" => Self::Operation(Pow, 2),
            "sign" => Self::Operation(Sign, 1),
            "sin" => Self::Operation(Sin, 1),
            "sqr" => Self::Operation(Powi(2), 1),
            "sqrt" => Self::Operation(Sqrt, 1),
            "tan" => Self::Operation(Tan, 1),
            "acos" => Self::Unary(acos),
            "acosh" => Self::Unary(acosh),
            "atanh" => Self::Unary(atanh),
            "ceil" => Self::Unary(ceil),
            "cosh" => Self::Unary(|graph, x| hyperbolic(graph, Add, x)),
            "sinh" => Self::Unary(|graph, x| hyperbolic(graph, Sub, x)),
            "tanh" => Self::Unary(tanh),
            "saw" => Self::Unary(saw),
            "inf" => Self::Unary(|graph, x| Ok(ends(graph, x)?[0])),
            "sup" => Self::Unary(|graph, x| Ok(ends(graph, x)?[1])),
            "mid" => Self::Unary(middle),
            "max" => Self::Fold(|graph, x, y| graph.binary(Max, x, y)),
            "min" => Self::Fold(min),
            "chi" => Self::Ternary(chi),
            _ => return None,
        })
    }

    pub(super) fn call(self, graph: &mut Expressions, arguments: &[Id]) -> Built {
        let expected = match (self, arguments) {
            (Self::Operation(operation, 1), &[x]) => return graph.unary(operation, x),
            (Self::Operation(operation, 2), &[x, y]) => return graph.binary(operation, x, y),
            (Self::Unary(function), &[x]) => return function(graph, x),
            (Self::Fold(function), &[first, ref rest @ ..]) if !rest.is_empty() => {
                return rest.iter().try_fold(first, |x, &y| function(graph, x, y));
            }
            (Self::Ternary(function), &[x, y, z]) => return function(graph, [x, y, z]),
            (Self::Operation(_, operands), _) => operands,
            (Self::Unary(_), _) => 1,
            (Self::Fold(_), _) => 2,
            (Self::Ternary(_), _) => 3,
        };
        Err(Cause::Size { expected, found: arguments.len() })
    }
}

fn with_number(graph: &mut Expressions, operation: Operation, x: Id, number: f64) -> Built {
    let number = graph.exact(number);
    graph.binary(operation, x, number)
}

fn from_number(graph: &mut Expressions, number: f64, operation: Operation, y: Id) -> Built {
    let number = graph.exact(number);
    graph.binary(operation, number, y)
}

/// `(eˣ ± e⁻ˣ) / 2`
fn hyperbolic(graph: &mut Expressions, sign: Operation, x: Id) -> Built {
    let negated = graph.unary(Neg, x)?;
    let (rising, falling) = (graph.unary(Exp, x)?, graph.unary(Exp, negated)?);
    let twice = graph.binary(sign, rising, falling)?;
    with_number(graph, Mul, twice, 0.5)
}

/// `1 − 2 / (e²ˣ + 1)`, which names `x` once and so encloses tightly.
fn tanh(graph: &mut Expressions, x: Id) -> Built {
    let doubled = with_number(graph, Mul, x, 2.0)?;
    let growth = graph.unary(Exp, doubled)?;
    let divisor = with_number(graph, Add, growth, 1.0)?;
    let deficit = from_number(graph, 2.0, Div, divisor)?;
    from_number(graph, 1.0, Sub, deficit)
}

/// `π/2 − asin x`
fn acos(graph: &mut Expressions, x: Id) -> Built {
    let (pi, angle) = (graph.literal("pi", Interval::PI), graph.unary(Asin, x)?);
    let right_angle = with_number(graph, Mul, pi, 0.5)?;
    graph.binary(Sub, right_angle, angle)
}

/// `2 asinh √((x − 1) / 2)`
fn acosh(graph: &mut Expressions, x: Id) -> Built {
    let excess = with_number(graph, Sub, x, 1.0)?;
    let half = with_number(graph, Mul, excess, 0.5)?;
    let root = graph.unary(Sqrt, half)?;
    let angle = graph.unary(Asinh, root)?;
    with_number(graph, Mul, angle, 2.0)
}

/// `(ln(1 + x) − ln(1 − x)) / 2`, both of whose terms rise.
fn atanh(graph: &mut Expressions, x: Id) -> Built {
    let (above, below) = (with_number(graph, Add, x, 1.0)?, from_number(graph, 1.0, Sub, x)?);
    let (above, below) = (graph.unary(Ln, above)?, graph.unary(Ln, below)?);
    let twice = graph.binary(Sub, above, below)?;
    with_number(graph, Mul, twice, 0.5)
}

fn ceil(graph: &mut Expressions, x: Id) -> Built {
    [Neg, Floor, Neg].into_iter().try_fold(x, |x, operation| graph.unary(operation, x))
}

/// The distance from the nearest whole number, from −½ up to ½.
fn saw(graph: &mut Expressions, x: Id) -> Built {
    let shifted = with_number(graph, Add, x, 0.5)?;
    let nearest = graph.unary(Floor, shifted)?;
    graph.binary(Sub, x, nearest)
}

fn min(graph: &mut Expressions, x: Id, y: Id) -> Built {
    let (x, y) = (graph.unary(Neg, x)?, graph.unary(Neg, y)?);
    let negated = graph.binary(Max, x, y)?;
    graph.unary(Neg, negated)
}

/// `y` where `x ≤ 0`, and `z` elsewhere.
fn chi(graph: &mut Expressions, [x, y, z]: [Id; 3]) -> Built {
    let sign = graph.unary(Sign, x)?;
    let is_positive = with_number(graph, Max, sign, 0.0)?;
    let is_not = from_number(graph, 1.0, Sub, is_positive)?;
    let (y, z) = (graph.binary(Mul, is_not, y)?, graph.binary(Mul, is_positive, z)?);
    graph.binary(Add, y, z)
}

fn ends(graph: &mut Expressions, interval: Id) -> Result<[Id; 2], Cause> {
    Ok(graph.ends(interval).ok_or(Cause::MustBe("of a constant"))?.map(|end| end.id))
}

fn middle(graph: &mut Expressions, interval: Id) -> Built {
    let [low, high] = ends(graph, interval)?;
    let twice = graph.binary(Add, low, high)?;
    with_number(graph, Mul, twice, 0.5)
}
