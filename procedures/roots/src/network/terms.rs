//! Expressions as sums of terms, each a constant times a power of an *atom*.
//!
//! Like terms are collected, and constant factors are moved out, so that `2*x*y` and `y*x/3` share a product. Nothing
//! is multiplied out, except a polynomial by a power of its own variable: that could only widen a range.

use std::collections::{BTreeMap, HashMap};

use crate::constraint::Constraint;
use crate::error::Cause;
use crate::expression::{Expressions, Id, Node};
use crate::graph::Operation;

/// The highest power that is a term. Higher ones are operations.
const MAX_DEGREE: u32 = 8;

/// An atom's place in a list.
pub(super) type AtomId = usize;

/// A whole, positive power of an atom.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Power {
    pub base: AtomId,
    pub degree: u32,
}

impl Power {
    pub(super) fn first(base: AtomId) -> Self {
        Self { base, degree: 1 }
    }
}

/// Its coefficients are constant expressions, since equal enclosures need not hold equal numbers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Sum {
    pub constant: Id,
    pub terms: BTreeMap<Power, Id>,
}

impl Sum {
    pub(super) fn zero(expressions: &mut Expressions) -> Self {
        Self { constant: expressions.exact(0.0), terms: BTreeMap::new() }
    }

    /// Adds a term, and drops it if it cancels.
    pub(super) fn add_term(
        &mut self,
        expressions: &mut Expressions,
        power: Power,
        factor: Id,
    ) -> Result<(), Cause> {
        let sum = match self.terms.remove(&power) {
            Some(earlier) => expressions.binary(Operation::Add, earlier, factor)?,
            None => factor,
        };
        if expressions.integer(sum) != Some(0) {
            self.terms.insert(power, sum);
        }
        Ok(())
    }

    /// Adds `factor` times another sum.
    pub(super) fn add(
        &mut self,
        expressions: &mut Expressions,
        other: &Self,
        factor: Id,
    ) -> Result<(), Cause> {
        let constant = expressions.binary(Operation::Mul, other.constant, factor)?;
        self.constant = expressions.binary(Operation::Add, self.constant, constant)?;
        other.terms.iter().try_for_each(|(&power, &coefficient)| {
            let coefficient = expressions.binary(Operation::Mul, coefficient, factor)?;
            self.add_term(expressions, power, coefficient)
        })
    }

    /// Its only term, if it has no constant either.
    fn monomial(&self, expressions: &Expressions) -> Option<(Power, Id)> {
        let is_single = self.terms.len() == 1 && expressions.integer(self.constant) == Some(0);
        self.terms.iter().next().filter(|_| is_single).map(|(&power, &factor)| (power, factor))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Atom {
    Variable(usize),
    Parameter,
    Sum(Sum),
    Apply(Operation, AtomId, Option<AtomId>),
}

/// The atoms, and the sum of each constraint. An atom whose terms have cancelled is kept, as it may be undefined.
pub(super) fn collect(
    expressions: &mut Expressions,
    constraints: &[Constraint],
) -> Result<(Vec<Atom>, Vec<Sum>), Cause> {
    let reachable = expressions.reachable(constraints.iter().map(|constraint| constraint.function));
    let mut collector =
        Collector { expressions, atoms: Vec::new(), known: HashMap::new(), sums: HashMap::new() };
    for id in reachable {
        if collector.linear_parts(id)?.is_none() {
            let sum = collector.nonlinear(id)?;
            collector.sums.insert(id, sum);
        }
    }
    let rows =
        constraints.iter().map(|constraint| collector.sum(constraint.function)).collect::<Result<_, _>>()?;
    Ok((collector.atoms, rows))
}

struct Collector<'a> {
    expressions: &'a mut Expressions,
    atoms: Vec<Atom>,
    known: HashMap<Atom, AtomId>,
    /// Each expression so far that is not linear in its operands.
    sums: HashMap<Id, Sum>,
}

impl Collector<'_> {
    /// The operands of an expression that is linear in them, each with its factor.
    fn linear_parts(&mut self, id: Id) -> Result<Option<Vec<(Id, Id)>>, Cause> {
        let expressions = &mut *self.expressions;
        let (one, minus_one) = (expressions.exact(1.0), expressions.exact(-1.0));
        Ok(Some(match expressions.node(id) {
            Node::Apply(Operation::Neg, x, _) => vec![(x, minus_one)],
            Node::Apply(Operation::Add, x, Some(y)) => vec![(x, one), (y, one)],
            Node::Apply(Operation::Sub, x, Some(y)) => vec![(x, one), (y, minus_one)],
            Node::Apply(Operation::Mul, x, Some(y)) if expressions.constant(y).is_some() => vec![(x, y)],
            Node::Apply(Operation::Mul, x, Some(y)) if expressions.constant(x).is_some() => vec![(y, x)],
            Node::Apply(Operation::Div, x, Some(y))
                if expressions.constant(y).is_some_and(|y| !y.contains(0.0)) =>
            {
                vec![(x, expressions.binary(Operation::Div, one, y)?)]
            }
            _ => return Ok(None),
        }))
    }

    /// Passes factors down from `root`, users first, so that each expression is visited once.
    fn sum(&mut self, root: Id) -> Result<Sum, Cause> {
        let (mut sum, mut waiting) =
            (Sum::zero(self.expressions), BTreeMap::from([(root, self.expressions.exact(1.0))]));
        while let Some((id, factor)) = waiting.pop_last() {
            let Some(parts) = self.linear_parts(id)? else {
                sum.add(self.expressions, &self.sums[&id], factor)?;
                continue;
            };
            for (operand, own) in parts {
                let mut factor = self.expressions.binary(Operation::Mul, own, factor)?;
                if let Some(&earlier) = waiting.get(&operand) {
                    factor = self.expressions.binary(Operation::Add, earlier, factor)?;
                }
                waiting.insert(operand, factor);
            }
        }
        Ok(sum)
    }

    fn nonlinear(&mut self, id: Id) -> Result<Sum, Cause> {
        let atom = match self.expressions.node(id) {
            Node::Constant(_) => return Ok(Sum { constant: id, terms: BTreeMap::new() }),
            Node::Variable(index) => Atom::Variable(index),
            Node::Parameter => Atom::Parameter,
            Node::Apply(Operation::Mul, x, Some(y)) => {
                let (x, y) = (self.sum(x)?, self.sum(y)?);
                return self.product(&x, &y);
            }
            Node::Apply(Operation::Powi(degree @ 1..=MAX_DEGREE), x, _) => {
                let sum = self.sum(x)?;
                let (base, factor) = self.factored(&sum);
                let factor = self.expressions.unary(Operation::Powi(degree), factor)?;
                return self.term(Power { base, degree }, factor);
            }
            Node::Apply(operation, x, y) => {
                let (x, y) = (self.sum(x)?, y.map(|y| self.sum(y)).transpose()?);
                Atom::Apply(operation, self.atom_of(x), y.map(|y| self.atom_of(y)))
            }
        };
        let (atom, one) = (self.share(atom), self.expressions.exact(1.0));
        self.term(Power::first(atom), one)
    }

    fn product(&mut self, x: &Sum, y: &Sum) -> Result<Sum, Cause> {
        for (monomial, polynomial) in [(x, y), (y, x)] {
            let Some((power, factor)) = monomial.monomial(self.expressions) else { continue };
            let fits = |other: &Power| other.base == power.base && other.degree + power.degree <= MAX_DEGREE;
            if polynomial.terms.keys().all(fits) {
                let raised = |other: &Power| Power { degree: other.degree + power.degree, ..power };
                let mut shifted = self.term(power, polynomial.constant)?;
                shifted.terms.extend(polynomial.terms.iter().map(|(other, &factor)| (raised(other), factor)));
                let mut product = Sum::zero(self.expressions);
                return product.add(self.expressions, &shifted, factor).map(|()| product);
            }
        }
        let ((x, first), (y, second)) = (self.factored(x), self.factored(y));
        let product = self.share(Atom::Apply(Operation::Mul, x.min(y), Some(x.max(y))));
        let factor = self.expressions.binary(Operation::Mul, first, second)?;
        self.term(Power::first(product), factor)
    }

    fn term(&mut self, power: Power, factor: Id) -> Result<Sum, Cause> {
        let mut sum = Sum::zero(self.expressions);
        sum.add_term(self.expressions, power, factor).map(|()| sum)
    }

    /// A sum as an atom and a constant factor.
    fn factored(&mut self, sum: &Sum) -> (AtomId, Id) {
        let one = self.expressions.exact(1.0);
        match sum.monomial(self.expressions) {
            Some((power, factor)) => (self.atom_of(Sum { terms: [(power, one)].into(), ..*sum }), factor),
            None => (self.atom_of(sum.clone()), one),
        }
    }

    fn atom_of(&mut self, sum: Sum) -> AtomId {
        match sum.monomial(self.expressions) {
            Some((Power { base, degree: 1 }, factor)) if self.expressions.integer(factor) == Some(1) => base,
            _ => self.share(Atom::Sum(sum)),
        }
    }

    fn share(&mut self, atom: Atom) -> AtomId {
        *self.known.entry(atom).or_insert_with_key(|atom| {
            self.atoms.push(atom.clone());
            self.atoms.len() - 1
        })
    }
}
