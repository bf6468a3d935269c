//! Finite bounds for the roots in an infinite box, which the search cannot take as it is.
//!
//! A *tail* is the part of the box in which one variable is beyond some large size `T`. Contraction can show that
//! it has no root. So can the orders of `growth`.

mod growth;
mod tester;

use self::tester::{End, Tester};
use crate::constraint::Constraint;
use crate::expression::Expressions;
use crate::graph::{Evaluator, Interval};

/// The sizes at which a tail may start.
const SIZES: [f64; 9] = [1e1, 1e2, 1e4, 1e8, 1e16, 1e32, 1e64, 1e128, 1e300];
/// A variable is searched up to this size if no tail of it can be excluded.
const LARGEST_SEARCHED: f64 = 1e20;
/// The operations that one test of each infinite end may take between them.
const WORK: usize = 1 << 20;

/// A bounded box, and the unbounded ones that hold any other roots.
pub(crate) struct Bounded {
    pub region: Vec<Interval>,
    pub tails: Vec<Vec<Interval>>,
}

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
    let mut tester = Tester::new(expressions, constraints, system, parameter);
    let contracted = tester.contract(whole, None, usize::MAX);
    // A root on a face of the contracted box is still inside the whole one, so the sides need no margin.
    for (side, &contracted) in region.iter_mut().zip(contracted.iter().flatten()) {
        *side = if side.is_bounded() { *side } else { contracted };
    }
    let ends = open_ends(&region);
    let work = WORK / ends.len().max(1);
    for end in ends {
        let is_empty = |size| {
            tester.fails_far_out(&region, end, size, false, work)
                || tail(&region, end, size)
                    .is_none_or(|tail| tester.contract(&tail, Some(end.0), work).is_none())
        };
        least_size(is_empty).into_iter().for_each(|size| close(&mut region, end, size));
    }
    // In a root that is far out, one of the unbounded variables is the largest.
    let ends = open_ends(&region);
    let size =
        least_size(|size| ends.iter().all(|&end| tester.fails_far_out(&region, end, size, true, work)));
    let is_covered = size.is_some() || contracted.is_none();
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
