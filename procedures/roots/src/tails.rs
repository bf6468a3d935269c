//! Finite bounds for the roots in an infinite box, which the search cannot take as it is.
//!
//! A *tail* is the part of the box in which one variable is beyond some large size `T`. Contraction can show that
//! it has no root. So can the orders of growth, where intervals would only give `∞ − ∞`: with `M ≥ T`, the
//! function `M² − 3M` is `M²` times a number in `[1 − 3/T, 1]`.

use std::collections::HashMap;

use crate::constraint::{Constraint, Relation};
use crate::expression::{Expressions, Id, Node};
use crate::graph::{Contraction, Evaluator, Interval, Operation, Tolerance, contract};

/// The sizes at which a tail may start.
const SIZES: [f64; 9] = [1e1, 1e2, 1e4, 1e8, 1e16, 1e32, 1e64, 1e128, 1e300];
/// A variable is searched up to this size if no tail of it can be excluded.
const LARGEST_SEARCHED: f64 = 1e20;
const MOST_PASSES: usize = 16;

/// A bounded box, and the unbounded ones that hold any other roots.
pub(crate) struct Bounded {
    pub region: Vec<Interval>,
    pub tails: Vec<Vec<Interval>>,
}

/// An infinite end: its variable, and its sign.
type End = (usize, f64);

/// `system` evaluates the `constraints`, and `parameter` holds every value of a sweep.
pub(crate) fn bound(
    expressions: &Expressions,
    constraints: &[Constraint],
    system: &mut impl Evaluator,
    whole: &[Interval],
    parameter: Interval,
) -> Bounded {
    let mut region = whole.to_vec();
    if open_ends(&region).is_empty() {
        return Bounded { region, tails: Vec::new() };
    }
    let has_roots = contract_well(system, &mut region);
    // A root on a face of the contracted box is still inside the whole one, so the sides need no margin.
    region
        .iter_mut()
        .zip(whole)
        .filter(|(_, whole)| whole.is_bounded())
        .for_each(|(side, whole)| *side = *whole);
    let nodes = expressions.reachable(constraints.iter().map(|constraint| constraint.function));
    let asymptotics = Asymptotics { expressions, constraints, nodes, parameter };
    for end in open_ends(&region) {
        let is_empty = |size| {
            asymptotics.exclude(&region, end, size, false)
                || tail(&region, end, size).is_none_or(|mut tail| !contract_well(system, &mut tail))
        };
        least_size(is_empty).into_iter().for_each(|size| close(&mut region, end, size));
    }
    // In a root that is far out, one of the unbounded variables is the largest.
    let ends = open_ends(&region);
    let size = least_size(|size| ends.iter().all(|&end| asymptotics.exclude(&region, end, size, true)));
    let is_covered = size.is_some() || !has_roots;
    let tails =
        ends.iter().filter(|_| !is_covered).filter_map(|&end| tail(&region, end, LARGEST_SEARCHED)).collect();
    ends.into_iter().for_each(|end| close(&mut region, end, size.unwrap_or(LARGEST_SEARCHED)));
    Bounded { region, tails }
}

fn open_ends(region: &[Interval]) -> Vec<End> {
    let ends = region
        .iter()
        .enumerate()
        .flat_map(|(variable, side)| [side.low(), side.high()].map(|end| (variable, end)));
    ends.filter(|(_, end)| end.is_infinite()).map(|(variable, end)| (variable, end.signum())).collect()
}

fn tail(region: &[Interval], (variable, sign): End, size: f64) -> Option<Vec<Interval>> {
    let mut tail = region.to_vec();
    tail[variable] =
        region[variable].intersect(Interval::new(size, f64::INFINITY) * Interval::point(sign))?;
    Some(tail)
}

fn close(region: &mut [Interval], (variable, sign): End, size: f64) {
    let (low, high) = (region[variable].low(), region[variable].high());
    region[variable] =
        if sign > 0.0 { Interval::new(low, size.max(low)) } else { Interval::new((-size).min(high), high) };
}

/// The least of the sizes from which on a tail is empty.
fn least_size(mut is_empty: impl FnMut(f64) -> bool) -> Option<f64> {
    let largest = SIZES[SIZES.len() - 1];
    is_empty(largest).then(|| SIZES.into_iter().find(|&size| is_empty(size)).unwrap_or(largest))
}

/// Returns false if the box has no root.
fn contract_well(system: &mut impl Evaluator, region: &mut [Interval]) -> bool {
    for _ in 0..MOST_PASSES {
        let open = open_ends(region).len();
        match contract(system, region, Tolerance::default()) {
            Contraction::Excluded => return false,
            Contraction::Stable if open_ends(region).len() == open => break,
            _ => {}
        }
    }
    true
}

struct Asymptotics<'a> {
    expressions: &'a Expressions,
    constraints: &'a [Constraint],
    /// Those of the constraints, operands first.
    nodes: Vec<Id>,
    parameter: Interval,
}

impl Asymptotics<'_> {
    /// Whether a constraint fails wherever a variable is beyond `size`, and if `is_largest`, beyond all other
    /// unbounded ones.
    fn exclude(&self, region: &[Interval], (variable, sign): End, size: f64, is_largest: bool) -> bool {
        let (scale, mut values) = (Interval::new(size, f64::INFINITY), HashMap::<Id, Growth>::new());
        for &id in &self.nodes {
            let value = match self.expressions.node(id) {
                Node::Variable(own) if own == variable => {
                    Growth { order: 1.0, factor: Interval::point(sign) }
                }
                Node::Variable(other) if is_largest && !region[other].is_bounded() => {
                    // Its finite end, if it has one, may lie beyond `size` too.
                    let ends =
                        [region[other].low(), region[other].high()].into_iter().filter(|end| end.is_finite());
                    let shares = ends.map(|end| Interval::ratio(end, size));
                    Growth { order: 1.0, factor: shares.fold(Interval::new(-1.0, 1.0), Interval::hull) }
                }
                Node::Variable(other) => Growth::plain(region[other]),
                Node::Constant(value) => Growth::plain(value),
                Node::Parameter => Growth::plain(self.parameter),
                Node::Apply(operation, x, y) => {
                    Growth::apply(operation, values[&x], values[&y.unwrap_or(x)], scale)
                }
            };
            values.insert(id, value);
        }
        self.constraints.iter().any(|constraint| {
            let factor = values[&constraint.function].factor;
            factor.low() > 0.0 || (factor.high() < 0.0 && constraint.relation == Relation::Zero)
        })
    }
}

/// A value that lies in `M^order × factor`, for each `M` of some scale.
#[derive(Clone, Copy)]
struct Growth {
    order: f64,
    factor: Interval,
}

impl Growth {
    /// Orders are multiples of 2⁻¹⁶ up to this size, so that their sums are exact.
    const MOST_ORDER: f64 = 65536.0;

    fn plain(factor: Interval) -> Self {
        Self { order: 0.0, factor }
    }

    /// Its factor as a value of another order.
    fn at_order(self, order: f64, scale: Interval) -> Interval {
        if order == self.order {
            return self.factor;
        }
        self.factor * scale.pow(Interval::point(self.order - order)).unwrap_or(Interval::NON_NEGATIVE)
    }

    fn apply(operation: Operation, x: Self, y: Self, scale: Interval) -> Self {
        let of_order = |order: f64| Self { order, factor: operation.apply(x.factor, y.factor).range };
        let is_large = x.order > 0.0 && x.factor.low() > 0.0;
        let result = match operation {
            Operation::Add | Operation::Sub | Operation::Max => {
                let order = x.order.max(y.order);
                Self {
                    order,
                    factor: operation.apply(x.at_order(order, scale), y.at_order(order, scale)).range,
                }
            }
            Operation::Neg | Operation::Abs => of_order(x.order),
            Operation::Mul => of_order(x.order + y.order),
            Operation::Div => of_order(x.order - y.order),
            Operation::Powi(exponent) => of_order(x.order * f64::from(exponent)),
            Operation::Sqrt => of_order(x.order / 2.0),
            // eˣ > x¹⁶ / 16!
            Operation::Exp if is_large => Self {
                order: 16.0 * x.order,
                factor: x.factor.powi(16) * Interval::new(4e-14, f64::INFINITY),
            },
            // 0 ≤ ln x < √x
            Operation::Ln if is_large && x.at_order(0.0, scale).low() >= 1.0 => {
                let root = Operation::Sqrt.apply(x.factor, x.factor).range;
                Self { order: x.order / 2.0, factor: root.hull(Interval::ZERO) }
            }
            _ => Self::plain(operation.apply(x.at_order(0.0, scale), y.at_order(0.0, scale)).range),
        };
        let is_exact =
            result.order.abs() <= Self::MOST_ORDER && (result.order * Self::MOST_ORDER).fract() == 0.0;
        if is_exact { result } else { Self::plain(Interval::entire()) }
    }
}
