//! Expressions as a directed acyclic graph, with common subexpressions shared and constants folded.

use std::collections::{BTreeSet, HashMap};

use crate::decimal;
use crate::error::Cause;
use crate::fraction::{Denominator, Fraction};
use crate::graph::{Decoration, Interval, Operation};

/// The largest whole exponent.
pub(crate) const MAX_EXPONENT: u32 = u16::MAX as u32;

/// A node's place in its [`Expressions`]. Operands come before their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(usize);

/// A node that is known to be constant.
#[derive(Clone, Copy)]
pub(crate) struct Constant {
    pub id: Id,
    pub enclosure: Interval,
}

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
    /// The bits of an `f64` that is the whole enclosure.
    Point(u64),
    Fraction(Fraction),
    /// A decimal or `pi`, by its spelling.
    Named(String),
    Apply(Operation, Id, Option<Id>),
}

/// What exact arithmetic knows of a node.
#[derive(Clone, Copy)]
enum Exact {
    Unknown,
    Value(Fraction),
    /// It depends on the swept parameter alone, and is always a multiple of one over this.
    Swept(Denominator),
}

#[derive(Default)]
pub(crate) struct Expressions {
    nodes: Vec<(Node, Exact)>,
    known: HashMap<Key, Id>,
    /// The ends of each interval that was written as such.
    intervals: HashMap<Id, [Constant; 2]>,
}

impl Expressions {
    pub(crate) fn node(&self, id: Id) -> Node {
        self.nodes[id.0].0
    }

    pub(crate) fn constant(&self, id: Id) -> Option<Interval> {
        if let Node::Constant(value) = self.node(id) { Some(value) } else { None }
    }

    pub(crate) fn integer(&self, id: Id) -> Option<i64> {
        let value = self.constant(id)?;
        (value.low() == value.high() && value.low().fract() == 0.0).then_some(value.low() as i64)
    }

    /// The nodes on which some `roots` depend, and those, operands first.
    pub(crate) fn reachable(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(id) = waiting.pop() {
            if let (true, Node::Apply(_, x, y)) = (found.insert(id), self.node(id)) {
                waiting.push(x);
                waiting.extend(y);
            }
        }
        found.into_iter().collect()
    }

    /// The quotient of two constants, if it is known exactly.
    pub(crate) fn ratio(&mut self, x: Id, y: Id) -> Option<Id> {
        if x == y {
            return Some(self.exact(1.0));
        }
        Some(self.share_fraction(Fraction::apply(Operation::Div, self.fraction(x)?, self.fraction(y)?)?))
    }

    fn fraction(&self, id: Id) -> Option<Fraction> {
        if let Exact::Value(value) = self.nodes[id.0].1 { Some(value) } else { None }
    }

    fn denominator(&self, id: Id) -> Option<Denominator> {
        match self.nodes[id.0].1 {
            Exact::Unknown => None,
            Exact::Value(value) => Some(value.denominator()),
            Exact::Swept(denominator) => Some(denominator),
        }
    }

    /// Adds a node that equals no other.
    fn push(&mut self, node: Node, exact: Exact) -> Id {
        self.nodes.push((node, exact));
        Id(self.nodes.len() - 1)
    }

    fn share(&mut self, key: Key, node: Node, exact: Exact) -> Id {
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let id = self.push(node, exact);
        self.known.insert(key, id);
        id
    }

    fn share_fraction(&mut self, value: Fraction) -> Id {
        self.share(Key::Fraction(value), Node::Constant(value.enclosure()), Exact::Value(value))
    }

    /// `key` identifies the constant, unless its enclosure does.
    fn share_constant(&mut self, key: Key, value: Interval) -> Id {
        if let Some(fraction) = Fraction::of_point(value) {
            return self.share_fraction(fraction);
        }
        let key = if value.low() == value.high() { Key::Point(value.low().to_bits()) } else { key };
        self.share(key, Node::Constant(value), Exact::Unknown)
    }

    pub(crate) fn variable(&mut self, index: usize) -> Id {
        self.push(Node::Variable(index), Exact::Unknown)
    }

    /// The parameter of a sweep between two constants.
    pub(crate) fn parameter(&mut self, [start, end]: [Id; 2], steps: u32) -> Id {
        let denominator = self.fraction(start).zip(self.fraction(end)).and_then(|(start, end)| {
            let length = Fraction::apply(Operation::Sub, end, start)?;
            let spacing = Fraction::apply(Operation::Div, length, Fraction::new(steps.into(), 1)?)?;
            start.denominator().common(spacing.denominator())
        });
        self.push(Node::Parameter, denominator.map_or(Exact::Unknown, Exact::Swept))
    }

    /// The number that `text` spells, which `value` encloses.
    pub(crate) fn literal(&mut self, text: &str, value: Interval) -> Id {
        match decimal::fraction(text) {
            Some(fraction) => self.share_fraction(fraction),
            None => self.share_constant(Key::Named(text.into()), value),
        }
    }

    pub(crate) fn exact(&mut self, value: f64) -> Id {
        self.share_constant(Key::Point(value.to_bits()), Interval::point(value))
    }

    /// Some number in `range`, which need not equal any other in that range.
    pub(crate) fn member_of(&mut self, range: Interval) -> Id {
        match range.low() == range.high() {
            true => self.exact(range.low()),
            false => self.push(Node::Constant(range), Exact::Unknown),
        }
    }

    /// Some number between two ends.
    pub(crate) fn interval(&mut self, ends: [Constant; 2]) -> Id {
        if ends[0].id == ends[1].id {
            // As a range, `[pi, pi]` is that one number, and not all of its enclosure.
            self.intervals.entry(ends[0].id).or_insert(ends);
            return ends[0].id;
        }
        let id = self.member_of(ends[0].enclosure.hull(ends[1].enclosure));
        self.intervals.insert(id, ends);
        id
    }

    /// Stands for infinity as an end of a range. It is not a member of any interval.
    pub(crate) fn infinity(&mut self, sign: f64) -> Constant {
        let enclosure = Interval::new(f64::MAX, f64::INFINITY) * Interval::point(sign);
        Constant { id: self.member_of(enclosure), enclosure }
    }

    /// The ends of a constant that is taken as a range: those that it was written with, or else its enclosure's.
    pub(crate) fn ends(&mut self, id: Id) -> Option<[Constant; 2]> {
        let enclosure = self.constant(id)?;
        if let Some(&ends) = self.intervals.get(&id) {
            return Some(ends);
        } else if self.fraction(id).is_some() {
            return Some([Constant { id, enclosure }; 2]);
        }
        Some([enclosure.low(), enclosure.high()].map(|end| match end.is_finite() {
            true => Constant { id: self.exact(end), enclosure: Interval::point(end) },
            false => self.infinity(end.signum()),
        }))
    }

    /// A node like `id`, which need not equal it if it is a constant known only by its enclosure.
    pub(crate) fn duplicate(&mut self, id: Id) -> Id {
        match self.nodes[id.0] {
            _ if self.intervals.contains_key(&id) => self.interval(self.intervals[&id]),
            (Node::Constant(range), Exact::Unknown) => self.member_of(range),
            _ => id,
        }
    }

    pub(crate) fn unary(&mut self, operation: Operation, x: Id) -> Result<Id, Cause> {
        self.apply(operation, x, None)
    }

    pub(crate) fn binary(&mut self, operation: Operation, x: Id, y: Id) -> Result<Id, Cause> {
        match (operation, self.integer(y)) {
            (Operation::Mul, _) if x == y => self.unary(Operation::Powi(2), x),
            (Operation::Add | Operation::Sub, Some(0)) | (Operation::Mul | Operation::Pow, Some(1)) => Ok(x),
            (Operation::Add, _) if self.integer(x) == Some(0) => Ok(y),
            (Operation::Mul, _) if self.integer(x) == Some(1) => Ok(y),
            (Operation::Add | Operation::Mul, _) => self.apply(operation, x.min(y), Some(x.max(y))),
            (Operation::Pow, Some(exponent)) => self.whole_power(x, exponent),
            (Operation::Pow, None) => {
                let exponent = self.exact_where_whole(y)?;
                self.apply(operation, x, Some(exponent))
            }
            _ => self.apply(operation, x, Some(y)),
        }
    }

    /// Rewrites a swept exponent so that its enclosure is a point at each step where it is whole.
    ///
    /// A parameter that goes up in tenths reaches 3 as an interval around 3. But ten times it is known to
    /// be whole, so that interval can be trimmed to 30, and dividing by 10 is then exact.
    fn exact_where_whole(&mut self, exponent: Id) -> Result<Id, Cause> {
        let (top, bottom) = match self.node(exponent) {
            Node::Constant(_) => return Ok(exponent),
            Node::Apply(Operation::Div, top, Some(bottom)) => (top, bottom),
            _ => (exponent, self.exact(1.0)),
        };
        let denominators = self.denominator(top).zip(self.denominator(bottom));
        let Some(scale) = denominators.and_then(|(top, bottom)| top.common(bottom)) else {
            return Ok(exponent);
        };
        let scale = self.exact(scale.value());
        let [top, bottom] = [top, bottom].map(|part| {
            let scaled = self.binary(Operation::Mul, part, scale)?;
            self.unary(Operation::Whole, scaled)
        });
        self.binary(Operation::Div, top?, bottom?)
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
        let (key, second) = (Key::Apply(operation, x, y), y.unwrap_or(x));
        let fractions = self.fraction(x).zip(self.fraction(second));
        if let Some(value) = fractions.and_then(|(x, y)| Fraction::apply(operation, x, y)) {
            return Ok(self.share_fraction(value));
        }
        if let (Some(x), Some(y)) = (self.constant(x), self.constant(second)) {
            let result = operation.apply(x, y);
            match result.decoration {
                Decoration::Undefined => return Err(Cause::UndefinedConstant),
                // Left on the tape, where it keeps a root from being proved.
                Decoration::Partial => {}
                Decoration::Continuous | Decoration::Smooth => {
                    return Ok(self.share_constant(key, result.range));
                }
            }
        }
        let exact = self.denominator_of(operation, x, second).map_or(Exact::Unknown, Exact::Swept);
        Ok(self.share(key, Node::Apply(operation, x, y), exact))
    }

    fn denominator_of(&self, operation: Operation, x: Id, y: Id) -> Option<Denominator> {
        let (operation, y) = match operation {
            Operation::Div => (Operation::Mul, self.fraction(y)?.reciprocal()?.denominator()),
            _ => (operation, self.denominator(y)?),
        };
        Denominator::apply(operation, self.denominator(x)?, y)
    }
}
