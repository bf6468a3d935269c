//! Scalars, vectors and matrices of expressions, and the arithmetic between them.

use std::ops::Range;
use std::rc::Rc;

use crate::error::Cause;
use crate::expression::{Expressions, Id};
use crate::graph::Operation;

/// Rows and columns.
pub(super) type Size = [usize; 2];

/// A matrix, row by row. A vector has one row or one column, and a scalar one of each.
#[derive(Clone)]
pub(super) struct Value {
    items: Rc<[Id]>,
    size: Size,
}

impl From<Id> for Value {
    fn from(id: Id) -> Self {
        Self::new([1, 1], [id])
    }
}

impl Value {
    pub(super) fn new(size: Size, items: impl IntoIterator<Item = Id>) -> Self {
        Self { items: items.into_iter().collect(), size }
    }

    /// Joins some values side by side, or one below the other.
    pub(super) fn concatenate(parts: &[Self], is_row: bool) -> Result<Self, Cause> {
        if is_row {
            let columns: Vec<_> = parts.iter().map(Self::transposed).collect();
            return Self::concatenate(&columns, false).map(|joined| joined.transposed());
        }
        let columns = parts[0].size[1];
        if let Some(other) = parts.iter().find(|part| part.size[1] != columns) {
            return Err(Cause::Size { expected: columns, found: other.size[1] });
        }
        let rows = parts.iter().map(|part| part.size[0]).sum();
        Ok(Self::new([rows, columns], parts.iter().flat_map(Self::items).copied()))
    }

    pub(super) fn items(&self) -> &[Id] {
        &self.items
    }

    pub(super) fn len(&self) -> usize {
        self.items.len()
    }

    pub(super) fn size(&self) -> Size {
        self.size
    }

    /// Whether it can stand where a value of `size` is due. A row can for a column of its length.
    pub(super) fn check_size(&self, size: Size) -> Result<(), Cause> {
        if self.len() != size[0] * size[1] {
            Err(Cause::Size { expected: size[0] * size[1], found: self.len() })
        } else if self.size != size && !(self.size.contains(&1) && size.contains(&1)) {
            Err(Cause::Shape { expected: size, found: self.size })
        } else {
            Ok(())
        }
    }

    /// A scalar, repeated to fill a size. Any other value stays as it is.
    pub(super) fn spread(&self, size: Size) -> Self {
        if let [item] = *self.items { Self::new(size, vec![item; size[0] * size[1]]) } else { self.clone() }
    }

    fn at(&self, row: usize, column: usize) -> Id {
        self.items[row * self.size[1] + column]
    }

    pub(super) fn transposed(&self) -> Self {
        let [rows, columns] = self.size;
        Self::new([columns, rows], (0..self.len()).map(|index| self.at(index % rows, index / rows)))
    }

    /// Some rows and columns, counted from zero.
    pub(super) fn part(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let size = [rows.len(), columns.len()];
        Self::new(size, rows.flat_map(|row| columns.clone().map(move |column| self.at(row, column))))
    }

    /// Replaces each item, given its index and itself.
    pub(super) fn map(&self, mut change: impl FnMut(usize, Id) -> Result<Id, Cause>) -> Result<Self, Cause> {
        let items = self.items.iter().enumerate().map(|(index, &item)| change(index, item));
        Ok(Self { items: items.collect::<Result<_, _>>()?, size: self.size })
    }

    /// How many operations [`combine`](Self::combine) takes.
    pub(super) fn cost(&self, operation: Operation, right: &Self) -> usize {
        let is_product = operation == Operation::Mul && self.size[1] == right.size[0];
        if is_product { self.len() * right.size[1] } else { self.len().max(right.len()) }
    }

    /// Scalars combine freely. Vectors and matrices can be added, scaled and multiplied.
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
            (Operation::Add | Operation::Sub, ..) => {
                right.check_size(self.size)?;
                self.map(|index, x| graph.binary(operation, x, right.items[index]))
            }
            (Operation::Mul, ..) if self.size[1] == right.size[0] => self.product(right, graph),
            (Operation::Mul, ..) => Err(Cause::Product { left: self.size, right: right.size }),
            _ => Err(Cause::MustBe("an operation on scalars")),
        }
    }

    fn product(&self, right: &Self, graph: &mut Expressions) -> Result<Self, Cause> {
        let ([rows, inner], columns) = (self.size, right.size[1]);
        let item = |index: usize| {
            let term =
                |k| graph.binary(Operation::Mul, self.at(index / columns, k), right.at(k, index % columns));
            let terms: Vec<_> = (0..inner).map(term).collect::<Result<_, _>>()?;
            terms[1..].iter().try_fold(terms[0], |sum, &term| graph.binary(Operation::Add, sum, term))
        };
        Ok(Self { items: (0..rows * columns).map(item).collect::<Result<_, _>>()?, size: [rows, columns] })
    }

    /// The sum of a square matrix's diagonal.
    pub(super) fn trace(&self, graph: &mut Expressions) -> Result<Id, Cause> {
        if self.size[0] != self.size[1] {
            return Err(Cause::MustBe("of a square matrix"));
        }
        (1..self.size[0]).try_fold(self.items[0], |sum, k| graph.binary(Operation::Add, sum, self.at(k, k)))
    }
}
