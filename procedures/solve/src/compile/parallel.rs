//! Compares the linear rules that bound the same sum.
//!
//! Propagators see one rule at a time. From `x + y <= c` and `x + y = z` they never learn that `z <= c`, and they
//! refute `z > c` only by moving the bounds of `x` and `y` one step in each round.

use std::collections::HashMap;

use super::ir::Ir;
use super::rule::{Condition, Linear, Rule};
use super::simplify::gcd;

/// Sums of narrower variables are left to the search, where they take few rounds.
const WIDE: i64 = 256;
/// In a longer equation, only the widest variable is taken for the sum of the others.
const SHORT: usize = 8;

type Terms = Vec<(u32, i64)>;

/// Divides sorted terms by a factor, so that they have no common divisor and the first is positive. Returns it.
fn normalise(terms: &mut Terms) -> i128 {
    let factor = terms.iter().fold(0, |divisor, term| gcd(term.1, divisor)) * terms[0].1.signum();
    terms.iter_mut().for_each(|term| term.1 /= factor);
    factor.into()
}

/// The bounds of `x`, from those of `factor * x`.
fn divided((min, max): (i128, i128), factor: i128) -> (i128, i128) {
    let (min, max) = if factor < 0 { (-max, -min) } else { (min, max) };
    (-(-min).div_euclid(factor.abs()), max.div_euclid(factor.abs()))
}

/// The IR must be simplified.
pub(super) fn compare_sums(ir: &mut Ir) {
    let rules = ir.take_rules();
    let width = |ir: &Ir, variable: u32| ir.domains()[variable as usize].width();
    let sums = rules.iter().filter_map(|(_, rule)| match rule {
        Rule::Linear(sum @ Linear { condition: Condition::ALWAYS, .. }) if sum.terms.len() > 1 => Some(sum),
        _ => None,
    });
    let sums: Vec<_> = sums.filter(|sum| sum.terms.iter().any(|term| width(ir, term.0) >= WIDE)).collect();

    // More than any sum of 32-bit values with 32-bit coefficients, and small enough to multiply by one of those.
    let far = 1i128 << 92;
    let mut ranges: HashMap<Terms, (i128, i128)> = HashMap::new();
    for sum in sums.iter().filter(|sum| sum.constant.abs() < far) {
        let mut terms = sum.terms.clone();
        let factor = normalise(&mut terms);
        let (min, max) = divided((if sum.is_equality { sum.constant } else { -far }, sum.constant), factor);
        let range = ranges.entry(terms).or_insert((min, max));
        *range = (range.0.max(min), range.1.min(max));
        ir.fail_if(range.0 > range.1);
    }

    for sum in sums.iter().filter(|sum| sum.is_equality && sum.terms.len() > 2) {
        let widest = (0..sum.terms.len()).max_by_key(|&at| width(ir, sum.terms[at].0));
        for at in (0..sum.terms.len()).filter(|&at| sum.terms.len() <= SHORT || Some(at) == widest) {
            let mut others = sum.terms.clone();
            let (variable, coefficient) = others.remove(at);
            let factor = normalise(&mut others);
            let Some(&(min, max)) = ranges.get(&others).filter(|_| factor.abs() < 1 << 32) else { continue };
            let (a, b) = (min * factor, max * factor);
            let (min, max) = divided((sum.constant - a.max(b), sum.constant - a.min(b)), coefficient.into());
            let [min, max] = [min, max].map(|bound| bound.clamp(i64::MIN.into(), i64::MAX.into()) as i64);
            ir.edit(variable, |domain| domain.clamp(min, max));
        }
    }
    ir.put_back(rules);
}
