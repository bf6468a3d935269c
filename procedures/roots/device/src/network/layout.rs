//! Where the arrays of a box's working memory lie.
//!
//! There are two areas, since only the first may fit in shared memory. The *node area* has all that propagation
//! uses, and the *matrix area* has the linear algebra.

use bytemuck::{Pod, Zeroable};

use super::tables::Network;
use crate::interval::Interval;

/// An interval for each node, in the node area.
#[derive(Clone, Copy)]
pub(super) struct Bank(u32);

impl Bank {
    /// The box: what is known of each node at any root in it.
    pub(super) const RANGE: Self = Self(0);
    /// While shaving: the box before it, and the hull of the slices that are left.
    pub(super) const SAVED: Self = Self(1);
    pub(super) const HULL: Self = Self(2);
    /// In a Newton step: the values over the trial box, and at its centre.
    pub(super) const TRIAL: Self = Self(1);
    pub(super) const CENTRE: Self = Self(2);
    /// In a relaxation: what a node adds to the linear form of its entries.
    pub(super) const REMAINDER: Self = Self(1);

    const COUNT: usize = 3;
}

/// Arrays of intervals in the matrix area.
#[derive(Clone, Copy)]
pub(super) enum Intervals {
    Entries,
    /// The range of each column's unknown, in a linear system.
    Unknowns,
    /// The constant of each row, in a linear system.
    Constants,
    /// The Newton image of each variable.
    Image,
    /// For the simplex method, the bounds of each column and then of each row.
    Bounds,
}

/// Arrays of numbers in the matrix area.
#[derive(Clone, Copy)]
pub(super) enum Numbers {
    Tableau,
    /// What each row was multiplied by as it entered the tableau.
    RowScales,
    /// The pivot column's entries that are not zero.
    Factors,
    /// For the simplex method, the value of each column and then of each row.
    Values,
    /// A weight for each row, for each combination of a batch.
    Weights,
    /// How much each equation varies over the box.
    Variation,
    /// Each variable's relative smear sum.
    Share,
    /// How far rounding errors could move each coordinate of a root; zero if the Newton step is longer than that.
    RoundingError,
    /// Each variable's radius when that was worked out.
    Radius,
}

/// Arrays of indices in the matrix area.
#[derive(Clone, Copy)]
pub(super) enum Indices {
    /// The unknown that each of the tableau's rows gives.
    Basic,
    /// The unknown of each of the tableau's columns.
    Nonbasic,
    /// Each unknown's row or column in the tableau.
    Place,
    /// The rows and the columns that a pivot changes.
    PivotRows,
    PivotColumns,
    /// The variable that each combination of a batch is to bound.
    Targets,
    /// Which ends of the variables have been dealt with.
    Done,
}

/// The offset of each array, in units of its items.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Layout {
    nodes: u32,
    intervals: [u32; 5],
    numbers: [u32; 9],
    indices: [u32; 7],
    batch: u32,
    matrix_cells: u32,
}

impl Layout {
    /// For a task of at most so many lanes.
    pub fn new(network: &Network, lanes: usize) -> Self {
        let (n, rows, columns) = (network.variables(), network.rows(), network.columns());
        let (batch, unknowns, tableau) =
            (lanes.min(2 * n), rows + columns, (rows + 1) * Self::stride(columns));
        let mut bytes = 0;
        let mut place = |size: usize, len: usize| {
            bytes += size * len;
            (bytes / size - len) as u32
        };
        Self {
            nodes: network.nodes() as u32,
            intervals: [network.shape().entries as usize, columns, rows, n, unknowns]
                .map(|len| place(16, len)),
            numbers: [tableau, rows, rows + 1, unknowns, rows * batch, n, n, n, n].map(|len| place(8, len)),
            indices: [rows, columns, unknowns, rows + 1, columns, batch, 2 * n].map(|len| place(4, len)),
            batch: batch as u32,
            matrix_cells: bytes.div_ceil(size_of::<Interval>()) as u32,
        }
    }

    /// The size of the node area, in intervals.
    #[inline(always)]
    pub fn node_cells(&self) -> usize {
        (self.queue() + self.nodes as usize).div_ceil(4)
    }

    /// The size of the matrix area, in intervals.
    #[inline(always)]
    pub fn matrix_cells(&self) -> usize {
        self.matrix_cells as usize
    }

    /// An odd distance keeps lanes that take a row of the tableau each in different banks of shared memory.
    #[inline(always)]
    pub(super) fn stride(columns: usize) -> usize {
        columns | 1
    }

    /// The most combinations in a batch.
    #[inline(always)]
    pub(super) fn batch(&self) -> usize {
        self.batch as usize
    }

    #[inline(always)]
    pub(super) fn bank(&self, bank: Bank) -> usize {
        (bank.0 * self.nodes) as usize
    }

    /// After the banks come words with a bit for each node that is to be revised.
    #[inline(always)]
    pub(super) fn marks(&self) -> usize {
        4 * Bank::COUNT * self.nodes as usize
    }

    /// Then comes a list of the nodes that are being revised.
    #[inline(always)]
    pub(super) fn queue(&self) -> usize {
        self.marks() + self.nodes.div_ceil(32) as usize
    }

    #[inline(always)]
    pub(super) fn intervals(&self, array: Intervals) -> usize {
        self.intervals[array as usize] as usize
    }

    #[inline(always)]
    pub(super) fn numbers(&self, array: Numbers) -> usize {
        self.numbers[array as usize] as usize
    }

    #[inline(always)]
    pub(super) fn indices(&self, array: Indices) -> usize {
        self.indices[array as usize] as usize
    }
}
