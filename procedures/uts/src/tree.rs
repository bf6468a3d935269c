//! The trees: by name, or by their parameters.

use std::str::FromStr;

use crate::graph::Starts;

/// A tree whose shape follows from a seed, through SHA-1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tree {
    pub(crate) shape: Shape,
    pub(crate) seed: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Geometric { branching: f64, depth: u32 },
    Binomial { root_children: u32, probability: f64, children: u32 },
}

/// Why a name or some parameters describe no tree.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BadTree {
    /// The name is not a standard tree's.
    #[error("there is no tree `{0}`; the named trees are T1, T1L, T1XL, T3, T3L and T3XXL")]
    Name(String),
    /// A geometric tree's mean number of children.
    #[error("the branching factor must be above 0 and at most 1000000, not {0}")]
    Branching(f64),
    /// A binomial tree's probability.
    #[error("the probability must be from 0 to 1, not {0}")]
    Probability(f64),
}

impl Tree {
    /// A node above `depth` has a geometrically distributed number of children, with the mean
    /// `branching`, but at most 100.
    ///
    /// # Errors
    /// Unless `branching` is above 0 and at most a million.
    pub fn geometric(branching: f64, depth: u32, seed: u32) -> Result<Self, BadTree> {
        let tree = Self { shape: Shape::Geometric { branching, depth }, seed };
        if branching > 0.0 && branching <= 1e6 { Ok(tree) } else { Err(BadTree::Branching(branching)) }
    }

    /// The root has `root_children` children. Any other node has `children` with `probability`,
    /// and otherwise none. If their product is over 1, the tree may have no end.
    ///
    /// # Errors
    /// Unless `probability` is from 0 to 1.
    pub fn binomial(root_children: u32, probability: f64, children: u32, seed: u32) -> Result<Self, BadTree> {
        let tree = Self { shape: Shape::Binomial { root_children, probability, children }, seed };
        if (0.0..=1.0).contains(&probability) { Ok(tree) } else { Err(BadTree::Probability(probability)) }
    }
}

impl FromStr for Tree {
    type Err = BadTree;

    fn from_str(name: &str) -> Result<Self, BadTree> {
        match name.to_ascii_uppercase().as_str() {
            "T1" => Self::geometric(4.0, 10, 19),
            "T1L" => Self::geometric(4.0, 13, 29),
            "T1XL" => Self::geometric(4.0, 15, 29),
            "T3" => Self::binomial(2000, 0.124_875, 8, 42),
            "T3L" => Self::binomial(2000, 0.200_014, 5, 7),
            "T3XXL" => Self::binomial(2000, 0.499_995, 2, 316),
            _ => Err(BadTree::Name(name.to_owned())),
        }
    }
}

const RANDOM_VALUES: u32 = 1 << 31;

/// The least random value at which the definition gives each number of children, found by bisection.
pub fn geometric_starts(branching: f64) -> Starts {
    let children = |random: u32| {
        (1.0 - f64::from(random) / f64::from(RANDOM_VALUES)).ln() / (1.0 - 1.0 / (1.0 + branching)).ln()
    };
    std::array::from_fn(|count| {
        let (mut low, mut high) = (0, RANDOM_VALUES);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if children(middle) >= count as f64 { (low, middle) } else { (middle + 1, high) };
        }
        low
    })
}

/// The random values that are below `probability`.
pub fn binomial_odds(probability: f64) -> u32 {
    (probability * f64::from(RANDOM_VALUES)).ceil() as u32
}
