//! Constraint propagation: each node trims its own range and its operands', until no range changes much.
//!
//! It goes in rounds. In each, the lanes share the nodes whose neighbours have changed, and do not wait for each
//! other: every range that a lane can read holds all roots, however stale it is. Two lanes can leave a range
//! reversed. The box then has no root, so whatever is computed from that range is sound too.

use swingletree_device::rounding::DirectedRounding;

use super::layout::Bank;
use super::node::{Node, NodeKind};
use super::space::Space;
use crate::decoration::Decoration;
use crate::interval::Interval;
use crate::lanes::{OneLane, Team};
use crate::lockstep::product;
use crate::operation::Operand;

/// An end that moves by less than this share of the width wakes no other node.
const NOTABLE: f64 = 0.05;
/// Nor does any change to a range that is narrower than this, relative to its size. Newton steps are faster there.
const CONVERGED: f64 = 1e-9;
/// The rounds that any propagation may take.
const ROUNDS: usize = 32;

/// Has the next propagation revise every node.
#[inline]
pub fn mark_all(space: &Space<impl Team>) {
    let nodes = space.network().nodes();
    for word in space.team().share(space.mark_words()) {
        space.set_marks(word, u32::MAX >> (32 * word + 32).saturating_sub(nodes));
    }
}

/// Gives each undeclared variable the range of the subexpression that it stands for, and changes no other.
pub fn propagate_forward(space: &Space<OneLane>) {
    let network = space.network();
    let definitions = || (network.declared()..).zip(network.list(network.shape().definitions));
    // A definition may use another such variable, so it takes passes until none changes.
    let mut has_changed = definitions().next().is_some();
    while core::mem::take(&mut has_changed) {
        for index in 0..network.nodes() {
            let node = network.node(index);
            let value = match node.kind {
                NodeKind::LEAF => space.range(index),
                NodeKind::SUM => space.sum(Bank::SAVED, node),
                _ => {
                    let [x, y] =
                        space.network().operands(node).map(|operand| space.get(Bank::SAVED, operand));
                    network.function(node).apply(x, y).range
                }
            };
            space.set(Bank::SAVED, index, value);
        }
        for (variable, definition) in definitions() {
            let value = space.get(Bank::SAVED, definition);
            has_changed |= value != space.range(variable);
            space.set(Bank::RANGE, variable, value);
        }
    }
}

/// Revises the marked nodes, and then those that this affects. Returns false if the box has no root.
///
/// Even if ranges still creep, it stops when a change has had time to pass along a chain of `reach` variables, or
/// when it has revised the whole network many times over.
#[inline]
pub fn propagate(space: &Space<impl Team>, reach: usize) -> bool {
    let (team, network) = (space.team(), space.network());
    let (most_rounds, mut revisions, mut is_empty) = (ROUNDS + 4 * reach, 0, false);
    for round in 0.. {
        let count = take_marks(space);
        revisions += count;
        if count == 0
            || round == most_rounds
            || revisions > 2 * ROUNDS * network.nodes()
            || team.any(is_empty)
        {
            break;
        }
        // Going up and down the levels in turn, lanes with several nodes pass changes on within a round.
        for position in team.share(count) {
            let node = space.queued(if round % 2 == 0 { position } else { count - 1 - position });
            is_empty = is_empty || !revise(space, node);
        }
    }
    let is_reversed = |node| space.range(node).low() > space.range(node).high();
    let is_empty = team.any(is_empty || team.share(network.nodes()).any(is_reversed));
    team.sync();
    !is_empty
}

/// Moves the marked nodes to the queue, in order, and counts them.
#[inline]
fn take_marks(space: &Space<impl Team>) -> usize {
    let (team, mut count) = (space.team(), 0);
    team.sync();
    for word in team.rounds(space.mark_words()) {
        let mut bits = word.map_or(0, |word| space.marks(word));
        let (before, total) = team.offsets(bits.count_ones());
        if let Some(word) = word {
            space.set_marks(word, 0);
            for position in count + before..count + before + bits.count_ones() as usize {
                space.set_queued(position, 32 * word + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
        count += total;
    }
    team.sync();
    count
}

/// Marks the nodes that a change to this one affects, except for its `cause`.
#[inline]
pub(super) fn wake(space: &Space<impl Team>, node: usize, cause: usize) {
    let network = space.network();
    if node != cause && node > network.variables() {
        space.mark(node);
    }
    for user in network.list(network.node(node).users) {
        if user != cause {
            space.mark(user);
        }
    }
}

/// Intersects a node's range, lately `old`, with `new`. Returns false if nothing is left.
#[inline]
pub(super) fn narrow(
    space: &Space<impl Team>,
    node: usize,
    old: Interval,
    new: Interval,
    cause: usize,
) -> bool {
    if new.low() > old.high() || new.high() < old.low() {
        return false;
    } else if node == space.variables() {
        // A proof must hold for the parameter's true value, which a trimmed range would lack if there is no root.
        return true;
    }
    // In a very wide range, a move matters if it is large for the end itself.
    let width = old.high() - old.low();
    let is_notable = |from: f64, to: f64| (to - from).abs() > NOTABLE * width.min(1.0 + to.abs());
    let mut wakes = false;
    if new.low() > old.low() {
        space.raise(node, new.low());
        wakes |= is_notable(old.low(), new.low());
    }
    if new.high() < old.high() {
        space.lower(node, new.high());
        wakes |= is_notable(old.high(), new.high());
    }
    if wakes && width > CONVERGED * (CONVERGED + old.mignitude()) {
        wake(space, node, cause);
    }
    true
}

/// Trims a node to what its operands can give, and them to what can give it. Returns false if nothing is left.
#[inline]
fn revise(space: &Space<impl Team>, index: usize) -> bool {
    let node = space.network().node(index);
    match node.kind {
        NodeKind::LEAF => true,
        NodeKind::SUM => revise_sum(space, index),
        _ => revise_function(space, index, node),
    }
}

#[inline]
fn revise_function(space: &Space<impl Team>, index: usize, node: &Node) -> bool {
    let (function, [first, second]) = (space.network().function(node), space.network().operands(node));
    let (mut x, y, old) = (space.range(first), space.range(second), space.range(index));
    let value = function.apply(x, y);
    if value.decoration == Decoration::Undefined || !narrow(space, index, old, value.range, index) {
        return false;
    }
    if value.is_smooth() && value.range.is_within(old) {
        return true;
    }
    let z = old.intersect(value.range).unwrap_or(old);
    for position in 0..node.operands.range().len() {
        let (onto, operand, range) =
            if position == 0 { (Operand::X, first, x) } else { (Operand::Y, second, y) };
        match function.project(onto, x, y, z) {
            Some(trimmed) if narrow(space, operand, range, trimmed, index) => x = trimmed,
            _ => return false,
        }
    }
    true
}

#[inline]
fn revise_sum(space: &Space<impl Team>, index: usize) -> bool {
    let (node, network) = (space.network().node(index), space.network());
    let constant = network.constant(node, 0);
    let (mut least, mut most) = (LowerSum::of(constant.low()), LowerSum::of(-constant.high()));
    let mut widest = 0.0_f64;
    for (operand, factor) in network.terms(node) {
        let term = product(space.range(operand), factor);
        (least, most) = (least.plus(term.low()), most.plus(-term.high()));
        widest = widest.max(term.high() - term.low());
    }
    let (value, z) = (Interval::new(least.total(), -most.total()), space.get(Bank::RANGE, index));
    if !narrow(space, index, z, value, index) {
        return false;
    }
    // A term that is narrower than this can take any of its values, whatever the sum must be.
    let slack = (z.high() - value.low()).min(value.high() - z.low());
    if widest < slack || value.is_within(z) {
        return true;
    }
    for (operand, factor) in network.terms(node) {
        // Another lane may have narrowed it since. Then less is taken from the sums than was added, which is safe.
        let x = space.range(operand);
        let term = product(x, factor);
        if term.high() - term.low() >= slack && !factor.contains(0.0) {
            let others = Interval::new(least.without(term.low()), -most.without(-term.high()));
            if !narrow(space, operand, x, (z - others).div_nonzero(factor), index) {
                return false;
            }
        }
    }
    true
}

/// A sum that is rounded down, and from which a term can be taken again although it is −∞.
#[derive(Clone, Copy)]
struct LowerSum {
    finite: f64,
    infinities: u32,
}

impl LowerSum {
    #[inline]
    fn of(term: f64) -> Self {
        Self { finite: 0.0, infinities: 0 }.plus(term)
    }

    #[inline]
    fn plus(self, term: f64) -> Self {
        let is_infinite = term == f64::NEG_INFINITY;
        Self {
            finite: self.finite.add_down(if is_infinite { 0.0 } else { term }),
            infinities: self.infinities + u32::from(is_infinite),
        }
    }

    #[inline]
    fn total(self) -> f64 {
        if self.infinities == 0 { self.finite } else { f64::NEG_INFINITY }
    }

    #[inline]
    fn without(self, term: f64) -> f64 {
        match (self.infinities, term == f64::NEG_INFINITY) {
            (0, false) => self.finite.add_down(-term),
            (1, true) => self.finite,
            _ => f64::NEG_INFINITY,
        }
    }
}
