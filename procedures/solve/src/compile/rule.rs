//! The constraints of the intermediate representation. A few kinds of *rule* stand for all of FlatZinc's builtins.

use std::ops::Neg;

use crate::domain::Domain;
use crate::graph::program::{Kind, ReifyMode};
use crate::model::Atom;

/// `sign * variable + offset`. Variable 0 is zero, and the model's variables follow it.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) struct Operand {
    pub variable: u32,
    /// 1 or -1.
    pub sign: i64,
    pub offset: i64,
}

impl Operand {
    pub const fn constant(offset: i64) -> Self {
        Self { variable: 0, sign: 1, offset }
    }

    pub const fn of(variable: u32) -> Self {
        Self { variable, sign: 1, offset: 0 }
    }

    pub fn value(self) -> Option<i64> {
        (self.variable == 0).then_some(self.offset)
    }

    /// The opposite of a Boolean.
    pub fn not(self) -> Self {
        Self { offset: 1 - self.offset, ..-self }
    }

    /// This operand, with `inner` in the place of its variable.
    pub fn over(self, inner: Self) -> Self {
        Self {
            variable: inner.variable,
            sign: self.sign * inner.sign,
            offset: self.sign * inner.offset + self.offset,
        }
    }
}

impl Neg for Operand {
    type Output = Self;

    fn neg(self) -> Self {
        Self { variable: self.variable, sign: -self.sign, offset: -self.offset }
    }
}

impl From<Atom> for Operand {
    fn from(atom: Atom) -> Self {
        match atom {
            Atom::Variable(index) => Self::of(index + 1),
            constant => Self::constant(constant.value(&[])),
        }
    }
}

/// How a relation is reified: its Boolean flag, and which values of the flag bind it.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) struct Condition {
    pub flag: Operand,
    pub mode: ReifyMode,
}

impl Condition {
    pub const ALWAYS: Self = Self { flag: Operand::constant(1), mode: ReifyMode::WHEN_TRUE };
    pub const NEVER: Self = Self { flag: Operand::constant(0), mode: ReifyMode::WHEN_FALSE };

    /// The equivalent condition on the opposite relation.
    pub fn opposite(self) -> Self {
        Self { flag: self.flag.not(), mode: self.mode.opposite() }
    }

    /// The truth that the relation must have, if that is known.
    pub fn required_truth(self) -> Option<bool> {
        self.flag.value().map(|flag| flag == 1).filter(|&flag| self.mode.binds(flag))
    }
}

/// A sum that equals a constant, or is at most that.
#[derive(Clone, Debug)]
pub(super) struct Linear {
    /// Variables with their coefficients.
    pub terms: Vec<(u32, i64)>,
    pub is_equality: bool,
    pub constant: i128,
    pub condition: Condition,
    pub wants_domain: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Rule {
    Linear(Linear),
    Clause {
        literals: Vec<Operand>,
        condition: Condition,
    },
    /// An odd number are true.
    Parity {
        literals: Vec<Operand>,
    },
    Member {
        item: Operand,
        set: Domain,
        condition: Condition,
    },
    Maximum {
        items: Vec<Operand>,
        result: Operand,
    },
    Arithmetic {
        kind: Kind,
        operands: [Operand; 3],
    },
    Element {
        index: Operand,
        items: Vec<Operand>,
        result: Operand,
    },
    AllDifferent {
        kind: Kind,
        /// Other rules enforce the same constraint, so this one only saves nodes.
        is_optional: bool,
        items: Vec<Operand>,
    },
    Table {
        items: Vec<Operand>,
        rows: Vec<i64>,
    },
    /// A start, a duration and a demand for each task.
    Cumulative {
        tasks: Vec<Operand>,
        capacity: Operand,
    },
}

impl Rule {
    /// Rewrites each operand. The terms of a sum are not operands.
    pub fn map_operands(&mut self, mut map: impl FnMut(Operand) -> Operand) {
        let (list, singles): (&mut [Operand], _) = match self {
            Self::Linear(Linear { condition, .. }) => (&mut [], [Some(&mut condition.flag), None]),
            Self::Clause { literals, condition } => (literals, [Some(&mut condition.flag), None]),
            Self::Member { item, condition, .. } => (&mut [], [Some(item), Some(&mut condition.flag)]),
            Self::Arithmetic { operands, .. } => (operands, [None, None]),
            Self::Element { index, items, result } => (items, [Some(index), Some(result)]),
            Self::Maximum { items, result: last } | Self::Cumulative { tasks: items, capacity: last } => {
                (items, [Some(last), None])
            }
            Self::Parity { literals: items }
            | Self::AllDifferent { items, .. }
            | Self::Table { items, .. } => (items, [None, None]),
        };
        list.iter_mut().chain(singles.into_iter().flatten()).for_each(|operand| *operand = map(*operand));
    }

    /// The rule's variables, perhaps with repeats and with variable 0.
    pub fn variables(&self) -> Vec<u32> {
        let all =
            |list: &[Operand], singles: &[Operand]| list.iter().chain(singles).map(|o| o.variable).collect();
        match self {
            Self::Linear(sum) => {
                sum.terms.iter().map(|term| term.0).chain([sum.condition.flag.variable]).collect()
            }
            Self::Clause { literals, condition } => all(literals, &[condition.flag]),
            Self::Member { item, condition, .. } => all(&[], &[*item, condition.flag]),
            Self::Arithmetic { operands, .. } => all(operands, &[]),
            Self::Element { index, items, result } => all(items, &[*index, *result]),
            Self::Maximum { items, result: last } | Self::Cumulative { tasks: items, capacity: last } => {
                all(items, &[*last])
            }
            Self::Parity { literals: items }
            | Self::AllDifferent { items, .. }
            | Self::Table { items, .. } => all(items, &[]),
        }
    }
}
