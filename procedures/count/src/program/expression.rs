//! How the counts of the trees and the searches make up the whole.

use crate::number::Number;

/// Checkpoints hold it, so add variants at the end.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) enum Expression {
    /// The weight of something that has a model.
    Constant(Number),
    /// The count of the tree with this number.
    Tree(usize),
    /// That of the search with this number.
    Search(usize),
    /// Independent components.
    Product(Vec<Expression>),
    /// The cases of a split.
    Sum(Vec<Expression>),
}

/// A value for each kind of leaf.
#[derive(Clone, Copy)]
pub(crate) struct Operands<'a> {
    pub trees: &'a [Number],
    pub searches: &'a [Number],
    pub constant: fn(&Number) -> Number,
}

impl Expression {
    pub const UNSATISFIABLE: Self = Self::Sum(Vec::new());

    pub fn product(factor: Number, mut parts: Vec<Self>) -> Self {
        parts.push(Self::Constant(factor));
        Self::Product(parts)
    }

    pub fn evaluate(&self, operands: Operands) -> Number {
        match self {
            Self::Constant(constant) => (operands.constant)(constant),
            Self::Tree(tree) => operands.trees[*tree].clone(),
            Self::Search(search) => operands.searches[*search].clone(),
            Self::Product(parts) => parts.iter().map(|part| part.evaluate(operands)).product(),
            Self::Sum(cases) => cases.iter().map(|case| case.evaluate(operands)).sum(),
        }
    }
}
