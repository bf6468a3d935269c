//! Simplifies all_different, and shares its work with pairs.

use super::network::{Condition, Linear, Network, Operand, Rule};

impl Network {
    pub(super) fn simplify_all_different(&mut self, mut items: Vec<Operand>) -> Option<Rule> {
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
        (items.len() > 1).then_some(Rule::AllDifferent { items })
    }

    /// States each all_different as pairs too, if there are at most `limit`. Pairs remove taken values on many lanes,
    /// within the rounds that other rules need anyway, so the whole rule has to run less often.
    pub(super) fn add_pairs(&mut self, limit: usize) {
        let lists = || {
            self.rules.iter().filter_map(|(origin, rule)| match rule {
                Rule::AllDifferent { items } => Some((*origin, items)),
                _ => None,
            })
        };
        if lists().map(|(_, items)| items.len().pow(2) / 2).sum::<usize>() > limit {
            return;
        }
        let (mut pairs, mut is_permuted) = (Vec::new(), vec![false; self.domains.len()]);
        for (origin, items) in lists() {
            for (at, &a) in items.iter().enumerate() {
                pairs.extend(items[..at].iter().map(|&b| (origin, differ(a, b))));
            }
            if self.is_permutation(items) {
                items.iter().for_each(|item| is_permuted[item.variable as usize] = true);
            }
        }
        // Over the variables of a permutation, a rule with values to spare seldom finds more than its pairs.
        let mut rules = std::mem::take(&mut self.rules);
        rules.retain(|(_, rule)| match rule {
            Rule::AllDifferent { items } => {
                self.is_permutation(items) || !items.iter().all(|item| is_permuted[item.variable as usize])
            }
            _ => true,
        });
        rules.extend(pairs);
        self.rules = rules;
    }

    /// The least and the greatest value of any item.
    pub(super) fn extent(&self, items: &[Operand]) -> (i64, i64) {
        let bounds = items.iter().map(|&item| self.bounds(item));
        bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
    }

    fn is_permutation(&self, items: &[Operand]) -> bool {
        let (least, most) = self.extent(items);
        most - least < items.len() as i64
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
