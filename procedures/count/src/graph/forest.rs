//! What a launch reads, and what it gives back.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Input, Totals};

use super::arithmetic::Weight;
use super::bag::{Assignment, Bag, Placement};
use super::ext_float::ExtFloat;
use super::modulus::Modulus;

/// The trees of one launch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Forest {
    pub passes: Input<Pass>,
    pub bags: Input<Bag>,
    /// One for each bag.
    pub placements: Input<Placement>,
    /// See [`Bag::first_digit`].
    pub digits: Input<Assignment>,
    /// See [`Bag::first_term`].
    pub terms: Input<Assignment>,
    /// One for each term of each pass, or none. See [`Pass::first_weight`].
    pub weights: Input<Weight>,
    /// Working memory for the tables, whether their entries are floats or residues.
    pub memory: Buffer<ExtFloat>,
}

/// One evaluation of one tree: in floats, or modulo one number.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pass {
    /// Floats ignore it.
    pub modulus: Modulus,
    /// Where its tables start in the memory, in bytes.
    pub start: u64,
    /// The bag whose single entry is the result.
    pub root: u32,
    /// The pass that takes over this one's memory, or [`NO_PASS`].
    pub next: u32,
    /// Where its tree's terms start.
    pub first_term: u32,
    /// Where their weights start. Each modulus has its own.
    pub first_weight: u32,
}

pub const NO_PASS: u32 = u32::MAX;

/// The result of a pass.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RootValue {
    pub pass: u64,
    /// The root's entry: a float takes both words, and a residue the first.
    pub words: [u64; 2],
}

/// What has been filled.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Filled {
    /// In the units of [`row_work`](super::row_work).
    pub work: u64,
    /// The rows that were computed, as opposed to known to be zero.
    pub rows: u64,
}

impl Totals for Filled {
    const EMPTY: Self = Self { work: 0, rows: 0 };

    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        Self { work: self.work + other.work, rows: self.rows + other.rows }
    }
}

/// A bag in one pass.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Table {
    pub pass: u32,
    pub bag: u32,
}
