//! The program as checkpoints held it before there was a search. These types must not change.

use num_bigint::{BigInt, Sign};

use super::{Estimate, Expression, Precision, Program};
use crate::compile::BagTree;
use crate::graph::{Assignment, Bag, ExtFloat};
use crate::input::MAX_VARIABLES;
use crate::kind::Kind;
use crate::number::{Denominator, Number};

#[derive(serde::Deserialize)]
pub(crate) struct EarlierProgram {
    kind: Kind,
    trees: Vec<Tree>,
    memory: u64,
    expression: Node,
    /// The fields of [`Estimate`] up to `splits`.
    estimate: (usize, f64, f64, u64, usize, usize),
}

#[derive(serde::Deserialize)]
struct Tree {
    #[serde(with = "crate::pods")]
    bags: Vec<Bag>,
    #[serde(with = "crate::pods")]
    digits: Vec<Assignment>,
    #[serde(with = "crate::pods")]
    terms: Vec<Assignment>,
    #[serde(with = "crate::pods")]
    weights: Vec<ExtFloat>,
    /// The same, if no literal's weight were negative.
    #[serde(with = "crate::pods")]
    magnitudes: Vec<ExtFloat>,
}

#[derive(serde::Deserialize)]
enum Node {
    Root(usize),
    Product(Factor, Vec<Node>),
    Sum(Vec<Node>),
    /// A natural number, as little-endian bytes.
    Integer(Vec<u8>),
}

#[derive(serde::Deserialize)]
struct Factor {
    #[serde(with = "crate::pods::one")]
    weight: ExtFloat,
    #[serde(with = "crate::pods::one")]
    magnitude: ExtFloat,
    /// An unweighted count's factor, as a power of two.
    doublings: u64,
}

impl EarlierProgram {
    /// `None` if it has negative weights. It holds them as floats, so it could not count exactly if they cancel.
    pub fn migrate(self) -> Option<Program> {
        let Self { kind, trees, memory, expression, estimate } = self;
        let (width, rows, seconds, peak_bytes, bags, splits) = estimate;
        let tree = |Tree { bags, digits, terms, weights, magnitudes }| {
            let numbers =
                weights.iter().filter(|_| kind.weighted).map(|&weight| Number::Float(weight)).collect();
            (weights == magnitudes).then(|| BagTree::from_arrays(bags, digits, terms, numbers))
        };
        Some(Program {
            kind,
            precision: if kind.weighted { Precision::Rounded } else { Precision::Exact },
            trees: trees.into_iter().map(tree).collect::<Option<_>>()?,
            searches: Vec::new(),
            memory,
            expression: expression.migrate(kind)?,
            denominator: Denominator::default(),
            estimate: Estimate { width, rows, seconds, peak_bytes, bags, splits, searches: 0 },
        })
    }
}

impl Node {
    fn migrate(self, kind: Kind) -> Option<Expression> {
        let all = |nodes: Vec<Self>| nodes.into_iter().map(|node| node.migrate(kind)).collect::<Option<_>>();
        Some(match self {
            Self::Root(tree) => Expression::Tree(tree),
            Self::Sum(cases) => Expression::Sum(all(cases)?),
            Self::Integer(bytes) => Expression::Constant(BigInt::from_bytes_le(Sign::Plus, &bytes).into()),
            Self::Product(Factor { weight, magnitude, .. }, _) if weight != magnitude => return None,
            Self::Product(Factor { weight, .. }, parts) if kind.weighted => {
                Expression::product(Number::Float(weight), all(parts)?)
            }
            Self::Product(Factor { doublings, .. }, parts) => {
                let doublings = usize::try_from(doublings).ok().filter(|&count| count <= MAX_VARIABLES)?;
                Expression::product((BigInt::from(1) << doublings).into(), all(parts)?)
            }
        })
    }
}
