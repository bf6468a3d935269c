//! Simplifies all_different, and divides its work among pairs and two kinds of propagator.

use super::network::{Condition, Linear, Network, Operand, Rule};
use crate::graph::Kind;

impl Network {
    pub(super) fn simplify_all_different(&mut self, mut items: Vec<Operand>) -> Option<Vec<Operand>> {
        items.sort_by_key(|item| (item.variable, item.offset, item.sign));
        self.infeasible |= items.windows(2).any(|pair| pair[0] == pair[1]);
        // Constants sort first. They have done their work once no other item can take their values.
        let (constants, open) = items.split_at(items.partition_point(|item| item.variable == 0));
        let holds_a_constant = |&(min, max): &(i64, i64)| {
            constants
                .get(constants.partition_point(|item| item.offset < min))
                .is_some_and(|item| item.offset <= max)
        };
        if !open.iter().any(|&item| self.domain(item).ranges().iter().any(holds_a_constant)) {
            items.drain(..constants.len());
        }
        (items.len() > 1).then_some(items)
    }

    /// States each all_different as pairs, if there are at most `pair_limit`. Pairs remove taken values on many
    /// lanes, within the rounds that other rules need anyway. What can find more than they do is then optional.
    pub(super) fn divide_all_differents(&mut self, pair_limit: usize) {
        let mut lists = Vec::new();
        for (origin, rule) in std::mem::take(&mut self.rules) {
            match rule {
                Rule::AllDifferent { items, .. } => lists.push((origin, self.is_permutation(&items), items)),
                rule => self.rules.push((origin, rule)),
            }
        }
        let has_pairs = lists.iter().map(|(.., items)| items.len().pow(2) / 2).sum::<usize>() <= pair_limit;
        let mut is_permuted = vec![false; self.domains.len()];
        for (.., items) in lists.iter().filter(|(_, is_permutation, _)| *is_permutation) {
            items.iter().for_each(|item| is_permuted[item.variable as usize] = true);
        }
        for (origin, is_permutation, items) in lists {
            if has_pairs {
                for (at, &a) in items.iter().enumerate() {
                    self.rules.extend(items[..at].iter().map(|&b| (origin, differ(a, b))));
                }
            }
            // Over the variables of a permutation, Hall intervals seldom find more than its census, unless
            // some have deadlines.
            let wants_hall = match is_permutation {
                true => self.has_deadline(&items),
                false => items.iter().any(|item| item.variable != 0 && !is_permuted[item.variable as usize]),
            };
            let mut add = |kind, is_optional| {
                self.rules.push((origin, Rule::AllDifferent { kind, is_optional, items: items.clone() }));
            };
            if is_permutation || !has_pairs {
                add(Kind::ALL_DIFFERENT, has_pairs);
            }
            if wants_hall {
                add(Kind::HALL, true);
            }
        }
    }

    /// The least and the greatest value of any item.
    pub(super) fn extent(&self, items: &[Operand]) -> (i64, i64) {
        let bounds = items.iter().map(|&item| self.bounds(item));
        bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
    }

    /// Whether an open item ends two or more values before the last. The census sees to the last alone.
    fn has_deadline(&self, items: &[Operand]) -> bool {
        let last = self.extent(items).1;
        items.iter().any(|&item| item.variable != 0 && self.bounds(item).1 < last - 1)
    }

    /// Whether the items have no value to spare.
    fn is_permutation(&self, items: &[Operand]) -> bool {
        let mut ranges: Vec<_> = items.iter().flat_map(|&item| self.domain(item).ranges().to_vec()).collect();
        ranges.sort_unstable();
        let (mut values, mut next) = (0, i64::MIN);
        for (min, max) in ranges {
            values += (max + 1 - min.max(next)).max(0);
            next = next.max(max + 1);
        }
        values <= items.len() as i64
    }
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
