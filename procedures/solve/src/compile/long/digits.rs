//! The IR as if it had 64-bit variables: each new variable is split, and each new relation is stated over the digits.

use std::collections::{BTreeMap, HashMap};

use super::radix::{Radix, is_long};
use crate::compile::ir::{Definition, Ir};
use crate::compile::rule::{Condition, Linear, Polynomial, Rule};
use crate::domain::Domain;
use crate::graph::program::ReifyMode;
use crate::limits::{self, VALUE_32};
use crate::operand::Operand;

pub(super) const ONE: Operand = Operand::constant(1);

/// The coefficients of a [`Linear`] add up to at most this, so that merging its variables cannot overflow.
pub(super) const MOST_WEIGHT: i128 = 1 << 62;

/// A coefficient and two factors.
pub(super) type Product = (i64, Operand, Operand);

/// A variable that has been split. Its own number now stands for its high digit.
#[derive(Clone, Copy)]
struct Split {
    radix: Radix,
    low: u32,
    bounds: (i64, i64),
}

pub(super) struct Digits<'a> {
    ir: &'a mut Ir,
    splits: HashMap<u32, Split>,
    /// The digits of variables in a radix that is not their own.
    conversions: HashMap<(Operand, Radix), [Operand; 2]>,
    /// The constraint that new rules come from.
    origin: u32,
    /// The first of those with a sum past [`limits::SUM`], and how far that reaches.
    overflow: Option<(u32, i128)>,
}

impl<'a> Digits<'a> {
    pub fn new(ir: &'a mut Ir) -> Self {
        Self { ir, splits: HashMap::new(), conversions: HashMap::new(), origin: 0, overflow: None }
    }

    pub fn set_origin(&mut self, origin: u32) {
        self.origin = origin;
    }

    /// Records how the first `count` variables follow from their digits.
    pub fn finish(self, count: u32) -> Result<(), (u32, i128)> {
        for (variable, Split { radix, low, .. }) in self.splits.into_iter().filter(|split| split.0 < count) {
            self.ir.define(
                variable,
                Definition { constant: radix.base, terms: vec![(radix.weight, variable), (1, low)] },
            );
        }
        self.overflow.map_or(Ok(()), Err)
    }

    pub fn rules(&self) -> usize {
        self.ir.rules().len()
    }

    pub fn add(&mut self, rule: Rule) {
        self.ir.add_rule(self.origin, rule);
    }

    pub fn bounds(&self, operand: Operand) -> (i64, i64) {
        match self.splits.get(&operand.variable) {
            Some(&Split { bounds: (min, max), .. }) if operand.sign < 0 => (-max, -min),
            Some(split) => split.bounds,
            None => self.ir.bounds(operand),
        }
    }

    pub fn is_long(&self, operand: Operand) -> bool {
        is_long(self.bounds(operand))
    }

    /// Splits a variable of the IR if it needs that. The caller enforces its holes.
    pub fn split(&mut self, variable: u32) {
        let (operand, bounds @ (min, max)) =
            (Operand::of(variable), self.ir.domains()[variable as usize].bounds());
        if is_long(bounds) {
            let radix = Radix::covering(bounds);
            self.ir
                .edit(variable, |domain| *domain = Domain::range(radix.digits(min)[0], radix.digits(max)[0]));
            let low = self.ir.add_low_digit(radix.half()).variable;
            self.splits.insert(variable, Split { radix, low, bounds });
            self.at_most(operand, Operand::constant(max), Condition::ALWAYS);
            self.at_most(Operand::constant(min), operand, Condition::ALWAYS);
        }
    }

    pub fn variable(&mut self, min: i64, max: i64) -> Operand {
        let variable = self.ir.add_variable(Domain::range(min, max));
        self.split(variable.variable);
        variable
    }

    /// A new Boolean, which `post` ties to a relation.
    pub fn flag(&mut self, post: impl FnOnce(&mut Self, Condition)) -> Operand {
        let flag = self.variable(0, 1);
        post(self, Condition { flag, mode: ReifyMode::BOTH });
        flag
    }

    pub fn at_most(&mut self, a: Operand, b: Operand, condition: Condition) {
        self.relate(&[(1, a, ONE), (-1, b, ONE)], false, 0, condition);
    }

    pub fn equal(&mut self, a: Operand, b: Operand, condition: Condition) {
        self.relate(&[(1, a, ONE), (-1, b, ONE)], true, 0, condition);
    }

    /// An operand's high and low digit in a radix that covers it.
    pub fn in_radix(&mut self, operand: Operand, radix: Radix) -> [Operand; 2] {
        let (min, max) = self.bounds(operand);
        match self.splits.get(&operand.variable) {
            _ if min == max => return radix.digits(min).map(Operand::constant),
            Some(split) if split.radix == radix && operand.sign > 0 => {
                return [operand, Operand::of(split.low)];
            }
            _ => {}
        }
        if let Some(&digits) = self.conversions.get(&(operand, radix)) {
            return digits;
        }
        let high = self.variable(radix.digits(min)[0], radix.digits(max)[0]);
        let low = self.ir.add_low_digit(radix.half());
        let terms = [(1, operand, ONE), (-radix.weight, high, ONE), (-1, low, ONE)];
        self.relate(&terms, true, radix.base.into(), Condition::ALWAYS);
        self.conversions.insert((operand, radix), [high, low]);
        [high, low]
    }

    /// An operand as multiples of variables. Here variable 0 stands for the number 1.
    fn expanded(&self, operand: Operand) -> [(i128, u32); 3] {
        let (sign, offset) = (i128::from(operand.sign), i128::from(operand.offset));
        match self.splits.get(&operand.variable) {
            Some(Split { radix, low, .. }) => [
                (offset + sign * i128::from(radix.base), 0),
                (sign * i128::from(radix.weight), operand.variable),
                (sign, *low),
            ],
            None => [(offset, 0), (if operand.variable == 0 { 0 } else { sign }, operand.variable), (0, 0)],
        }
    }

    /// Says that a sum equals a constant, or is at most that. A product of two variables has the coefficient ±1.
    pub fn relate(&mut self, products: &[Product], is_equality: bool, constant: i128, condition: Condition) {
        let magnitude = |variable: u32| match self.ir.domains()[variable as usize].bounds() {
            _ if variable == 0 => 1,
            (min, max) => i128::from(max.max(-min).max(1)),
        };
        let (mut monomials, mut reach) = (BTreeMap::<[u32; 2], i128>::new(), constant.abs());
        for &(coefficient, a, b) in products {
            for ((of_a, a), (of_b, b)) in
                self.expanded(a).into_iter().flat_map(|a| self.expanded(b).map(|b| (a, b)))
            {
                let coefficient = of_a * of_b * i128::from(coefficient);
                reach = reach.saturating_add(coefficient.abs().saturating_mul(magnitude(a) * magnitude(b)));
                let sum = monomials.entry([a.max(b), a.min(b)]).or_default();
                *sum = sum.saturating_add(coefficient);
            }
        }
        if reach > limits::SUM {
            self.overflow.get_or_insert((self.origin, reach));
            return;
        }
        let constant = constant - monomials.remove(&[0, 0]).unwrap_or(0);
        monomials.retain(|_, coefficient| *coefficient != 0);
        let weight: i128 = monomials.values().map(|coefficient| coefficient.abs()).sum();
        let factor = |variable| if variable == 0 { ONE } else { Operand::of(variable) };
        self.add(if weight <= MOST_WEIGHT && monomials.keys().all(|factors| factors[1] == 0) {
            let terms =
                monomials.into_iter().map(|([variable, _], coefficient)| (variable, coefficient as i64));
            let beyond = 2 * MOST_WEIGHT * i128::from(VALUE_32);
            let constant = constant.clamp(-beyond, beyond);
            Rule::Linear(Linear {
                terms: terms.collect(),
                is_equality,
                constant,
                condition,
                wants_domain: false,
            })
        } else {
            let (factors, coefficients): (Vec<_>, _) = monomials
                .into_iter()
                .map(|(factors, coefficient)| (factors.map(factor), coefficient))
                .unzip();
            Rule::Polynomial(Box::new(Polynomial {
                coefficients,
                factors: factors.concat(),
                is_equality,
                constant,
                condition,
            }))
        });
    }
}
