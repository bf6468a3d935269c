//! The Hansen–Sengupta step on a network's sparse Jacobian. [`crate::newton`] has the method, and makes proofs of it.

use super::branching::{choose_cut, weigh_variables};
use super::combination::{Batch, Combination};
use super::layout::{Bank, Intervals, Numbers};
use super::node::NodeKind;
use super::space::Space;
use super::tableau::{Place, Tableau};
use crate::decoration::{Decorated, Decoration};
use crate::equations::Form;
use crate::geometry::Tolerance;
use crate::interval::Interval;
use crate::lanes::{Lanes, Team};
use crate::newton::{Image, NewtonStep, Outcome, Slot, Verdict, iterate};
use crate::operation::Operand;

/// As [`refine`](crate::refine), for the box of a space. It leaves the side conditions out of account.
#[inline]
pub fn prove(space: &Space<impl Team>, tolerance: Tolerance) -> Verdict {
    for variable in space.team().share(space.variables() + 1) {
        space.set(Bank::TRIAL, variable, space.range(variable));
    }
    let verdict = iterate(&mut Sparse { space, is_proved: false }, tolerance);
    space.team().sync();
    verdict
}

struct Sparse<'s, 'a, T> {
    space: &'s Space<'a, T>,
    is_proved: bool,
}

impl<T: Team> NewtonStep for Sparse<'_, '_, T> {
    #[inline]
    fn lanes(&self) -> &impl Lanes {
        self.space.team()
    }

    #[inline]
    fn variables(&self) -> usize {
        self.space.variables()
    }

    #[inline]
    fn get(&self, slot: Slot, variable: usize) -> Interval {
        match slot {
            Slot::Region => self.space.range(variable),
            Slot::Trial => self.space.get(Bank::TRIAL, variable),
            Slot::Image => self.space.interval(Intervals::Image, variable),
        }
    }

    #[inline]
    fn set(&self, slot: Slot, variable: usize, side: Interval) {
        match slot {
            Slot::Region => self.space.set(Bank::RANGE, variable, side),
            Slot::Trial => self.space.set(Bank::TRIAL, variable, side),
            Slot::Image => self.space.set_interval(Intervals::Image, variable, side),
        }
    }

    /// Derivatives are slopes too, so they serve for either form.
    #[inline]
    fn step(&mut self, form: Form) -> Outcome {
        let (space, seeks_proof) = (self.space, form == Form::Derivatives && !self.is_proved);
        let obstacle = loop {
            let obstacle = linearise(space);
            if obstacle.is_some() || !seeks_proof || !cover_definitions(space) {
                break obstacle;
            }
        };
        weigh_variables(space);
        let outcome = obstacle.unwrap_or_else(|| solve(space));
        self.is_proved |= seeks_proof && matches!(outcome, Outcome::Image { is_inside: true, .. });
        outcome
    }

    #[inline]
    fn choose_split(&self, _has_jacobian: bool, tolerance: Tolerance) -> Option<usize> {
        choose_cut(self.space, tolerance)
    }
}

/// Fills the entries with the Jacobian over the trial box, and the constants with the residuals at its centre.
/// Gives the step's outcome, if that ends it.
#[inline]
fn linearise(space: &Space<impl Team>) -> Option<Outcome> {
    let (team, network) = (space.team(), space.network());
    let (mut has_no_root, mut is_unusable) = (false, false);
    for leaf in team.share(network.variables() + 1) {
        let mut centre = space.get(Bank::TRIAL, leaf);
        if leaf < network.variables() {
            is_unusable |= !centre.is_bounded();
            centre = Interval::point(centre.midpoint());
            space.set_interval(Intervals::Unknowns, leaf, space.get(Bank::TRIAL, leaf) - centre);
            space.set_number(Numbers::RoundingError, leaf, 0.0);
        }
        space.set(Bank::CENTRE, leaf, centre);
    }
    for level in network.levels() {
        team.sync();
        for index in team.share(level.len()).map(|offset| level.start + offset) {
            let (node, mut slopes) = (network.node(index), [Interval::ZERO; 2]);
            let (value, at_centre) = if node.kind == NodeKind::SUM {
                (Decorated::smooth(space.sum(Bank::TRIAL, node)), space.sum(Bank::CENTRE, node))
            } else {
                let ([first, second], function) = (space.network().operands(node), network.function(node));
                let (x, y) = (space.get(Bank::TRIAL, first), space.get(Bank::TRIAL, second));
                let value = function.apply_by_call(x, y);
                slopes[0] = function.derivative(Operand::X, x, y, value);
                if node.operands.range().len() == 2 {
                    slopes[1] = function.derivative(Operand::Y, x, y, value);
                }
                (
                    value,
                    function
                        .apply_by_call(space.get(Bank::CENTRE, first), space.get(Bank::CENTRE, second))
                        .range,
                )
            };
            has_no_root |= value.decoration == Decoration::Undefined;
            is_unusable |= !value.is_smooth() && node.kind != NodeKind::CONDITION;
            space.set(Bank::TRIAL, index, value.range);
            space.set(Bank::CENTRE, index, at_centre);
            space.chain(node, slopes);
        }
    }
    team.sync();
    for row in team.share(network.variables()) {
        let node = network.row_node(row);
        let residual = space.get(Bank::CENTRE, node);
        has_no_root |= !space.get(Bank::TRIAL, node).contains(0.0);
        let mut jacobian = network.row(row).filter(|&(column, _)| column < network.variables());
        is_unusable |= !residual.is_bounded() || jacobian.any(|(_, entry)| !space.entry(entry).is_bounded());
        space.set_interval(Intervals::Constants, row, residual);
    }
    team.sync();
    if team.any(has_no_root) {
        Some(Outcome::NoRoot)
    } else {
        team.any(is_unusable).then_some(Outcome::NoImage)
    }
}

/// Widens each variable that stands for a subexpression to all its values over the trial box, and tells whether
/// any needed that. Only then is a root that is alone in the trial box also alone in the declared variables' sides.
#[inline]
fn cover_definitions(space: &Space<impl Team>) -> bool {
    let (team, network, mut has_grown) = (space.team(), space.network(), false);
    for offset in team.share(network.variables() - network.declared()) {
        let values = space.get(Bank::TRIAL, network.item(network.shape().definitions, offset));
        let side = space.get(Bank::TRIAL, network.declared() + offset);
        has_grown |= !values.is_within(side);
        space.set(Bank::TRIAL, network.declared() + offset, side.hull(values));
    }
    team.sync();
    team.any(has_grown)
}

/// Computes the image of the trial box.
#[inline]
fn solve(space: &Space<impl Team>) -> Outcome {
    let (team, n) = (space.team(), space.variables());
    let tableau = Tableau::new(space, n, n, |_| 1.0);
    tableau.eliminate(0.0);
    let (mut batch, mut image) = (Batch::new(&tableau), Image::default());
    for variable in 0..n {
        // A variable without a pivot gets the objective's row, which is zero.
        batch.push(if let Place::Row(row) = tableau.place(variable) { row } else { n }, variable);
        if (batch.is_full() || variable + 1 == n)
            && let Some(Combination { variable, factor, rest, constant, coupling }) = batch.take()
        {
            let side = image.solve(space.get(Bank::TRIAL, variable), factor, rest, coupling);
            space.set_interval(Intervals::Image, variable, side);
            space.set_number(Numbers::RoundingError, variable, Image::rounding_error(constant));
        }
    }
    image.outcome(team)
}
