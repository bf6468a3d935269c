//! The critical points of a polynomial, by the search for one variable.

use crate::graph::{Candidate, Interval, Native, Number, Step, System, Tolerance};

/// Past this many steps, what is left counts as critical. That only widens ranges.
const MOST_STEPS: usize = 10_000;

/// The coefficients of a derivative, that of the highest power first.
struct Derivative(Vec<Interval>);

impl System for Derivative {
    fn equation<N: Number>(&self, _: usize, x: impl Fn(usize) -> N, _: Interval) -> N {
        self.0[1..].iter().fold(N::constant(self.0[0]), |sum, &coefficient| sum * x(0) + coefficient)
    }
}

/// Disjoint, ascending intervals that hold every zero of a polynomial's derivative. The coefficient of the highest
/// power, which is the first, is one.
pub(super) fn critical_points(coefficients: &[Interval]) -> Vec<Interval> {
    let powers = (1..coefficients.len()).rev().map(|power| Interval::point(power as f64));
    let derivative = Derivative(powers.zip(coefficients).map(|(power, &factor)| power * factor).collect());
    // Cauchy's bound, doubled against rounding.
    let bound = 2.0 * (1.0 + derivative.0.iter().map(|factor| factor.magnitude()).fold(0.0, f64::max));
    if !bound.is_finite() {
        return vec![Interval::entire()];
    }
    let mut function = Native::<_, 1>::new(&derivative, Interval::ZERO);
    let (mut waiting, mut found) = (vec![Candidate::new(Interval::new(-bound, bound))], Vec::new());
    for _ in 0..MOST_STEPS {
        match waiting.pop().map(|candidate| candidate.step(&mut function, Tolerance::default())) {
            None => break,
            Some(Step::Excluded) => {}
            Some(Step::Root(point) | Step::Undecided(point)) => found.push(point),
            Some(Step::Continue(next)) => waiting.push(next),
            Some(Step::Split(first, second)) => waiting.extend([first, second].map(Candidate::new)),
        }
    }
    found.extend(waiting.iter().map(|candidate| candidate.range));
    found.sort_by(|a, b| a.low().total_cmp(&b.low()));
    found.dedup_by(|next, last| {
        let are_close = next.low() - last.high() <= last.width().max(next.width());
        if are_close {
            *last = last.hull(*next);
        }
        are_close
    });
    found
}
