//! The model as local search sees it: every variable has one value, and each constraint is some linear *rows*, which
//! may be violated.
//!
//! A term of a row is a multiple of a variable, or of a test of whether the variable lies in a range. That states
//! a reified constraint too: while its condition fails, a test adds [`Row::OFF`] to the sum.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Input};

use super::program::Span;

/// What a row says of its sum and 0.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Relation(u16);

impl Relation {
    pub const AT_MOST: Self = Self(0);
    pub const EQUAL: Self = Self(1);
    pub const DIFFERENT: Self = Self(2);
}

/// Each search has a copy of the rows. In the host's, the sum is the constant term.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Row {
    pub sum: i64,
    /// What the search has added to its weight.
    pub penalty: f32,
    pub relation: Relation,
    /// The binary logarithm of a typical step of the sum.
    pub scale: u16,
}

impl Row {
    /// The rest of a sum stays within a quarter of this.
    pub const OFF: i64 = 1 << 56;

    /// By how much it would be violated if its sum were larger by `change`. A typical step counts 1.
    #[inline(always)]
    pub fn violation(self, change: i64) -> f32 {
        let sum = self.sum.wrapping_add(change);
        let distance = match self.relation {
            _ if sum > Self::OFF / 2 => 0,
            Relation::AT_MOST => sum,
            Relation::EQUAL => sum.wrapping_abs(),
            _ => i64::from(sum == 0) << self.scale,
        };
        // The constant part makes it better to satisfy one row than to come near on two.
        if distance <= 0 { 0.0 } else { 0.5 + 0.5 * distance as f32 / (1u64 << self.scale) as f32 }
    }
}

/// `coefficient * [least <= variable <= most]`, or `coefficient * variable` if that range is empty.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct RowTerm {
    pub coefficient: i64,
    pub least: i32,
    pub most: i32,
    pub variable: u32,
    pub row: u32,
}

impl RowTerm {
    #[inline(always)]
    pub fn is_test(self) -> bool {
        self.least <= self.most
    }

    #[inline(always)]
    pub fn at(self, value: i32) -> i64 {
        let factor = if self.is_test() { (self.least <= value && value <= self.most).into() } else { value };
        self.coefficient.wrapping_mul(factor.into())
    }
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Variable {
    pub min: i32,
    pub max: i32,
    /// In [`Rows::values`], if it has holes.
    pub values: Span,
    /// In [`Rows::terms`].
    pub terms: Span,
    pub padding: [u32; 2],
}

/// A Boolean that only says whether another variable lies in a range. The rows test that variable in its place.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Indicator {
    pub variable: u32,
    pub source: u32,
    pub least: i32,
    pub most: i32,
    /// Its values.
    pub inside: i32,
    pub outside: i32,
}

/// Local search's part of a job's environment. All zeros turn it off.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rows {
    pub rows: Input<Row>,
    /// The program's, and then some that only the rows have.
    pub variables: Input<Variable>,
    pub values: Input<i32>,
    /// Sorted by variable, and then by row.
    pub terms: Input<RowTerm>,
    /// Where each row starts in `members`, and where the last one ends.
    pub starts: Input<u32>,
    /// The places in `terms` of each row's.
    pub members: Input<u32>,
    pub indicators: Input<Indicator>,
    /// The state of each search, which is mostly its copy of the rows. Zeros are a search that has not begun.
    pub states: Buffer<Row>,
}
