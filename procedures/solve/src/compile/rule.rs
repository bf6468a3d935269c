//! The constraints of the intermediate representation. A few kinds of *rule* stand for all of FlatZinc's builtins.

use crate::domain::Domain;
use crate::globals::Global;
use crate::graph::program::{Kind, ReifyMode};
use crate::operand::Operand;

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

/// The same for a sum of products, which may need 128 bits.
#[derive(Clone, Debug)]
pub(super) struct Polynomial {
    pub coefficients: Vec<i128>,
    /// Two for each coefficient. In a linear term, the second is the constant 1.
    pub factors: Vec<Operand>,
    pub is_equality: bool,
    pub constant: i128,
    pub condition: Condition,
}

#[derive(Clone, Debug)]
pub(super) enum Rule {
    Linear(Linear),
    Polynomial(Box<Polynomial>),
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
    /// The third is `width` times the first plus the second. Neither of those is negative, and the second is below
    /// the width.
    Index {
        operands: [Operand; 3],
        width: i64,
    },
    /// A global that has a propagator.
    Global {
        global: &'static Global,
        arguments: Vec<Vec<Operand>>,
    },
}

impl Rule {
    /// Rewrites each operand. The terms of a sum are not operands.
    pub fn map_operands(&mut self, mut map: impl FnMut(Operand) -> Operand) {
        let (list, singles): (&mut [Operand], _) = match self {
            Self::Linear(Linear { condition, .. }) => (&mut [], [Some(&mut condition.flag), None]),
            Self::Polynomial(sum) => (&mut sum.factors, [Some(&mut sum.condition.flag), None]),
            Self::Clause { literals, condition } => (literals, [Some(&mut condition.flag), None]),
            Self::Member { item, condition, .. } => (&mut [], [Some(item), Some(&mut condition.flag)]),
            Self::Arithmetic { operands, .. } | Self::Index { operands, .. } => (operands, [None, None]),
            Self::Element { index, items, result } => (items, [Some(index), Some(result)]),
            Self::Maximum { items, result } => (items, [Some(result), None]),
            Self::Global { arguments, .. } => {
                return arguments.iter_mut().flatten().for_each(|operand| *operand = map(*operand));
            }
            Self::Parity { literals: items }
            | Self::AllDifferent { items, .. }
            | Self::Table { items, .. } => (items, [None, None]),
        };
        list.iter_mut().chain(singles.into_iter().flatten()).for_each(|operand| *operand = map(*operand));
    }

    /// Visits the rule's variables, perhaps with repeats and with variable 0.
    pub fn for_each_variable(&self, mut visit: impl FnMut(u32)) {
        let mut all = |list: &[Operand], singles: &[Operand]| {
            list.iter().chain(singles).for_each(|o| visit(o.variable))
        };
        match self {
            Self::Linear(sum) => {
                sum.terms.iter().for_each(|term| all(&[], &[Operand::of(term.0)]));
                all(&[], &[sum.condition.flag]);
            }
            Self::Polynomial(sum) => all(&sum.factors, &[sum.condition.flag]),
            Self::Clause { literals, condition } => all(literals, &[condition.flag]),
            Self::Member { item, condition, .. } => all(&[], &[*item, condition.flag]),
            Self::Arithmetic { operands, .. } | Self::Index { operands, .. } => all(operands, &[]),
            Self::Element { index, items, result } => all(items, &[*index, *result]),
            Self::Maximum { items, result } => all(items, &[*result]),
            Self::Global { arguments, .. } => arguments.iter().for_each(|list| all(list, &[])),
            Self::Parity { literals: items }
            | Self::AllDifferent { items, .. }
            | Self::Table { items, .. } => all(items, &[]),
        }
    }
}
