//! The form in which a model is simplified.

use std::ops::Neg;

use crate::domain::Domain;
use crate::graph::{Kind, Link};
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
    fn over(self, inner: Self) -> Self {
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

/// When a relation has to hold, and when to fail.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) struct Condition {
    pub flag: Operand,
    pub link: Link,
}

impl Condition {
    pub const ALWAYS: Self = Self { flag: Operand::constant(1), link: Link::WHEN_TRUE };
    pub const NEVER: Self = Self { flag: Operand::constant(0), link: Link::WHEN_FALSE };

    /// The same demand, on the opposite relation.
    pub fn opposite(self) -> Self {
        Self { flag: self.flag.not(), link: self.link.opposite() }
    }

    /// The truth that the relation must have, if that is known.
    pub fn demand(self) -> Option<bool> {
        self.flag.value().map(|flag| flag == 1).filter(|&flag| self.link.binds(flag))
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
        /// Other rules enforce it too.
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

/// Variables and the rules between them.
#[derive(Debug, Default)]
pub(super) struct Network {
    /// Meaningful for the variables that are their own alias.
    pub domains: Vec<Domain>,
    /// What each variable equals: itself, or an operand over an earlier variable.
    aliases: Vec<Operand>,
    /// Each with the number of the model's constraint that it comes from.
    pub rules: Vec<(u32, Rule)>,
    pub infeasible: bool,
    /// A variable was fixed or merged since this was cleared.
    pub progressed: bool,
    /// Assignments tried so far in turning equations into tables.
    pub tabulated: i64,
}

impl Network {
    pub fn add_variable(&mut self, domain: Domain) -> Operand {
        let variable = Operand::of(self.domains.len() as u32);
        self.infeasible |= domain.is_empty();
        self.domains.push(domain);
        self.aliases.push(variable);
        variable
    }

    /// The same value, as a constant or over a variable that is neither fixed nor merged.
    pub fn resolve(&self, mut operand: Operand) -> Operand {
        while self.aliases[operand.variable as usize].variable != operand.variable {
            operand = operand.over(self.aliases[operand.variable as usize]);
        }
        match self.domains[operand.variable as usize].bounds() {
            (min, max) if min == max => Operand::constant(operand.sign * min + operand.offset),
            _ => operand,
        }
    }

    /// [`resolve`](Self::resolve), shortening the chain of aliases on the way.
    pub fn resolve_mut(&mut self, operand: Operand) -> Operand {
        let mut variable = operand.variable as usize;
        while self.aliases[variable].variable as usize != variable {
            let alias = self.aliases[variable];
            self.aliases[variable] = alias.over(self.aliases[alias.variable as usize]);
            variable = self.aliases[variable].variable as usize;
        }
        self.resolve(operand)
    }

    /// Points every alias straight at the end of its chain.
    pub fn flatten_aliases(&mut self) {
        for variable in 0..self.aliases.len() {
            let alias = self.aliases[variable];
            self.aliases[variable] = alias.over(self.aliases[alias.variable as usize]);
        }
    }

    pub fn bounds(&self, operand: Operand) -> (i64, i64) {
        let operand = self.resolve(operand);
        let (min, max) = self.domains[operand.variable as usize].bounds();
        let (min, max) = if operand.sign > 0 { (min, max) } else { (-max, -min) };
        (min + operand.offset, max + operand.offset)
    }

    pub fn domain(&self, operand: Operand) -> Domain {
        let operand = self.resolve(operand);
        self.domains[operand.variable as usize].mapped(operand.sign, operand.offset)
    }

    pub fn contains(&self, operand: Operand, value: i64) -> bool {
        let operand = self.resolve(operand);
        let plain = value.checked_sub(operand.offset).and_then(|value| value.checked_mul(operand.sign));
        plain.is_some_and(|plain| self.domains[operand.variable as usize].contains(plain))
    }

    pub fn restrict(&mut self, operand: Operand, set: &Domain) {
        let operand = self.resolve_mut(operand);
        let set = set.mapped(operand.sign, -operand.sign * operand.offset);
        self.edit(operand.variable, |domain| match *set.ranges() {
            [(min, max)] => domain.clamp(min, max),
            _ => *domain = domain.intersection(&set),
        });
    }

    pub fn assign(&mut self, operand: Operand, value: i64) {
        self.restrict(operand, &Domain::range(value, value));
    }

    /// Narrows the domain of a variable that is not merged.
    pub fn edit(&mut self, variable: u32, edit: impl FnOnce(&mut Domain)) {
        let domain = &mut self.domains[variable as usize];
        let was_open = domain.width() > 1;
        edit(domain);
        self.infeasible |= domain.is_empty();
        self.progressed |= was_open && domain.width() == 1;
    }

    /// Makes two operands equal, by merging their variables.
    pub fn unify(&mut self, a: Operand, b: Operand) {
        let (a, b) = (self.resolve_mut(a), self.resolve_mut(b));
        let (kept, gone) = (a.min(b), a.max(b));
        // What the variable of `gone` equals.
        let alias = Operand { offset: -gone.sign * gone.offset, ..gone }.over(kept);
        if kept.variable != gone.variable {
            let domain = self.domains[gone.variable as usize].clone();
            self.restrict(alias, &domain);
            self.aliases[gone.variable as usize] = alias;
            self.progressed = true;
        } else if alias.sign < 0 && alias.offset % 2 == 0 {
            self.assign(Operand::of(kept.variable), alias.offset / 2);
        } else {
            self.infeasible |= alias != Operand::of(kept.variable);
        }
    }
}
