//! Folds constants, merges aliases and drops the rules that say nothing more.

use super::network::{Condition, Linear, Network, Operand, Rule};
use crate::domain::Domain;
use crate::graph::Kind;

/// Keeps the time linear. Whatever is left over, propagation finds.
const PASSES: usize = 8;

impl Network {
    /// Afterwards every rule speaks of unmerged variables only, or the network is infeasible.
    pub(super) fn simplify(&mut self) {
        for _ in 0..PASSES {
            self.progressed = false;
            for (origin, rule) in std::mem::take(&mut self.rules) {
                if !self.infeasible {
                    let rule = self.simplify_rule(rule);
                    self.rules.extend(rule.map(|rule| (origin, rule)));
                }
            }
            if !self.progressed {
                break;
            }
        }
        self.flatten_aliases();
        let mut rules = std::mem::take(&mut self.rules);
        if !self.infeasible {
            rules.iter_mut().for_each(|(_, rule)| self.resolve_rule(rule));
            self.rules = rules;
        }
    }

    fn resolve_rule(&mut self, rule: &mut Rule) {
        rule.map_operands(|operand| self.resolve_mut(operand));
        if let Rule::Linear(sum) = rule {
            self.collect_terms(sum);
        }
    }

    /// Tells the flag that its relation is decided, which leaves nothing of the rule.
    pub(super) fn conclude(&mut self, condition: Condition, holds: bool) -> Option<Rule> {
        if condition.link.binds(!holds) {
            self.assign(condition.flag, holds.into());
        }
        None
    }

    fn simplify_rule(&mut self, mut rule: Rule) -> Option<Rule> {
        self.resolve_rule(&mut rule);
        if let Rule::Linear(Linear { condition, .. })
        | Rule::Clause { condition, .. }
        | Rule::Member { condition, .. } = &mut rule
            && condition.flag.value().is_some()
        {
            *condition = if condition.demand()? { Condition::ALWAYS } else { Condition::NEVER };
        }
        match rule {
            Rule::Linear(sum) => match self.simplify_linear(sum)? {
                table @ Rule::Table { .. } => self.simplify_rule(table),
                sum => Some(sum),
            },
            Rule::Clause { literals, condition } => self.simplify_clause(literals, condition),
            Rule::Parity { literals } => self.simplify_parity(literals),
            Rule::Member { item, set, condition } => self.simplify_member(item, &set, condition),
            Rule::Maximum { items, result } => self.simplify_maximum(items, result),
            Rule::Arithmetic { kind: Kind::TIMES, operands } => self.simplify_product(operands),
            Rule::Element { index, ref items, result } => {
                self.restrict(index, &Domain::range(1, items.len() as i64));
                match self.resolve(index).value() {
                    _ if self.infeasible => {}
                    Some(index) => self.unify(items[index as usize - 1], result),
                    None => return Some(rule),
                }
                None
            }
            Rule::AllDifferent { kind, is_optional, items } => self
                .simplify_all_different(items)
                .map(|items| Rule::AllDifferent { kind, is_optional, items }),
            Rule::Table { items, rows } => self.simplify_table(items, &rows),
            Rule::Cumulative { tasks, capacity } => {
                let matters = |task: &&[Operand]| self.bounds(task[1]).1 > 0 && self.bounds(task[2]).1 > 0;
                let tasks: Vec<_> = tasks.chunks(3).filter(matters).flatten().copied().collect();
                (!tasks.is_empty()).then_some(Rule::Cumulative { tasks, capacity })
            }
            Rule::Arithmetic { .. } => Some(rule),
        }
    }

    fn simplify_clause(&mut self, mut literals: Vec<Operand>, condition: Condition) -> Option<Rule> {
        literals.retain(|literal| literal.value() != Some(0));
        literals.sort_unstable();
        literals.dedup();
        let is_tautology = literals.windows(2).any(|pair| pair[0].variable == pair[1].variable);
        if is_tautology || literals.first().is_some_and(|literal| literal.value() == Some(1)) {
            return self.conclude(condition, true);
        }
        match (&literals[..], condition.demand()) {
            ([], _) => return self.conclude(condition, false),
            (_, Some(false)) => literals.iter().for_each(|&literal| self.assign(literal, 0)),
            (&[only], Some(true)) => self.assign(only, 1),
            (&[only], None) if condition.link.binds(true) && condition.link.binds(false) => {
                self.unify(only, condition.flag)
            }
            _ => return Some(Rule::Clause { literals, condition }),
        }
        None
    }

    fn simplify_parity(&mut self, mut literals: Vec<Operand>) -> Option<Rule> {
        let is_odd = literals.iter().filter_map(|literal| literal.value()).sum::<i64>() % 2 == 1;
        literals.retain(|literal| literal.value().is_none());
        match literals.first_mut() {
            Some(first) if is_odd => *first = first.not(),
            _ => {}
        }
        match literals[..] {
            [] => self.infeasible |= !is_odd,
            [only] => self.assign(only, 1),
            [a, b] => self.unify(a, b.not()),
            _ => return Some(Rule::Parity { literals }),
        }
        None
    }

    fn simplify_member(&mut self, item: Operand, set: &Domain, condition: Condition) -> Option<Rule> {
        if let Some(inside) = condition.demand() {
            self.restrict(item, &if inside { set.clone() } else { set.complement() });
            return None;
        }
        let domain = self.domain(item);
        let inside = domain.intersection(set);
        if inside.is_empty() || inside == domain {
            return self.conclude(condition, inside == domain);
        }
        let (min, max) = domain.bounds();
        Some(Rule::Member { item, set: set.intersection(&Domain::range(min, max)), condition })
    }

    fn simplify_maximum(&mut self, mut items: Vec<Operand>, result: Operand) -> Option<Rule> {
        let Some(leader) = items.iter().copied().max_by_key(|&item| self.bounds(item).0) else {
            self.infeasible = true;
            return None;
        };
        // An item that can never pass the leader does not matter.
        items.retain(|&item| item != leader && self.bounds(item).1 > self.bounds(leader).0);
        if items.is_empty() {
            self.unify(leader, result);
            return None;
        }
        items.push(leader);
        Some(Rule::Maximum { items, result })
    }

    fn simplify_product(&mut self, [a, b, c]: [Operand; 3]) -> Option<Rule> {
        let (a, b) = (a.min(b), a.max(b));
        if let Some(factor) = a.value() {
            return self.simplify_linear(Linear {
                terms: vec![(b.variable, factor * b.sign), (c.variable, -c.sign)],
                is_equality: true,
                constant: i128::from(c.offset) - i128::from(factor) * i128::from(b.offset),
                condition: Condition::ALWAYS,
                wants_domain: false,
            });
        }
        Some(match a == b {
            true => Rule::Arithmetic { kind: Kind::POWER, operands: [a, Operand::constant(2), c] },
            false => Rule::Arithmetic { kind: Kind::TIMES, operands: [a, b, c] },
        })
    }

    fn simplify_table(&mut self, items: Vec<Operand>, rows: &[i64]) -> Option<Rule> {
        let is_possible =
            |row: &&[i64]| items.iter().zip(*row).all(|(&item, &value)| self.contains(item, value));
        let mut rows: Vec<&[i64]> = rows.chunks(items.len()).filter(is_possible).collect();
        rows.sort_unstable();
        rows.dedup();
        for (column, &item) in items.iter().enumerate() {
            self.restrict(item, &rows.iter().map(|row| row[column]).collect());
        }
        let open = items.iter().filter(|item| item.value().is_none()).count();
        (open > 1 && rows.len() > 1).then(|| Rule::Table { items, rows: rows.concat() })
    }
}
