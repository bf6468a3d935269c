//! The value of a count.

use std::fmt;

use num_bigint::BigUint;

use super::decimal::{scientific, wide_from_integer};
use crate::graph::Wide;

/// A model count. It prints as a decimal integer, or in scientific notation if it is weighted.
#[derive(Clone, Debug, PartialEq)]
pub enum Count {
    /// The number of models.
    Exact(BigUint),
    /// The total weight of the models.
    Weighted(Wide),
}

impl Count {
    /// The nearest float.
    pub fn estimate(&self) -> Wide {
        match self {
            Self::Exact(count) => wide_from_integer(count),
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
