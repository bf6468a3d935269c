//! Removes the variables that only name a short sum for an `all_different`, as in `all_different(x[i] - x[j] | …)`.
//!
//! MiniZinc's own decomposition compares the sums themselves. That saves a round of propagation for each step, and
//! removes single values from the variables of the sums.

use std::collections::BTreeMap;

use super::ir::{Definition, Ir};
use super::objective::objective;
use super::rule::{Condition, Linear, Rule};
use crate::limits::VALUE_32;
use crate::model::Model;
use crate::operand::Operand;

const LONGEST_EQUATION: usize = 3;

pub(super) struct Inliner {
    /// For each variable that can go: the number of its equation, and its sum.
    candidates: BTreeMap<u32, (usize, Definition)>,
    inlined: BTreeMap<u32, (usize, Definition)>,
}

impl Inliner {
    /// The IR must be simplified. `items` are those of all `all_different`s, which have been taken out of it.
    pub fn new<'a>(ir: &Ir, model: &Model, items: impl Iterator<Item = &'a Operand>) -> Self {
        let (mut as_item, mut uses) = (vec![0u32; ir.domains().len()], vec![0u32; ir.domains().len()]);
        items.for_each(|item| as_item[item.variable as usize] += 1);
        ir.rules()
            .iter()
            .for_each(|(_, rule)| rule.for_each_variable(|variable| uses[variable as usize] += 1));
        let searched = model.strategy.searches.iter().map(|search| &search.items);
        let listed = searched.chain(model.outputs.iter().map(|output| &output.items));
        let listed = listed.flat_map(|items| items.iter().map(|&item| item.into()));
        let digits =
            ir.definitions().values().flat_map(|sum| sum.terms.iter().map(|term| Operand::of(term.1)));
        for needed in listed.chain(objective(model)).chain(digits) {
            uses[ir.resolve(needed).variable as usize] += 1;
        }
        let mut candidates = BTreeMap::new();
        for (number, (_, rule)) in ir.rules().iter().enumerate() {
            if let Rule::Linear(sum @ Linear { is_equality: true, condition: Condition::ALWAYS, .. }) = rule
                && sum.terms.len() <= LONGEST_EQUATION
            {
                let is_name =
                    |term: &&(u32, i64)| as_item[term.0 as usize] == 1 && uses[term.0 as usize] == 1;
                let solved = sum
                    .terms
                    .iter()
                    .filter(is_name)
                    .find_map(|&term| Some((term.0, solved_for(ir, sum, term)?)));
                candidates.extend(solved.map(|(variable, definition)| (variable, (number, definition))));
            }
        }
        Self { candidates, inlined: BTreeMap::new() }
    }

    pub fn can_inline(&self, item: Operand) -> bool {
        self.candidates.contains_key(&item.variable)
    }

    /// The sum that an item names, or else the item itself.
    pub fn inline(&mut self, item: Operand) -> Definition {
        let Some(candidate) = self.candidates.remove(&item.variable) else { return item.into() };
        self.inlined.entry(item.variable).or_insert(candidate).1.under(item)
    }

    /// Drops the equations, and leaves it to the host to work out the model's variables.
    pub fn finish(self, ir: &mut Ir, model: &Model) {
        for variable in 1..=model.variables.len() as u32 {
            let operand = ir.resolve(Operand::of(variable));
            if let Some((_, definition)) = self.inlined.get(&operand.variable) {
                ir.define(variable, definition.under(operand));
            }
        }
        let mut is_dropped = vec![false; ir.rules().len()];
        self.inlined.values().for_each(|&(number, _)| is_dropped[number] = true);
        let (mut rules, mut is_dropped) = (ir.take_rules(), is_dropped.into_iter());
        rules.retain(|_| is_dropped.next() == Some(false));
        ir.put_back(rules);
    }
}

/// What an equation makes of one term's variable, if that lies in its domain whatever values the others take.
fn solved_for(ir: &Ir, sum: &Linear, (variable, sign): (u32, i64)) -> Option<Definition> {
    if sign.abs() != 1 || sum.terms.iter().any(|term| term.1.abs() > VALUE_32) {
        return None;
    }
    let constant = i32::try_from(i128::from(sign) * sum.constant).ok()?.into();
    let terms: Vec<_> =
        sum.terms.iter().filter(|term| term.0 != variable).map(|term| (-sign * term.1, term.0)).collect();
    let (mut least, mut most) = (i128::from(constant), i128::from(constant));
    for &(coefficient, other) in &terms {
        let (min, max) = ir.bounds(Operand::of(other));
        least += i128::from((coefficient * min).min(coefficient * max));
        most += i128::from((coefficient * min).max(coefficient * max));
    }
    let mut ranges = ir.domains()[variable as usize].ranges().iter();
    ranges
        .any(|&(min, max)| i128::from(min) <= least && most <= max.into())
        .then_some(Definition { constant, terms })
}
