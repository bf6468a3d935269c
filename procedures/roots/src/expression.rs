//! Expressions as a graph in which equal parts are shared and constant parts are worked out.

use std::collections::HashMap;

use crate::graph::{Decoration, Interval, Operation};
use crate::input::Cause;

/// The largest whole exponent.
pub(crate) const MAX_EXPONENT: u32 = u16::MAX as u32;

/// A node's place in its [`Expressions`]. Operands come before their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(usize);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    Constant(Interval),
    Variable(usize),
    Parameter,
    Apply(Operation, Id, Option<Id>),
}

/// What makes two nodes the same real number. Equal enclosures do not: they may hold different numbers.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Exact(u64),
    Named(String),
    Apply(Operation, Id, Option<Id>),
}

#[derive(Default)]
pub(crate) struct Expressions {
    nodes: Vec<Node>,
    known: HashMap<Key, Id>,
}

impl Expressions {
    pub(crate) fn node(&self, id: Id) -> Node {
        self.nodes[id.0]
    }

    pub(crate) fn constant(&self, id: Id) -> Option<Interval> {
        if let Node::Constant(value) = self.node(id) { Some(value) } else { None }
    }

    pub(crate) fn integer(&self, id: Id) -> Option<i64> {
        let value = self.constant(id)?;
        (value.low() == value.high() && value.low().fract() == 0.0).then_some(value.low() as i64)
    }

    /// Adds a node that equals no other.
    pub(crate) fn push(&mut self, node: Node) -> Id {
        self.nodes.push(node);
        Id(self.nodes.len() - 1)
    }

    fn share(&mut self, key: Key, node: Node) -> Id {
        let key = match node {
            Node::Constant(value) if value.low() == value.high() => Key::Exact(value.low().to_bits()),
            _ => key,
        };
        *self.known.entry(key).or_insert_with(|| {
            self.nodes.push(node);
            Id(self.nodes.len() - 1)
        })
    }

    /// The number that `name` spells.
    pub(crate) fn named(&mut self, name: &str, value: Interval) -> Id {
        self.share(Key::Named(name.into()), Node::Constant(value))
    }

    pub(crate) fn exact(&mut self, value: f64) -> Id {
        self.share(Key::Exact(value.to_bits()), Node::Constant(Interval::point(value)))
    }

    pub(crate) fn unary(&mut self, operation: Operation, x: Id) -> Result<Id, Cause> {
        self.apply(operation, x, None)
    }

    pub(crate) fn binary(&mut self, operation: Operation, x: Id, y: Id) -> Result<Id, Cause> {
        match (operation, self.integer(y)) {
            (Operation::Mul, _) if x == y => self.unary(Operation::Powi(2), x),
            (Operation::Add | Operation::Sub, Some(0)) | (Operation::Mul | Operation::Pow, Some(1)) => Ok(x),
            (Operation::Add | Operation::Mul, _) => self.apply(operation, x.min(y), Some(x.max(y))),
            (Operation::Pow, Some(exponent)) => self.whole_power(x, exponent),
            _ => self.apply(operation, x, Some(y)),
        }
    }

    fn whole_power(&mut self, base: Id, exponent: i64) -> Result<Id, Cause> {
        let size = u32::try_from(exponent.unsigned_abs()).ok().filter(|&size| size <= MAX_EXPONENT);
        let size = size.ok_or(Cause::Exponent { limit: MAX_EXPONENT })?;
        let power = if size == 1 { base } else { self.unary(Operation::Powi(size), base)? };
        if exponent >= 0 {
            return Ok(power);
        }
        let one = self.exact(1.0);
        self.binary(Operation::Div, one, power)
    }

    fn apply(&mut self, operation: Operation, x: Id, y: Option<Id>) -> Result<Id, Cause> {
        let mut node = Node::Apply(operation, x, y);
        if let (Some(x), Some(y)) = (self.constant(x), self.constant(y.unwrap_or(x))) {
            let result = operation.apply(x, y);
            match result.decoration {
                Decoration::Undefined => return Err(Cause::UndefinedConstant),
                // Left on the tape, where it keeps a root from being proved.
                Decoration::Partial => {}
                Decoration::Continuous | Decoration::Smooth => node = Node::Constant(result.range),
            }
        }
        Ok(self.share(Key::Apply(operation, x, y), node))
    }

    /// Calls a built-in function, or returns `None` if there is none of that name.
    pub(crate) fn call(&mut self, name: &str, x: Id) -> Option<Result<Id, Cause>> {
        let operation = match name.to_ascii_lowercase().as_str() {
            "abs" => Operation::Abs,
            "atan" => Operation::Atan,
            "cos" => Operation::Cos,
            "exp" => Operation::Exp,
            "ln" | "log" => Operation::Ln,
            "sin" => Operation::Sin,
            "sqr" => Operation::Powi(2),
            "sqrt" => Operation::Sqrt,
            "tan" => Operation::Tan,
            "cosh" => return Some(self.hyperbolic(Operation::Add, x)),
            "sinh" => return Some(self.hyperbolic(Operation::Sub, x)),
            "tanh" => return Some(self.tanh(x)),
            _ => return None,
        };
        Some(self.unary(operation, x))
    }

    /// `(eˣ ± e⁻ˣ) / 2`
    fn hyperbolic(&mut self, sign: Operation, x: Id) -> Result<Id, Cause> {
        let (negated, half) = (self.unary(Operation::Neg, x)?, self.exact(0.5));
        let (rising, falling) = (self.unary(Operation::Exp, x)?, self.unary(Operation::Exp, negated)?);
        let twice = self.binary(sign, rising, falling)?;
        self.binary(Operation::Mul, twice, half)
    }

    /// `1 − 2 / (e²ˣ + 1)`, which names `x` once and so encloses tightly.
    fn tanh(&mut self, x: Id) -> Result<Id, Cause> {
        let (one, two) = (self.exact(1.0), self.exact(2.0));
        let doubled = self.binary(Operation::Mul, x, two)?;
        let growth = self.unary(Operation::Exp, doubled)?;
        let divisor = self.binary(Operation::Add, growth, one)?;
        let deficit = self.binary(Operation::Div, two, divisor)?;
        self.binary(Operation::Sub, one, deficit)
    }
}
