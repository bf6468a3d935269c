//! Tests that show an unbounded box to have no root.
//!
//! A system may have thousands of infinite ends. So each test starts from the constraints that name its variable,
//! and stops after some `work`, which is counted in operations.

use std::collections::{HashMap, VecDeque};

use super::growth::Growth;
use crate::constraint::{Constraint, Relation};
use crate::expression::{Expressions, Id, Node};
use crate::graph::{Evaluator, Interval};

/// Contraction revises at most so many constraints for each that there is.
const MOST_PASSES: usize = 16;

/// An infinite end: its variable, and its sign.
pub(super) type End = (usize, f64);

/// A constraint's nodes, operands first, and its variables.
struct Parts {
    relation: Relation,
    nodes: Vec<Id>,
    variables: Vec<usize>,
}

pub(super) struct Tester<'a, E> {
    expressions: &'a Expressions,
    system: &'a mut E,
    parameter: Interval,
    constraints: Vec<Parts>,
    /// The constraints that name each variable.
    users: Vec<Vec<usize>>,
}

impl<'a, E: Evaluator> Tester<'a, E> {
    /// `system` evaluates the `constraints`, and `parameter` holds every value of a sweep.
    pub(super) fn new(
        expressions: &'a Expressions,
        constraints: &[Constraint],
        system: &'a mut E,
        parameter: Interval,
    ) -> Self {
        let mut users = vec![Vec::new(); system.variables()];
        let parts = |(index, constraint): (usize, &Constraint)| {
            let nodes = expressions.reachable([constraint.function]);
            let variable =
                |&id| if let Node::Variable(own) = expressions.node(id) { Some(own) } else { None };
            let variables: Vec<_> = nodes.iter().filter_map(variable).collect();
            variables.iter().for_each(|&variable| users[variable].push(index));
            Parts { relation: constraint.relation, nodes, variables }
        };
        let constraints = constraints.iter().enumerate().map(parts).collect();
        Self { expressions, system, parameter, constraints, users }
    }

    /// What contraction leaves of a box, if anything. It starts from a `changed` variable, or else from all.
    pub(super) fn contract(
        &mut self,
        region: &[Interval],
        changed: Option<usize>,
        mut work: usize,
    ) -> Option<Vec<Interval>> {
        region.iter().enumerate().for_each(|(variable, side)| self.system.set_side(variable, *side));
        let (count, mut known) = (self.constraints.len(), region.to_vec());
        let mut queue: VecDeque<_> =
            changed.map_or_else(|| (0..count).collect(), |variable| self.users[variable].clone().into());
        let mut is_queued = vec![false; count];
        queue.iter().for_each(|&index| is_queued[index] = true);
        for _ in 0..MOST_PASSES * count {
            let Some(index) = queue.pop_front().filter(|_| work > 0) else { break };
            work = work.saturating_sub(self.constraints[index].nodes.len());
            is_queued[index] = false;
            if !self.system.revise(index) {
                return None;
            }
            for &variable in &self.constraints[index].variables {
                let side = self.system.side(variable);
                if has_shrunk(std::mem::replace(&mut known[variable], side), side) {
                    let users = self.users[variable].iter();
                    queue.extend(users.filter(|&&user| !std::mem::replace(&mut is_queued[user], true)));
                }
            }
        }
        Some(known)
    }

    /// Whether by its order of growth, a constraint fails wherever a variable is beyond `size`, and if
    /// `is_largest`, beyond all other unbounded ones.
    pub(super) fn fails_far_out(
        &self,
        region: &[Interval],
        (variable, sign): End,
        size: f64,
        is_largest: bool,
        work: usize,
    ) -> bool {
        let growth = |own: usize| match region[own] {
            _ if own == variable => Growth::linear(Interval::point(sign)),
            side if is_largest && !side.is_bounded() => {
                // Its finite end, if it has one, may lie beyond `size` too.
                let ends = [side.low(), side.high()].into_iter().filter(|end| end.is_finite());
                let shares = ends.map(|end| Interval::ratio(end, size));
                Growth::linear(shares.fold(Interval::new(-1.0, 1.0), Interval::hull))
            }
            side => Growth::plain(side),
        };
        let users = self.users[variable].iter().map(|&index| &self.constraints[index]);
        let mut affordable = users.scan(0, |done, parts| {
            (std::mem::replace(done, *done + parts.nodes.len()) < work).then_some(parts)
        });
        affordable.any(|parts| self.fails(parts, Interval::new(size, f64::INFINITY), growth))
    }

    fn fails(&self, parts: &Parts, scale: Interval, growth: impl Fn(usize) -> Growth) -> bool {
        let (mut values, mut last) = (HashMap::<Id, Growth>::new(), Interval::ZERO);
        for &id in &parts.nodes {
            let value = match self.expressions.node(id) {
                Node::Variable(variable) => growth(variable),
                Node::Constant(value) => Growth::plain(value),
                Node::Parameter => Growth::plain(self.parameter),
                Node::Apply(operation, x, y) => {
                    Growth::apply(operation, values[&x], values[&y.unwrap_or(x)], scale)
                }
            };
            values.insert(id, value);
            last = value.factor();
        }
        last.low() > 0.0 || (last.high() < 0.0 && parts.relation == Relation::Zero)
    }
}

/// Whether an end has moved by a tenth of the width or of its own size.
fn has_shrunk(old: Interval, new: Interval) -> bool {
    let has_moved = |from: f64, to: f64| (to - from).abs() > 0.1 * old.width().min(to.abs());
    has_moved(old.low(), new.low()) || has_moved(old.high(), new.high())
}
