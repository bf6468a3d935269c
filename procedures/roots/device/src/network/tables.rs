//! A system as plain data: nodes, and the lists of indices that join them.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::function::Function;
use super::node::Node;
use super::span::Span;
use crate::interval::Interval;
use crate::scratch::Table;

/// The sizes of a [`Network`], and where its lists are among its indices.
///
/// Its linearisation is a sparse matrix. The *rows* are the equations and then the side conditions. The *columns*
/// are the variables, and then some nonlinear nodes that several others use: such a node's linearisation error is
/// the same number in every row. Each node has an *entry* for each column that it depends on, and entry 0 is one.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Shape {
    /// The first nodes are the variables, and the next is the parameter. There are as many equations.
    pub variables: u32,
    pub columns: u32,
    pub entries: u32,
    pub padding: u32,
    /// For each of the last variables, which the user did not declare, the node that it equals.
    pub definitions: Span,
    /// Where each level of nodes starts, and the last ends. Operands are on lower levels.
    pub levels: Span,
    /// The node of each row.
    pub rows: Span,
    /// The variables, in an order of elimination that causes little fill.
    pub pivot_order: Span,
    /// The column of each entry.
    pub entry_columns: Span,
    /// Where the list of each entry's chain rule starts, and the last ends.
    pub chain_starts: Span,
    /// Where the list of each column's entries starts, and the last ends.
    pub column_starts: Span,
}

/// A compiled system.
#[derive(Clone, Copy, Debug)]
pub struct Network<'a> {
    shape: &'a Shape,
    nodes: Table<'a, Node>,
    indices: Table<'a, u32>,
    constants: Table<'a, Interval>,
}

impl<'a> Network<'a> {
    /// None of the arrays is empty.
    #[inline(always)]
    pub fn new(shape: &'a Shape, nodes: &'a [Node], indices: &'a [u32], constants: &'a [Interval]) -> Self {
        Self {
            shape,
            nodes: Table::new(nodes),
            indices: Table::new(indices),
            constants: Table::new(constants),
        }
    }

    #[inline(always)]
    pub(super) fn shape(&self) -> &'a Shape {
        self.shape
    }

    #[inline(always)]
    pub fn nodes(&self) -> usize {
        self.nodes.items().len()
    }

    #[inline(always)]
    pub fn variables(&self) -> usize {
        self.shape.variables as usize
    }

    /// The variables that the user declared. They come first.
    #[inline(always)]
    pub fn declared(&self) -> usize {
        self.variables() - self.shape.definitions.range().len()
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.shape.rows.range().len()
    }

    #[inline(always)]
    pub fn columns(&self) -> usize {
        self.shape.columns as usize
    }

    #[inline(always)]
    pub(super) fn node(&self, index: usize) -> &'a Node {
        self.nodes.at(index)
    }

    #[inline(always)]
    pub(super) fn list(&self, span: Span) -> impl Iterator<Item = usize> + use<'a> {
        let indices = self.indices;
        (span.start..span.end).map(move |at| *indices.at(at as usize) as usize)
    }

    #[inline(always)]
    pub(super) fn item(&self, list: Span, index: usize) -> usize {
        *self.indices.at(list.start as usize + index) as usize
    }

    /// The first and the last operand of a polynomial or an operation.
    #[inline(always)]
    pub(super) fn operands(&self, node: &Node) -> [usize; 2] {
        [self.item(node.operands, 0), *self.indices.at(node.operands.end as usize - 1) as usize]
    }

    /// What a polynomial or an operation computes.
    #[inline(always)]
    pub(super) fn function(&self, node: &Node) -> Function<'a> {
        let constants = self.constants.items().get(node.constants.range()).unwrap_or_default();
        Function::new(node.instruction, constants)
    }

    /// One of a node's constants.
    #[inline(always)]
    pub(super) fn constant(&self, node: &Node, index: usize) -> Interval {
        *self.constants.at(node.constants.start as usize + index)
    }

    /// The operands of a sum, each with its factor.
    #[inline(always)]
    pub(super) fn terms(&self, node: &'a Node) -> impl Iterator<Item = (usize, Interval)> {
        self.list(node.operands)
            .enumerate()
            .map(|(position, operand)| (operand, self.constant(node, 1 + position)))
    }

    #[inline(always)]
    pub(super) fn row_node(&self, row: usize) -> usize {
        self.item(self.shape.rows, row)
    }

    /// The nodes of each level but the leaves', lowest first.
    #[inline(always)]
    pub(super) fn levels(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = self.shape.levels;
        (1..starts.range().len()).map(move |level| self.item(starts, level - 1)..self.item(starts, level))
    }

    /// The entries of a row, each after its column.
    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> impl Iterator<Item = (usize, usize)> {
        let entries = self.node(self.row_node(row)).entries.range();
        entries.map(|entry| (self.item(self.shape.entry_columns, entry), entry))
    }

    /// The entries of a column, each after its row.
    #[inline(always)]
    pub(super) fn column(&self, column: usize) -> impl Iterator<Item = (usize, usize)> {
        self.pairs(self.shape.column_starts, column)
    }

    /// The terms of an entry's chain rule: the position of an operand, and that operand's entry.
    #[inline(always)]
    pub(super) fn chain(&self, entry: usize) -> impl Iterator<Item = (usize, usize)> {
        self.pairs(self.shape.chain_starts, entry)
    }

    #[inline(always)]
    fn pairs(&self, starts: Span, index: usize) -> impl Iterator<Item = (usize, usize)> {
        let (start, end) = (self.item(starts, index), self.item(starts, index + 1));
        let at = move |offset: usize| *self.indices.at(start + offset) as usize;
        (0..(end - start) / 2).map(move |pair| (at(2 * pair), at(2 * pair + 1)))
    }
}
