//! How the values of the trees make up the count.

use std::collections::VecDeque;
use std::ops::{Add, Mul};

use num_bigint::BigUint;

use crate::number::{Count, Factor, Weight};

/// The count, in terms of the values of the plan's trees. Checkpoints hold it, so add variants at the end.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) enum Expression {
    /// The value of the tree with this number.
    Root(usize),
    /// Independent components.
    Product(Factor, Vec<Expression>),
    /// The cases of a split. With none, the formula is unsatisfiable.
    Sum(Vec<Expression>),
    /// A natural number, as little-endian bytes.
    Integer(Vec<u8>),
}

impl Expression {
    pub fn times(self, multiplier: Option<&Count>) -> Self {
        match multiplier {
            None => self,
            Some(Count::Exact(integer)) => {
                Self::Product(Factor::ONE, vec![self, Self::Integer(integer.to_bytes_le())])
            }
            Some(&Count::Weighted(weight)) => {
                Self::Product(Factor { weight: Weight::new(weight), ..Factor::ONE }, vec![self])
            }
        }
    }

    /// `roots` has the value of each tree, and `constant` gives that of a factor.
    pub fn evaluate<T>(&self, roots: &[T], constant: fn(&Factor) -> T) -> T
    where
        T: Clone + From<BigUint> + Add<Output = T> + Mul<Output = T>,
    {
        let evaluate = |operand: &Self| operand.evaluate(roots, constant);
        match self {
            Self::Root(tree) => roots[*tree].clone(),
            Self::Product(factor, parts) => {
                product(parts.iter().map(evaluate).chain([constant(factor)]).collect())
            }
            Self::Sum(cases) => cases.iter().map(evaluate).fold(BigUint::ZERO.into(), T::add),
            Self::Integer(bytes) => BigUint::from_bytes_le(bytes).into(),
        }
    }
}

/// Multiplies in pairs, since one growing integer times many small ones takes quadratic time.
fn product<T: Mul<Output = T>>(mut factors: VecDeque<T>) -> T {
    loop {
        let first = factors.pop_front().expect("there is a constant factor");
        let Some(second) = factors.pop_front() else { return first };
        factors.push_back(first * second);
    }
}
