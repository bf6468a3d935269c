//! Which passes over the tables a count needs, and what their results come to.

use super::{Expression, Plan};
use crate::answer::{Answer, Cancellation, Count};
use crate::graph::{Modulus, NO_BAG, Wide};
use crate::number::{Factor, Weight, moduli, moduli_needed, reconstruct, small_integer};
use num_bigint::BigUint;
use std::ops::{Add, Mul};

/// Computes the single row of root bags. The passes of one call are independent, and there is at least one.
pub trait Evaluator {
    /// Why a pass did not finish.
    type Error;

    /// The value of each root in floats. `weights`, if given, has an entry for each term.
    fn floats(&mut self, roots: &[u32], weights: Option<&[Wide]>) -> Result<Vec<Wide>, Self::Error>;

    /// The unweighted value of each root under its modulus, as it stands in the table.
    fn residues(&mut self, passes: &[(u32, Modulus)]) -> Result<Vec<u64>, Self::Error>;
}

impl Plan {
    /// Runs the passes that the count needs.
    ///
    /// A weighted count takes one in floats, and a second if weights are negative. An unweighted count takes
    /// one in floats, which is exact below 2^53, and then one for each 62 bits of each larger root.
    pub fn answer<E: Evaluator>(&self, evaluator: &mut E) -> Result<Answer, E::Error> {
        let bags = self.tables.bags.iter().zip(0..);
        let roots = bags.filter(|(bag, _)| bag.parent == NO_BAG).map(|(_, root)| root).collect();
        let mut passes = Passes { plan: self, roots, evaluator };
        let (satisfiable, count, cancellation) = if self.kind.weighted {
            let Weight { value, magnitude } = passes.weighted()?;
            let satisfiable = !magnitude.is_zero() || passes.satisfiable()?;
            (satisfiable, Count::Weighted(value), Cancellation::between(value, magnitude))
        } else {
            let count = passes.exact()?;
            (count != BigUint::ZERO, Count::Exact(count), None)
        };
        Ok(Answer { kind: self.kind, satisfiable, count, cancellation })
    }
}

struct Passes<'a, E> {
    plan: &'a Plan,
    /// Ascending.
    roots: Vec<u32>,
    evaluator: &'a mut E,
}

impl<E: Evaluator> Passes<'_, E> {
    fn floats(&mut self, weights: Option<&[Wide]>) -> Result<Vec<Wide>, E::Error> {
        if self.roots.is_empty() { Ok(Vec::new()) } else { self.evaluator.floats(&self.roots, weights) }
    }

    fn satisfiable(&mut self) -> Result<bool, E::Error> {
        let counts = self.floats(None)?;
        Ok(!self.total(&self.plan.expression, &counts, &Wide::ZERO, |_| Wide::ONE).is_zero())
    }

    fn weighted(&mut self) -> Result<Weight, E::Error> {
        let tables = &self.plan.tables;
        let values = self.floats(Some(&tables.weights))?;
        let all_positive = tables.weights == tables.magnitudes;
        let magnitudes = if all_positive { values.clone() } else { self.floats(Some(&tables.magnitudes))? };
        let both = values.into_iter().zip(magnitudes).map(|(value, magnitude)| Weight { value, magnitude });
        Ok(self.total(&self.plan.expression, &Vec::from_iter(both), &Weight::ZERO, |factor| factor.weight))
    }

    fn exact(&mut self) -> Result<BigUint, E::Error> {
        let estimates = self.floats(None)?;
        let moduli = moduli(estimates.iter().copied().map(moduli_needed).max().unwrap_or(0));
        let moduli_for = |estimate| moduli[..moduli_needed(estimate)].iter();
        let roots = self.roots.iter().zip(&estimates);
        let passes: Vec<_> = roots
            .flat_map(|(&root, &estimate)| moduli_for(estimate).map(move |&modulus| (root, modulus)))
            .collect();
        let mut entries =
            if passes.is_empty() { Vec::new() } else { self.evaluator.residues(&passes)? }.into_iter();
        let counts = estimates.iter().map(|&estimate| {
            let residues = moduli_for(estimate).zip(&mut entries);
            let residues = residues.map(|(modulus, entry)| (modulus.residue(entry), modulus.value()));
            small_integer(estimate).map_or_else(|| reconstruct(residues), BigUint::from)
        });
        let doubled = |factor: &Factor| BigUint::from(1u8) << factor.doublings;
        Ok(self.total(&self.plan.expression, &Vec::from_iter(counts), &BigUint::ZERO, doubled))
    }

    /// `values` has an entry for each root.
    fn total<T>(&self, expression: &Expression, values: &[T], zero: &T, constant: fn(&Factor) -> T) -> T
    where
        T: Clone + Add<Output = T> + Mul<Output = T>,
    {
        let total = |operand| self.total(operand, values, zero, constant);
        match expression {
            Expression::Root(root) => values[self.roots.partition_point(|other| other < root)].clone(),
            Expression::Sum(cases) => cases.iter().map(total).fold(zero.clone(), T::add),
            Expression::Product(factor, parts) => {
                product(parts.iter().map(total).chain([constant(factor)]).collect())
            }
        }
    }
}

/// Multiplies in pairs, since one growing integer times many small ones takes quadratic time.
fn product<T: Mul<Output = T>>(mut factors: std::collections::VecDeque<T>) -> T {
    loop {
        let first = factors.pop_front().expect("there is a constant factor");
        let Some(second) = factors.pop_front() else { return first };
        factors.push_back(first * second);
    }
}
