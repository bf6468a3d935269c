//! The value of a count.

use std::fmt;

use num_bigint::BigUint;

use super::decimal::{float_from_integer, scientific};
use crate::graph::ExtFloat;

/// A model count. It prints as a decimal integer, or in scientific notation if it is weighted.
#[derive(Clone, Debug, PartialEq)]
pub enum Count {
    /// The number of models.
    Exact(BigUint),
    /// The total weight of the models.
    Weighted(ExtFloat),
}

impl Count {
    /// The nearest float.
    pub fn estimate(&self) -> ExtFloat {
        match self {
            Self::Exact(count) => float_from_integer(count),
            Self::Weighted(weight) => *weight,
        }
    }
}

impl fmt::Display for Count {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exact(count) => count.fmt(out),
            Self::Weighted(weight) => out.pad(&scientific(*weight)),
        }
    }
}
