//! The dual simplex method, for unknowns that all have bounds. Nothing here needs to be exact.
//!
//! With each nonbasic unknown at the end that lowers the objective, any basis is dual feasible. So there is no
//! first phase, each objective starts from the last one's basis, and a search that is cut short still gives a bound.

use super::layout::{Intervals, Numbers};
use super::tableau::{Place, Tableau};
use crate::interval::Interval;
use crate::lanes::Team;

/// The tableau is scaled so that every unknown is about 1 in size. Violations and pivots under this count as zero.
const NEGLIGIBLE: f64 = 1e-9;

/// How a minimisation ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Minimum {
    /// The values of the unknowns are a point at which it is reached.
    Reached,
    /// The pivots ran out.
    Bounded,
    /// The basic unknown of this row cannot be within its bounds.
    Infeasible(usize),
}

/// Minimises `sign` times an unknown, in at most so many `pivots`, which it counts down. The bound is then that of
/// the objective's row.
#[inline]
pub(super) fn minimise(
    tableau: &Tableau<impl Team>,
    unknown: usize,
    sign: f64,
    pivots: &mut usize,
) -> Minimum {
    let (space, objective) = (tableau.space(), tableau.rows());
    let (team, place) = (space.team(), tableau.place(unknown));
    team.sync();
    for column in team.share(tableau.columns()) {
        let cost = match place {
            Place::Row(row) => sign * tableau.get(row, column),
            Place::Column(own) if own == column => sign,
            Place::Column(_) => 0.0,
        };
        tableau.set(objective, column, cost);
        let nonbasic = tableau.nonbasic(column);
        let (bounds, value) = state(tableau, nonbasic);
        let value = if cost == 0.0 { value } else { end(bounds, cost < 0.0) };
        space.set_number(Numbers::Values, nonbasic, value);
    }
    loop {
        team.sync();
        let worst = team.best(tableau.rows(), |row| update_basic(tableau, row));
        team.sync();
        let Some(row) = worst else { return Minimum::Reached };
        if *pivots == 0 {
            return Minimum::Bounded;
        }
        *pivots -= 1;
        let Some(column) = choose_entering(tableau, row) else { return Minimum::Infeasible(row) };
        tableau.pivot(row, column);
    }
}

/// An unknown's bounds and its value.
#[inline]
fn state(tableau: &Tableau<impl Team>, unknown: usize) -> (Interval, f64) {
    (tableau.space().interval(Intervals::Bounds, unknown), tableau.space().number(Numbers::Values, unknown))
}

#[inline]
fn end(bounds: Interval, is_upper: bool) -> f64 {
    if is_upper { bounds.high() } else { bounds.low() }
}

/// Works out the value of a row's basic unknown, and gives its distance from its bounds.
#[inline]
fn update_basic(tableau: &Tableau<impl Team>, row: usize) -> f64 {
    let (space, basic) = (tableau.space(), tableau.basic(row));
    let term = |column| tableau.get(row, column) * space.number(Numbers::Values, tableau.nonbasic(column));
    let value: f64 = (0..tableau.columns()).map(term).sum();
    space.set_number(Numbers::Values, basic, value);
    let bounds = space.interval(Intervals::Bounds, basic);
    (bounds.low() - value).max(value - bounds.high()) - NEGLIGIBLE
}

/// The ratio test with long steps: brings a row's basic unknown to its bound by moving the others, cheapest first.
/// Those that reach their other end stay nonbasic. Gives the column of the one that does not.
#[inline]
fn choose_entering(tableau: &Tableau<impl Team>, row: usize) -> Option<usize> {
    let (space, leaving) = (tableau.space(), tableau.basic(row));
    let (team, (bounds, value)) = (space.team(), state(tableau, leaving));
    let target = end(bounds, value > bounds.high());
    let mut missing = (target - value).abs();
    // The end to which a column's unknown would move, and how much that would help.
    let step = |column: usize| {
        let (entry, (bounds, from)) = (tableau.get(row, column), state(tableau, tableau.nonbasic(column)));
        let to = end(bounds, (entry > 0.0) == (target > value));
        (to, if entry.abs() > NEGLIGIBLE { (entry * (to - from)).abs() } else { 0.0 })
    };
    loop {
        let column = team.best(tableau.columns(), |column| {
            let cost = tableau.get(tableau.rows(), column).abs() + NEGLIGIBLE * NEGLIGIBLE;
            if step(column).1 > 0.0 {
                f64::from(tableau.get(row, column).abs() as f32 / cost as f32)
            } else {
                0.0
            }
        })?;
        let (to, help) = step(column);
        let enters = help >= missing - NEGLIGIBLE;
        team.sync();
        if team.lane() == 0 {
            let (unknown, value) = if enters { (leaving, target) } else { (tableau.nonbasic(column), to) };
            space.set_number(Numbers::Values, unknown, value);
        }
        if enters {
            return Some(column);
        }
        missing -= help;
        team.sync();
    }
}
