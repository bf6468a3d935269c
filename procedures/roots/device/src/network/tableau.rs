//! Gauss–Jordan elimination on the midpoint of a network's linearisation. Nothing here needs to be exact.
//!
//! The *unknowns* are the linearisation's columns, and then the value of each of its rows. Each row of the tableau
//! gives one unknown, which is *basic*, as a linear form in those that are not. At first the rows' values are basic.
//! Once the variables are, the tableau holds the inverse of the Jacobian.
//!
//! The array is dense, but a pivot touches only the rows and columns in which it meets no zero. In the network's
//! order of pivots, a banded or arrow-shaped matrix is thus inverted in about as many steps as its inverse has entries.

use super::layout::{Indices, Layout, Numbers};
use super::space::Space;
use crate::lanes::Team;

/// Added to the place of a basic unknown.
const BASIC: usize = 1 << 30;
/// How many rows a lane updates at once, so that their loads overlap.
const ROWS_AT_ONCE: usize = 4;

/// Where an unknown is in the tableau.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Row(usize),
    Column(usize),
}

/// The first rows and columns of a linearisation, and below them a row for an objective.
pub(super) struct Tableau<'s, 'a, T> {
    space: &'s Space<'a, T>,
    rows: usize,
    columns: usize,
}

impl<'s, 'a, T: Team> Tableau<'s, 'a, T> {
    /// Multiplies each column by its `scale`, and then each row so that its entries' sizes add up to one. A row for
    /// which that is impossible becomes zero.
    #[inline]
    pub(super) fn new(
        space: &'s Space<'a, T>,
        rows: usize,
        columns: usize,
        scale: impl Fn(usize) -> f64,
    ) -> Self {
        let (tableau, team) = (Self { space, rows, columns }, space.team());
        for cell in team.share((rows + 1) * Layout::stride(columns)) {
            space.set_number(Numbers::Tableau, cell, 0.0);
        }
        team.share(columns).for_each(|column| tableau.put(column, Place::Column(column)));
        team.sync();
        for row in team.share(rows) {
            let entries = || {
                let entries = space.network().row(row).filter(|&(column, _)| column < columns);
                entries.map(|(column, entry)| (column, space.entry(entry).midpoint() * scale(column)))
            };
            let factor = 1.0 / entries().map(|(_, entry)| entry.abs()).sum::<f64>();
            let is_usable = factor.is_finite() && factor > 0.0;
            if is_usable {
                entries().for_each(|(column, entry)| tableau.set(row, column, entry * factor));
            }
            space.set_number(Numbers::RowScales, row, if is_usable { factor } else { 0.0 });
            tableau.put(columns + row, Place::Row(row));
        }
        team.sync();
        tableau
    }

    #[inline]
    pub(super) fn space(&self) -> &'s Space<'a, T> {
        self.space
    }

    /// The number of rows, which is also the index of the objective's.
    #[inline]
    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    pub(super) fn columns(&self) -> usize {
        self.columns
    }

    #[inline]
    pub(super) fn get(&self, row: usize, column: usize) -> f64 {
        self.space.number(Numbers::Tableau, row * Layout::stride(self.columns) + column)
    }

    #[inline]
    pub(super) fn set(&self, row: usize, column: usize, value: f64) {
        self.space.set_number(Numbers::Tableau, row * Layout::stride(self.columns) + column, value);
    }

    #[inline]
    pub(super) fn basic(&self, row: usize) -> usize {
        self.space.index(Indices::Basic, row)
    }

    #[inline]
    pub(super) fn nonbasic(&self, column: usize) -> usize {
        self.space.index(Indices::Nonbasic, column)
    }

    #[inline]
    pub(super) fn place(&self, unknown: usize) -> Place {
        let place = self.space.index(Indices::Place, unknown);
        if place >= BASIC { Place::Row(place - BASIC) } else { Place::Column(place) }
    }

    #[inline]
    fn put(&self, unknown: usize, place: Place) {
        let (array, index, flag) = match place {
            Place::Row(row) => (Indices::Basic, row, BASIC),
            Place::Column(column) => (Indices::Nonbasic, column, 0),
        };
        self.space.set_index(array, index, unknown);
        self.space.set_index(Indices::Place, unknown, index + flag);
    }

    /// The weight of the linearisation's `equation` in the combination that a row of the tableau stands for.
    #[inline]
    pub(super) fn weight(&self, row: usize, equation: usize) -> f64 {
        let weight = match self.place(self.columns + equation) {
            Place::Column(column) => self.get(row, column),
            Place::Row(own) if own == row => -1.0,
            Place::Row(_) => 0.0,
        };
        weight * self.space.number(Numbers::RowScales, equation)
    }

    /// Makes each variable basic in place of an equation, if it has a pivot that is larger than `least`.
    #[inline]
    pub(super) fn eliminate(&self, least: f64) {
        let (team, network) = (self.space.team(), self.space.network());
        for column in network.list(network.shape().pivot_order) {
            let best = team.best(network.variables(), |row| {
                let size = self.get(row, column).abs();
                if size > least && self.basic(row) >= self.columns { size } else { 0.0 }
            });
            if let Some(row) = best {
                self.pivot(row, column);
            }
        }
    }

    /// Exchanges the unknowns of a row and a column.
    #[inline]
    pub(super) fn pivot(&self, row: usize, column: usize) {
        let (space, team) = (self.space, self.space.team());
        team.sync();
        let inverse = 1.0 / self.get(row, column);
        let (leaving, entering) = (self.basic(row), self.nonbasic(column));
        team.sync();
        let mut rows = 0;
        for other in team.rounds(self.rows + 1) {
            let factor = other.filter(|&other| other != row).map_or(0.0, |other| self.get(other, column));
            let (before, total) = team.rank(factor != 0.0);
            if let Some(other) = other.filter(|_| factor != 0.0) {
                space.set_index(Indices::PivotRows, rows + before, other);
                space.set_number(Numbers::Factors, rows + before, factor);
                self.set(other, column, 0.0);
            }
            rows += total;
        }
        let mut columns = 0;
        for other in team.rounds(self.columns) {
            let entry = other.map_or(0.0, |other| if other == column { -1.0 } else { self.get(row, other) });
            let (before, total) = team.rank(entry != 0.0);
            if let Some(other) = other.filter(|_| entry != 0.0) {
                space.set_index(Indices::PivotColumns, columns + before, other);
                self.set(row, other, -entry * inverse);
            }
            columns += total;
        }
        if team.lane() == 0 {
            self.put(entering, Place::Row(row));
            self.put(leaving, Place::Column(column));
        }
        team.sync();
        self.add_multiples(row, rows, columns);
        team.sync();
    }

    /// Adds a multiple of the pivot's row to each listed row. A warp takes some rows, and its lanes the listed columns.
    #[inline]
    fn add_multiples(&self, pivot_row: usize, rows: usize, columns: usize) {
        let (space, team) = (self.space, self.space.team());
        let mut first = ROWS_AT_ONCE * (team.lane() / 32);
        while first < rows {
            // Past the end, the last row is repeated: all loads come before the stores, so that does no harm.
            let listed: [_; ROWS_AT_ONCE] = core::array::from_fn(|offset| {
                let at = (first + offset).min(rows - 1);
                (space.index(Indices::PivotRows, at), space.number(Numbers::Factors, at))
            });
            let mut position = team.lane() % 32;
            while position < columns {
                let column = space.index(Indices::PivotColumns, position);
                let entry = self.get(pivot_row, column);
                let sums = listed.map(|(row, factor)| self.get(row, column) + factor * entry);
                listed.iter().zip(sums).for_each(|(&(row, _), sum)| self.set(row, column, sum));
                position += team.size().min(32);
            }
            first += ROWS_AT_ONCE * team.size().div_ceil(32);
        }
    }
}
