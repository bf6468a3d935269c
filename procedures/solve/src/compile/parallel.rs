//! Compares the linear rules that bound the same sum.
//!
//! Propagators see one rule at a time. From `x + y <= c` and `x + y = z` they never learn that `z <= c`, and they
//! refute `z > c` only by moving the bounds of `x` and `y` one step in each round.

use foldhash::HashMap;

use super::ir::Ir;
use super::rule::{Condition, Linear, Rule};
use super::simplify::gcd;

/// Sums of narrower variables are left to the search, where they take few rounds.
const WIDE: i64 = 256;
/// In a longer equation, only the widest variable is taken for the sum of the others.
const SHORT: usize = 8;

type Terms = Vec<(u32, i64)>;

/// `sign` times some terms, sorted and without their common divisor; and that divisor.
fn normalised(terms: impl Iterator<Item = (u32, i64)>, sign: i64) -> (Terms, i128) {
    let mut terms: Terms = terms.collect();
    terms.sort_unstable();
    let divisor = terms.iter().fold(0, |divisor, term| gcd(term.1, divisor));
    terms.iter_mut().for_each(|term| term.1 /= sign * divisor);
    (terms, divisor.into())
}

pub(super) fn compare_sums(ir: &mut Ir) {
    let rules = ir.take_rules();
    let width = |ir: &Ir, variable: u32| ir.domains()[variable as usize].width();
    let sums = rules.iter().filter_map(|(_, rule)| match rule {
        Rule::Linear(sum @ Linear { condition: Condition::ALWAYS, .. }) if sum.terms.len() > 1 => Some(sum),
        _ => None,
    });
    let sums: Vec<_> = sums.filter(|sum| sum.terms.iter().any(|term| width(ir, term.0) >= WIDE)).collect();

    let mut upper_bounds = HashMap::<Terms, i128>::default();
    for sum in &sums {
        for sign in [1, -1].into_iter().take(1 + usize::from(sum.is_equality)) {
            let (terms, divisor) = normalised(sum.terms.iter().copied(), sign);
            let most = (i128::from(sign) * sum.constant).div_euclid(divisor);
            let opposite = upper_bounds.get(&normalised(terms.iter().copied(), -1).0);
            ir.fail_if(opposite.is_some_and(|&opposite| most < -opposite));
            upper_bounds.entry(terms).and_modify(|old| *old = most.min(*old)).or_insert(most);
        }
    }

    for sum in sums.iter().filter(|sum| sum.is_equality && sum.terms.len() > 2) {
        let widest = (0..sum.terms.len()).max_by_key(|&at| width(ir, sum.terms[at].0));
        let places = (0..sum.terms.len()).filter(|&at| sum.terms.len() <= SHORT || Some(at) == widest);
        for (at, sign) in places.flat_map(|at| [(at, 1), (at, -1)]) {
            let (variable, coefficient) = (sum.terms[at].0, -sign * sum.terms[at].1);
            let (others, divisor) =
                normalised(sum.terms[..at].iter().chain(&sum.terms[at + 1..]).copied(), sign);
            // `coefficient * variable` is the sum of the others, less the constant.
            let most = upper_bounds.get(&others).and_then(|most| most.checked_mul(divisor));
            let Some(most) = most.and_then(|most| most.checked_sub(i128::from(sign) * sum.constant)) else {
                continue;
            };
            // A bound beyond `i64` is rounded to a weaker one.
            let most = most.div_euclid(coefficient.abs().into()).max((i64::MIN + 2).into());
            if most < i64::MAX.into() {
                let most = most as i64;
                let (min, max) = if coefficient > 0 { (i64::MIN, most) } else { (-most, i64::MAX) };
                ir.edit(variable, |domain| domain.clamp(min, max));
            }
        }
    }
    ir.put_back(rules);
}
