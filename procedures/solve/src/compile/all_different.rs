//! Simplifies all_different, and chooses what enforces it: a `≠` for each pair, its own propagator, Hall intervals.

use super::inline::Inliner;
use super::ir::{Definition, Ir};
use super::rule::{Condition, Linear, Rule};
use crate::graph::program::Kind;
use crate::model::Model;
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
pub(super) fn decompose(ir: &mut Ir, model: &Model, pair_limit: usize) {
    let (mut lists, mut rules) = (Vec::new(), ir.take_rules());
    for (origin, rule) in rules.extract_if(.., |(_, rule)| matches!(rule, Rule::AllDifferent { .. })) {
        if let Rule::AllDifferent { items, .. } = rule {
            lists.push((origin, is_permutation(ir, &items), items));
        }
    }
    ir.put_back(rules);
    let has_pairs = lists.iter().map(|(.., items)| items.len().pow(2) / 2).sum::<usize>() <= pair_limit;
    if has_pairs && !lists.is_empty() {
        // Where most items only name sums, the pairs compare those. The rules that need the variables would find
        // little, since nothing else bounds them.
        let mut inliner = Inliner::new(ir, model, lists.iter().flat_map(|(.., items)| items));
        lists.retain(|(origin, is_permutation, items)| {
            let is_inlined = !is_permutation
                && 2 * items.iter().filter(|item| inliner.can_inline(**item)).count() > items.len();
            if is_inlined {
                add_pairs(ir, *origin, &items.iter().map(|&item| inliner.inline(item)).collect::<Vec<_>>());
            }
            !is_inlined
        });
        inliner.finish(ir, model);
    }
    let mut is_permuted = vec![false; ir.domains().len()];
    for (.., items) in lists.iter().filter(|(_, is_permutation, _)| *is_permutation) {
        items.iter().for_each(|item| is_permuted[item.variable as usize] = true);
    }
    for (origin, is_permutation, items) in lists {
        if has_pairs {
            add_pairs(ir, origin, &items.iter().map(|&item| Definition::from(item)).collect::<Vec<_>>());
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

fn add_pairs(ir: &mut Ir, origin: u32, items: &[Definition]) {
    for (a, b) in items.iter().enumerate().flat_map(|(at, a)| items[..at].iter().map(move |b| (a, b))) {
        let terms =
            a.terms.iter().map(|term| (term.1, term.0)).chain(b.terms.iter().map(|term| (term.1, -term.0)));
        let (terms, constant) = (terms.collect(), (b.constant - a.constant).into());
        let pair =
            Linear { terms, is_equality: true, constant, condition: Condition::NEVER, wants_domain: false };
        ir.add_rule(origin, Rule::Linear(pair));
    }
}
