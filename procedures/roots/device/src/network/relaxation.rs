//! Contraction by a linear relaxation.
//!
//! Each nonlinear node is enclosed between two parallel planes. That makes every row a linear form in the variables
//! and the shared nodes' remainders, and the roots lie in a polytope. Each variable is trimmed to its extent.

use super::combination::Batch;
use super::envelope::{Envelope, Slopes};
use super::layout::{Bank, Indices, Intervals, Numbers};
use super::node::{Node, NodeKind};
use super::propagation::narrow;
use super::simplex::{Minimum, minimise};
use super::space::Space;
use super::tableau::{Place, Tableau};
use crate::interval::Interval;
use crate::lanes::Team;

/// A variable does not enter the first basis with a smaller pivot, which would spoil the later ones.
const LEAST_PIVOT: f64 = 1e-6;
/// A relaxation takes no more pivots than would update so many cells of a dense tableau. The first basis bounds
/// every variable already, and is all that a very large system can afford.
const MOST_UPDATES: usize = 1 << 22;
/// An end is not worth an objective if the polytope is known to come this close to it, in radii.
const NEARLY_REACHED: f64 = 0.1;

/// Trims the box to the polytope, and marks the nodes that this affects. Returns false if the box has no root.
#[inline]
pub fn relax(space: &Space<impl Team>, slopes: Slopes) -> bool {
    let (team, network) = (space.team(), space.network());
    linearise(space, slopes);
    let tableau = scaled_tableau(space);
    tableau.eliminate(LEAST_PIVOT);
    team.share(2 * network.variables()).for_each(|end| space.set_index(Indices::Done, end, 0));
    team.sync();

    // Each variable's row of the first basis gives a combination, and then each end of each variable.
    let (variables, mut batch) = (network.variables(), Batch::new(&tableau));
    let mut pivots = (16 * variables).min(MOST_UPDATES / (tableau.rows() * tableau.columns()));
    for item in 0..3 * variables {
        let mut is_urgent = item + 1 == 3 * variables;
        if let Some(end) = item.checked_sub(variables) {
            if pivots > 0 && space.index(Indices::Done, end) == 0 {
                let minimum = minimise(&tableau, end / 2, if end % 2 == 0 { 1.0 } else { -1.0 }, &mut pivots);
                let mut row = tableau.rows();
                match minimum {
                    Minimum::Reached => note_reached_ends(space),
                    Minimum::Bounded => {}
                    Minimum::Infeasible(proof) => (row, is_urgent, pivots) = (proof, true, 0),
                }
                batch.push(row, end / 2);
            }
        } else if let Place::Row(row) = tableau.place(item) {
            batch.push(row, item);
        }
        if (is_urgent || batch.is_full()) && !apply(space, &mut batch) {
            return false;
        }
    }
    true
}

/// Fills the entries, the unknowns and the constants of the linear system.
#[inline]
fn linearise(space: &Space<impl Team>, choice: Slopes) {
    let (team, network) = (space.team(), space.network());
    for leaf in team.share(network.variables() + 1) {
        set_remainder(space, leaf, space.range(leaf));
    }
    for level in network.levels() {
        team.sync();
        for index in team.share(level.len()).map(|offset| level.start + offset) {
            let node = network.node(index);
            let Envelope { slopes, remainder } = if node.kind == NodeKind::SUM {
                Envelope { slopes: [Interval::ZERO; 2], remainder: space.sum(Bank::REMAINDER, node) }
            } else {
                let [x, y] = space.network().operands(node);
                let varies =
                    [network.node(x).varies(), node.operands.range().len() == 2 && network.node(y).varies()];
                let ranges = [space.range(x), space.range(y), space.range(index)];
                let Envelope { slopes, remainder } =
                    Envelope::of(network.function(node), ranges, varies, choice);
                let inherited =
                    slopes[0] * space.get(Bank::REMAINDER, x) + slopes[1] * space.get(Bank::REMAINDER, y);
                Envelope { slopes, remainder: remainder + inherited }
            };
            space.chain(node, slopes);
            set_remainder(space, index, remainder);
        }
    }
    team.sync();
    for row in team.share(network.rows()) {
        let node = network.row_node(row);
        space.set_interval(Intervals::Constants, row, space.get(Bank::REMAINDER, node) - space.range(node));
    }
}

/// The remainder of a node that has a column is that column's unknown.
#[inline]
fn set_remainder(space: &Space<impl Team>, node: usize, remainder: Interval) {
    let column = space.network().node(node).column;
    if column != Node::NO_COLUMN {
        space.set_interval(Intervals::Unknowns, column as usize, remainder);
    }
    space.set(Bank::REMAINDER, node, if column == Node::NO_COLUMN { remainder } else { Interval::ZERO });
}

/// The tableau and the bounds of the linear system, with each column's unknown moved and scaled to run from −1 to 1.
#[inline]
fn scaled_tableau<'s, 'a, T: Team>(space: &'s Space<'a, T>) -> Tableau<'s, 'a, T> {
    let (team, network) = (space.team(), space.network());
    let (columns, unknown) = (network.columns(), |column| space.interval(Intervals::Unknowns, column));
    let tableau = Tableau::new(space, network.rows(), columns, |column| unknown(column).radius());
    for index in team.share(columns + network.rows()) {
        let mut bounds = Interval::new(-1.0, 1.0);
        if let Some(row) =
            index.checked_sub(columns).filter(|&row| space.number(Numbers::RowScales, row) > 0.0)
        {
            let at_centre =
                network.row(row).fold(space.interval(Intervals::Constants, row), |sum, (column, entry)| {
                    sum + space.entry(entry) * Interval::point(unknown(column).midpoint())
                });
            // A row's value is between −1 and 1 too, so ends beyond those may be cut short.
            let scaled = -at_centre * Interval::point(space.number(Numbers::RowScales, row));
            bounds = Interval::new(scaled.low().clamp(-2.0, 2.0), scaled.high().clamp(-2.0, 2.0));
        }
        space.set_interval(Intervals::Bounds, index, bounds);
        space.set_number(Numbers::Values, index, bounds.low());
    }
    team.sync();
    tableau
}

/// The values of the unknowns are a point of the polytope, so no end that they are near can move much.
#[inline]
fn note_reached_ends(space: &Space<impl Team>) {
    for variable in space.team().share(space.variables()) {
        let value = space.number(Numbers::Values, variable);
        if value.abs() > 1.0 - NEARLY_REACHED {
            space.set_index(Indices::Done, 2 * variable + usize::from(value > 0.0), 1);
        }
    }
    space.team().sync();
}

/// Trims the box by a batch of combinations. Returns false if nothing is left.
#[inline]
fn apply<T: Team>(space: &Space<T>, batch: &mut Batch<T>) -> bool {
    let is_empty = batch.take().is_some_and(|combination| {
        let (variable, side) = (combination.variable, space.range(combination.variable));
        let trimmed = side.intersect_pieces((-combination.rest).div_extended(combination.factor));
        !trimmed.is_some_and(|trimmed| narrow(space, variable, side, trimmed, variable))
    });
    space.team().sync();
    !space.team().any(is_empty)
}
