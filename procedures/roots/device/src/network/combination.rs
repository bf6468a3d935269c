//! Weighted sums of a linear system's rows, in interval arithmetic.
//!
//! At a root, each row `Σ entry × unknown + constant` holds zero, and so does any weighted sum of rows. The weights
//! from a [`Tableau`] make all but one variable nearly cancel, so the sum bounds that one. If they are inexact, the bound
//! is only wider. This is Hansen and Sengupta's preconditioning, and Neumaier and Shcherbina's safe bound for a
//! linear program.

use swingletree_device::rounding::DirectedRounding;

use super::layout::{Indices, Intervals, Numbers};
use super::tableau::Tableau;
use crate::interval::Interval;
use crate::lanes::Team;
use crate::lockstep::product;

/// `factor × unknown + rest` holds zero, for the unknown of this `variable`.
pub(super) struct Combination {
    pub variable: usize,
    pub factor: Interval,
    pub rest: Interval,
    /// The part of `rest` that comes from the rows' constants.
    pub constant: Interval,
    /// The sizes of the other unknowns' factors, added up.
    pub coupling: f64,
}

/// Combinations that wait until there is one for each lane.
pub(super) struct Batch<'t, 's, 'a, T> {
    tableau: &'t Tableau<'s, 'a, T>,
    len: usize,
}

impl<'t, 's, 'a, T: Team> Batch<'t, 's, 'a, T> {
    #[inline]
    pub(super) fn new(tableau: &'t Tableau<'s, 'a, T>) -> Self {
        Self { tableau, len: 0 }
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.len == self.tableau.space().batch()
    }

    /// Takes the weights that a row of the tableau has now, to bound `variable` with.
    #[inline]
    pub(super) fn push(&mut self, row: usize, variable: usize) {
        let space = self.tableau.space();
        for equation in space.team().share(self.tableau.rows()) {
            let weight = self.tableau.weight(row, equation);
            let weight = if weight.is_finite() { weight } else { 0.0 };
            space.set_number(Numbers::Weights, equation * space.batch() + self.len, weight);
        }
        if space.team().lane() == 0 {
            space.set_index(Indices::Targets, self.len, variable);
        }
        self.len += 1;
    }

    /// Empties the batch, and gives this lane's combination if there is one for it.
    #[inline]
    pub(super) fn take(&mut self) -> Option<Combination> {
        let team = self.tableau.space().team();
        team.sync();
        let combination = if team.lane() < self.len { Some(self.combine(team.lane())) } else { None };
        team.sync();
        self.len = 0;
        combination
    }

    #[inline]
    fn combine(&self, slot: usize) -> Combination {
        let (space, rows) = (self.tableau.space(), self.tableau.rows());
        let weight = |row: usize| space.number(Numbers::Weights, row * space.batch() + slot);
        let variable = space.index(Indices::Targets, slot);
        let constant = (0..rows).fold(Interval::ZERO, |sum, row| {
            sum + scaled(weight(row), space.interval(Intervals::Constants, row))
        });
        let mut combination =
            Combination { variable, factor: Interval::ZERO, rest: constant, constant, coupling: 0.0 };
        for column in 0..self.tableau.columns() {
            let entries = space.network().column(column).filter(|&(row, _)| row < rows);
            let factor = entries.fold(Interval::ZERO, |sum, (row, entry)| {
                sum + scaled(weight(row), space.interval(Intervals::Entries, entry))
            });
            if column == variable {
                combination.factor = factor;
            } else {
                combination.rest =
                    combination.rest + product(factor, space.interval(Intervals::Unknowns, column));
                combination.coupling += factor.magnitude();
            }
        }
        combination
    }
}

/// `weight × x`, for a finite weight.
#[inline]
fn scaled(weight: f64, x: Interval) -> Interval {
    let (low, high) = if weight > 0.0 { (x.low(), x.high()) } else { (x.high(), x.low()) };
    if weight == 0.0 { Interval::ZERO } else { Interval::new(weight.mul_down(low), weight.mul_up(high)) }
}
