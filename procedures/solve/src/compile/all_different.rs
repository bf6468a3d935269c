//! Simplifies all_different, and chooses what enforces it: a `≠` for each pair, its own propagator, Hall intervals.

use super::ir::Ir;
use super::rule::{Condition, Linear, Rule};
use crate::graph::program::Kind;
use crate::operand::Operand;

pub(super) fn simplify_all_different(ir: &mut Ir, mut items: Vec<Operand>) -> Option<Vec<Operand>> {
    items.sort_by_key(|item| (item.variable, item.offset, item.sign));
    ir.fail_if(items.windows(2).any(|pair| pair[0] == pair[1]));
    // Constants sort first. They can be dropped once no other item can take their values.
    let (constants, open) = items.split_at(items.partition_point(|item| item.variable == 0));
    let holds_a_constant = |&(min, max): &(i64, i64)| {
        constants
            .get(constants.partition_point(|item| item.offset < min))
            .is_some_and(|item| item.offset <= max)
    };
    if !open.iter().any(|&item| ir.domain(item).ranges().iter().any(holds_a_constant)) {
        items.drain(..constants.len());
    }
    (items.len() > 1).then_some(items)
}

/// Adds a `≠` for each pair of each all_different, if that makes at most `pair_limit` in all. Those run on many
/// lanes at once, in the rounds that other rules need anyway. The stronger propagators are then optional.
pub(super) fn decompose(ir: &mut Ir, pair_limit: usize) {
    let mut lists = Vec::new();
    for (origin, rule) in ir.take_rules() {
        match rule {
            Rule::AllDifferent { items, .. } => lists.push((origin, is_permutation(ir, &items), items)),
            rule => ir.add_rule(origin, rule),
        }
    }
    let has_pairs = lists.iter().map(|(.., items)| items.len().pow(2) / 2).sum::<usize>() <= pair_limit;
    let mut is_permuted = vec![false; ir.domains().len()];
    for (.., items) in lists.iter().filter(|(_, is_permutation, _)| *is_permutation) {
        items.iter().for_each(|item| is_permuted[item.variable as usize] = true);
    }
    for (origin, is_permutation, items) in lists {
        if has_pairs {
            for (at, &a) in items.iter().enumerate() {
                ir.add_rules(items[..at].iter().map(|&b| (origin, differ(a, b))));
            }
        }
        // On the variables of a permutation, Hall intervals seldom find more than the permutation's own
        // propagator does, unless some have a low upper bound.
        let wants_hall = match is_permutation {
            true => has_low_upper_bound(ir, &items),
            false => items.iter().any(|item| item.variable != 0 && !is_permuted[item.variable as usize]),
        };
        let mut add = |kind, is_optional| {
            ir.add_rule(origin, Rule::AllDifferent { kind, is_optional, items: items.clone() });
        };
        if is_permutation || !has_pairs {
            add(Kind::ALL_DIFFERENT, has_pairs);
        }
        if wants_hall {
            add(Kind::HALL, true);
        }
    }
}

/// Whether an unfixed item's upper bound is two or more below the greatest value. With a gap of one, the
/// permutation's own propagator finds what Hall intervals would.
fn has_low_upper_bound(ir: &Ir, items: &[Operand]) -> bool {
    let last = ir.extent(items).1;
    items.iter().any(|&item| item.variable != 0 && ir.bounds(item).1 < last - 1)
}

/// Whether there are no more values than items.
fn is_permutation(ir: &Ir, items: &[Operand]) -> bool {
    let mut ranges: Vec<_> = items.iter().flat_map(|&item| ir.domain(item).ranges().to_vec()).collect();
    ranges.sort_unstable();
    let (mut values, mut next) = (0, i64::MIN);
    for (min, max) in ranges {
        values += (max + 1 - min.max(next)).max(0);
        next = next.max(max + 1);
    }
    values <= items.len() as i64
}

fn differ(a: Operand, b: Operand) -> Rule {
    Rule::Linear(Linear {
        terms: vec![(a.variable, a.sign), (b.variable, -b.sign)],
        is_equality: true,
        constant: (b.offset - a.offset).into(),
        condition: Condition::NEVER,
        wants_domain: false,
    })
}
