//! One subexpression of a network, as plain data.

use bytemuck::{Pod, Zeroable};

use super::span::Span;
use crate::instruction::Instruction;

/// What a node computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct NodeKind(u32);

impl NodeKind {
    /// A variable or the parameter.
    pub const LEAF: Self = Self(0);
    /// Its first constant, plus each operand times one of the others.
    pub const SUM: Self = Self(1);
    /// A [`Polynomial`](super::Polynomial) in its operand, whose degree is the instruction's exponent.
    pub const POLYNOMIAL: Self = Self(2);
    /// Its instruction's operation, on one operand or two.
    pub const OPERATION: Self = Self(3);
    /// The same, if only side conditions depend on it. A Newton step does not need it to be smooth.
    pub const CONDITION: Self = Self(4);
}

/// A subexpression. Its spans are of the network's indices, constants and entries.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Node {
    pub instruction: Instruction,
    pub kind: NodeKind,
    /// Its column, or [`Node::NO_COLUMN`].
    pub column: u32,
    pub operands: Span,
    pub constants: Span,
    /// The nodes that have it as an operand.
    pub users: Span,
    pub entries: Span,
}

impl Node {
    pub const NO_COLUMN: u32 = u32::MAX;

    /// Whether it depends on any variable.
    #[inline(always)]
    pub(super) fn varies(&self) -> bool {
        self.column != Self::NO_COLUMN || self.entries.start != self.entries.end
    }
}
