//! Scalars and vectors of expressions, and the arithmetic between them.

use std::rc::Rc;

use crate::error::Cause;
use crate::expression::{Expressions, Id};
use crate::graph::Operation;

/// A scalar, which has one item, or a vector.
#[derive(Clone)]
pub(super) struct Value {
    items: Rc<[Id]>,
    is_row: bool,
}

impl From<Id> for Value {
    fn from(id: Id) -> Self {
        Self::column([id])
    }
}

impl Value {
    pub(super) fn column(items: impl IntoIterator<Item = Id>) -> Self {
        Self { items: items.into_iter().collect(), is_row: false }
    }

    /// Joins scalars and vectors into one row, or one column.
    pub(super) fn concatenate(parts: &[Self], is_row: bool) -> Result<Self, Cause> {
        if parts.iter().any(|part| part.len() > 1 && part.is_row != is_row) {
            return Err(Cause::Unsupported("matrices"));
        }
        Ok(Self { items: parts.iter().flat_map(Self::items).copied().collect(), is_row })
    }

    pub(super) fn items(&self) -> &[Id] {
        &self.items
    }

    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    pub(super) fn transpose(&mut self) {
        self.is_row = !self.is_row;
    }

    /// Replaces each item, given its index and itself.
    pub(super) fn map(&self, mut change: impl FnMut(usize, Id) -> Result<Id, Cause>) -> Result<Self, Cause> {
        let items = self.items.iter().enumerate().map(|(index, &item)| change(index, item));
        Ok(Self { items: items.collect::<Result<_, _>>()?, is_row: self.is_row })
    }

    /// Scalars combine freely. Vectors can be added, scaled, and multiplied as a row by a column.
    pub(super) fn combine(
        &self,
        operation: Operation,
        right: &Self,
        graph: &mut Expressions,
    ) -> Result<Self, Cause> {
        match (operation, self.items(), right.items()) {
            (Operation::Mul | Operation::Div, _, &[y]) | (_, [_], &[y]) => {
                self.map(|_, x| graph.binary(operation, x, y))
            }
            (Operation::Mul, [_], _) => right.combine(operation, self, graph),
            (Operation::Add | Operation::Sub, ..) => self.pairwise(operation, right, graph),
            (Operation::Mul, ..) if self.is_row && !right.is_row => {
                let terms = self.pairwise(operation, right, graph)?.items;
                let add = |sum, &term| graph.binary(Operation::Add, sum, term);
                terms[1..].iter().try_fold(terms[0], add).map(Self::from)
            }
            _ => Err(Cause::MustBe("an operation on scalars, or a row times a column")),
        }
    }

    fn pairwise(&self, operation: Operation, right: &Self, graph: &mut Expressions) -> Result<Self, Cause> {
        if self.len() != right.len() {
            return Err(Cause::Size { expected: self.len(), found: right.len() });
        }
        self.map(|index, x| graph.binary(operation, x, right.items[index]))
    }
}
