//! The shared memory of a Newton step, and the linear algebra on it.

use swingletree_device::rounding::DirectedRounding;

use crate::interval::Interval;
use crate::lanes::{Lanes, Shared};
use crate::newton::Slot;

/// Bounds the relative rounding error of a dot product of up to 32 terms, with a factor of two to spare.
const DOT_ERROR: f64 = 32.0 * f64::EPSILON;

/// The vectors that a workspace holds.
#[derive(Clone, Copy)]
pub(crate) enum Vector {
    /// How far rounding errors could move each coordinate of a root; zero if the Newton step is longer than that.
    RoundingError,
    /// How much each equation varies over the region.
    Variation,
    /// The score of splitting each variable.
    Score,
}

/// Lanes and the memory in which they work on one box.
///
/// After the boxes and vectors comes a row for each equation: the midpoints of its gradient and of its
/// residual, their radii, and a row of the preconditioner.
#[derive(Debug)]
pub struct Workspace<'a, L, S: ?Sized> {
    lanes: &'a L,
    memory: &'a S,
    n: usize,
}

/// An odd length keeps lanes, which take a row each, in different banks of shared memory.
const fn row_length(n: usize) -> usize {
    (3 * n + 2) | 1
}

/// The cells of [`Shared`] memory that a [`Workspace`] needs.
pub const fn workspace_cells(variables: usize) -> usize {
    variables * (9 + row_length(variables))
}

impl<'a, L: Lanes, S: Shared + ?Sized> Workspace<'a, L, S> {
    /// A workspace in at least [`workspace_cells`] cells. Any number of lanes will do, and up to one
    /// for each variable has work.
    #[inline(always)]
    pub fn new(lanes: &'a L, memory: &'a S, variables: usize) -> Self {
        assert!(variables <= crate::equations::MAX_VARIABLES);
        Self { lanes, memory, n: variables }
    }

    #[inline(always)]
    pub(crate) fn lanes(&self) -> &'a L {
        self.lanes
    }

    #[inline(always)]
    pub(crate) fn variables(&self) -> usize {
        self.n
    }

    /// A side of the box, as [`refine`](crate::refine) left it.
    #[inline(always)]
    pub fn side(&self, variable: usize) -> Interval {
        self.get(Slot::Region, variable)
    }

    #[inline(always)]
    pub(crate) fn get(&self, slot: Slot, variable: usize) -> Interval {
        let at = 2 * slot as usize * self.n + variable;
        Interval::new(self.memory.get(at), self.memory.get(at + self.n))
    }

    #[inline(always)]
    pub(crate) fn set(&self, slot: Slot, variable: usize, side: Interval) {
        let at = 2 * slot as usize * self.n + variable;
        self.memory.set(at, side.low());
        self.memory.set(at + self.n, side.high());
    }

    #[inline(always)]
    pub(crate) fn number(&self, vector: Vector, index: usize) -> f64 {
        self.memory.get((6 + vector as usize) * self.n + index)
    }

    #[inline(always)]
    pub(crate) fn set_number(&self, vector: Vector, index: usize, value: f64) {
        self.memory.set((6 + vector as usize) * self.n + index, value);
    }

    #[inline(always)]
    fn row(&self, row: usize) -> usize {
        9 * self.n + row * row_length(self.n)
    }

    #[inline(always)]
    fn inverse_row(&self, row: usize) -> usize {
        self.row(row) + 2 * (self.n + 1)
    }

    /// The midpoint and radius of a derivative, or in column `n` of the residual.
    #[inline(always)]
    pub(crate) fn entry(&self, row: usize, column: usize) -> (f64, f64) {
        let at = self.row(row) + column;
        (self.memory.get(at), self.memory.get(at + self.n + 1))
    }

    /// Stores a bounded entry. Its radius grows by the error that its midpoint can cause in a product.
    #[inline(always)]
    pub(crate) fn set_entry(&self, row: usize, column: usize, entry: Interval) {
        let middle = entry.midpoint();
        let radius = (entry - Interval::point(middle)).magnitude().add_up(middle.abs().mul_up(DOT_ERROR));
        let at = self.row(row) + column;
        self.memory.set(at, middle);
        self.memory.set(at + self.n + 1, radius);
        if column < self.n {
            self.memory.set(self.inverse_row(row) + column, middle);
        }
    }

    /// Encloses an entry of the preconditioner times the linearisation.
    ///
    /// Two plain dot products and a bound on their errors cost far less than rounding each term.
    #[inline(always)]
    pub(crate) fn preconditioned(&self, row: usize, column: usize) -> Interval {
        let (mut middle, mut radius) = (0.0, 0.0);
        for k in 0..self.n {
            let (weight, entry) = (self.memory.get(self.inverse_row(row) + k), self.entry(k, column));
            middle += weight * entry.0;
            radius += weight.abs() * entry.1;
        }
        // The last term covers products that underflow.
        let radius = radius * (1.0 + 2.0 * DOT_ERROR) + f64::MIN_POSITIVE;
        if (middle + radius).is_finite() {
            Interval::point(middle) + Interval::new(-radius, radius)
        } else {
            Interval::entire()
        }
    }

    /// Inverts the midpoint matrix in place by Gauss–Jordan elimination. Pivoting reorders the
    /// equations themselves. Any matrix is a sound preconditioner, so a singular one needs no care.
    #[inline(always)]
    pub(crate) fn invert(&self) {
        let (n, memory) = (self.n, self.memory);
        for k in 0..n {
            let (mut best, mut pivot) = (k, 0.0_f64);
            for row in k..n {
                let entry = memory.get(self.inverse_row(row) + k);
                if entry.abs() > pivot.abs() {
                    (best, pivot) = (row, entry);
                }
            }
            let scale = if pivot == 0.0 { 1.0 } else { 1.0 / pivot };
            self.lanes.sync();
            if best != k {
                for offset in self.lanes.share(3 * n + 2) {
                    let (upper, lower) = (self.row(k) + offset, self.row(best) + offset);
                    let moved = memory.get(upper);
                    memory.set(upper, memory.get(lower));
                    memory.set(lower, moved);
                }
                self.lanes.sync();
            }
            let pivot_row = self.inverse_row(k);
            for column in self.lanes.share(n) {
                memory.set(
                    pivot_row + column,
                    if column == k { scale } else { memory.get(pivot_row + column) * scale },
                );
            }
            self.lanes.sync();
            for row in self.lanes.share(n).filter(|&row| row != k) {
                let row = self.inverse_row(row);
                let factor = memory.get(row + k);
                memory.set(row + k, 0.0);
                for column in 0..n {
                    memory.set(
                        row + column,
                        memory.get(row + column) - factor * memory.get(pivot_row + column),
                    );
                }
            }
            self.lanes.sync();
        }
    }
}
