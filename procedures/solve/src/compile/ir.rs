//! The intermediate representation, in which a model is simplified.

use std::collections::BTreeMap;

use super::rule::{Condition, Rule};
use crate::domain::Domain;
use crate::operand::Operand;

/// The most assignments that are tried, for a whole model, in order to turn equations into tables. It keeps a
/// short file from growing into a vast plan.
const MOST_TABULATED_IN_ALL: i64 = 1 << 22;

/// How the host works out a variable of the model that the device does not hold.
#[derive(Clone, Debug)]
pub(super) struct Definition {
    pub constant: i64,
    /// Coefficients and variables. Those of a [long](super::long) variable are its high and its low digit.
    pub terms: Vec<(i64, u32)>,
}

impl Definition {
    /// An operand's value, if its variable has this definition.
    pub fn under(&self, operand: Operand) -> Self {
        let terms = self.terms.iter().map(|&(coefficient, variable)| (operand.sign * coefficient, variable));
        Self { constant: operand.sign * self.constant + operand.offset, terms: terms.collect() }
    }
}

impl From<Operand> for Definition {
    fn from(operand: Operand) -> Self {
        Self { constant: operand.offset, terms: vec![(operand.sign, operand.variable)] }
    }
}

/// Variables and the rules between them. A variable that is found to equal an operand over another is *merged*
/// into that one, as in union-find.
#[derive(Debug, Default)]
pub(super) struct Ir {
    /// That of a merged variable is out of date.
    domains: Vec<Domain>,
    /// What each variable equals: itself, or an operand over an earlier variable.
    aliases: Vec<Operand>,
    /// Each with the number of the model's constraint that it comes from.
    rules: Vec<(u32, Rule)>,
    /// By variable.
    definitions: BTreeMap<u32, Definition>,
    low_digits: Vec<u32>,
    infeasible: bool,
    /// No domain has changed and no rule was added since simplifying last found nothing.
    simplified: bool,
    /// A variable was fixed or merged since the last [`take_progress`](Self::take_progress).
    progressed: bool,
    /// Assignments tried so far in turning equations into tables.
    tabulated: i64,
}

impl Ir {
    pub fn add_variable(&mut self, domain: Domain) -> Operand {
        let variable = Operand::of(self.domains.len() as u32);
        self.infeasible |= domain.is_empty();
        self.domains.push(domain);
        self.aliases.push(variable);
        variable
    }

    /// A new variable from `-half` to `half`, which is the low digit of a [long](super::long) value.
    pub fn add_low_digit(&mut self, half: i64) -> Operand {
        let digit = self.add_variable(Domain::range(-half, half));
        self.low_digits.push(digit.variable);
        digit
    }

    pub fn low_digits(&self) -> &[u32] {
        &self.low_digits
    }

    /// By variable. Use [`domain`](Self::domain) for one that may be merged.
    pub fn domains(&self) -> &[Domain] {
        &self.domains
    }

    pub fn rules(&self) -> &[(u32, Rule)] {
        &self.rules
    }

    pub fn add_rule(&mut self, origin: u32, rule: Rule) {
        self.add_rules([(origin, rule)]);
    }

    pub fn add_rules(&mut self, rules: impl IntoIterator<Item = (u32, Rule)>) {
        self.simplified = false;
        self.rules.extend(rules);
    }

    /// Removes all rules, so that a pass can change domains while it goes over them.
    pub fn take_rules(&mut self) -> Vec<(u32, Rule)> {
        std::mem::take(&mut self.rules)
    }

    /// Undoes [`take_rules`](Self::take_rules), without a copy.
    pub fn put_back(&mut self, rules: Vec<(u32, Rule)>) {
        let added = std::mem::replace(&mut self.rules, rules);
        self.rules.extend(added);
    }

    pub fn definitions(&self) -> &BTreeMap<u32, Definition> {
        &self.definitions
    }

    pub fn define(&mut self, variable: u32, definition: Definition) {
        self.definitions.insert(variable, definition);
    }

    /// The variables whose values give that of one of the model's: itself, or those of its definition.
    pub fn parts(&self, variable: u32) -> impl Iterator<Item = u32> {
        let terms = self.definitions.get(&variable).map(|definition| &definition.terms);
        terms.into_iter().flatten().map(|term| term.1).chain(terms.is_none().then_some(variable))
    }

    pub fn is_simplified(&self) -> bool {
        self.simplified && !self.infeasible
    }

    pub fn mark_simplified(&mut self) {
        self.simplified = true;
        if self.infeasible {
            self.rules.clear();
        }
    }

    pub fn is_infeasible(&self) -> bool {
        self.infeasible
    }

    pub fn fail_if(&mut self, is_contradiction: bool) {
        self.infeasible |= is_contradiction;
    }

    /// Whether a variable was fixed or merged since the last call.
    pub fn take_progress(&mut self) -> bool {
        std::mem::take(&mut self.progressed)
    }

    /// Whether so many more assignments may be tried for a table. If so, they are counted.
    pub fn may_tabulate(&mut self, assignments: i64) -> bool {
        let has_room = assignments <= MOST_TABULATED_IN_ALL - self.tabulated;
        self.tabulated += if has_room { assignments } else { 0 };
        has_room
    }

    /// The same value, as a constant or over a variable that is neither fixed nor merged.
    pub fn resolve(&self, mut operand: Operand) -> Operand {
        while self.aliases[operand.variable as usize].variable != operand.variable {
            operand = operand.over(self.aliases[operand.variable as usize]);
        }
        match self.domains[operand.variable as usize].bounds() {
            (min, max) if min == max => Operand::constant(operand.sign * min + operand.offset),
            _ => operand,
        }
    }

    /// [`resolve`](Self::resolve), shortening the chain of aliases on the way.
    pub fn resolve_mut(&mut self, operand: Operand) -> Operand {
        let mut variable = operand.variable as usize;
        while self.aliases[variable].variable as usize != variable {
            let alias = self.aliases[variable];
            self.aliases[variable] = alias.over(self.aliases[alias.variable as usize]);
            variable = self.aliases[variable].variable as usize;
        }
        self.resolve(operand)
    }

    /// Points every alias straight at the end of its chain.
    pub fn flatten_aliases(&mut self) {
        for variable in 0..self.aliases.len() {
            let alias = self.aliases[variable];
            self.aliases[variable] = alias.over(self.aliases[alias.variable as usize]);
        }
    }

    pub fn bounds(&self, operand: Operand) -> (i64, i64) {
        let operand = self.resolve(operand);
        let (min, max) = self.domains[operand.variable as usize].bounds();
        let (min, max) = if operand.sign > 0 { (min, max) } else { (-max, -min) };
        (min + operand.offset, max + operand.offset)
    }

    /// The least and the greatest value of any item.
    pub fn extent(&self, items: &[Operand]) -> (i64, i64) {
        let bounds = items.iter().map(|&item| self.bounds(item));
        bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
    }

    pub fn domain(&self, operand: Operand) -> Domain {
        let operand = self.resolve(operand);
        self.domains[operand.variable as usize].mapped(operand.sign, operand.offset)
    }

    pub fn contains(&self, operand: Operand, value: i64) -> bool {
        let operand = self.resolve(operand);
        let plain = value.checked_sub(operand.offset).and_then(|value| value.checked_mul(operand.sign));
        plain.is_some_and(|plain| self.domains[operand.variable as usize].contains(plain))
    }

    pub fn restrict(&mut self, operand: Operand, set: &Domain) {
        let operand = self.resolve_mut(operand);
        let set = set.mapped(operand.sign, -operand.sign * operand.offset);
        self.edit(operand.variable, |domain| match *set.ranges() {
            [(min, max)] => domain.clamp(min, max),
            _ => *domain = domain.intersection(&set),
        });
    }

    pub fn assign(&mut self, operand: Operand, value: i64) {
        self.restrict(operand, &Domain::range(value, value));
    }

    /// For a relation that is known to hold or to fail: sets its flag, if the mode asks for that. Returns what is
    /// left of its rule, which is nothing.
    pub fn conclude(&mut self, condition: Condition, holds: bool) -> Option<Rule> {
        if condition.mode.binds(!holds) {
            self.assign(condition.flag, holds.into());
        }
        None
    }

    /// Narrows the domain of a variable that is not merged.
    pub fn edit(&mut self, variable: u32, edit: impl FnOnce(&mut Domain)) {
        let domain = &mut self.domains[variable as usize];
        let (was_open, old) = (domain.width() > 1, (domain.bounds(), domain.ranges().len()));
        edit(domain);
        self.simplified &= old == (domain.bounds(), domain.ranges().len());
        self.infeasible |= domain.is_empty();
        self.progressed |= was_open && domain.width() == 1;
    }

    /// Makes two operands equal, by merging their variables.
    pub fn unify(&mut self, a: Operand, b: Operand) {
        let (a, b) = (self.resolve_mut(a), self.resolve_mut(b));
        let (kept, gone) = (a.min(b), a.max(b));
        // What the variable of `gone` equals.
        let alias = Operand { offset: -gone.sign * gone.offset, ..gone }.over(kept);
        if kept.variable != gone.variable {
            let domain = self.domains[gone.variable as usize].clone();
            self.restrict(alias, &domain);
            self.aliases[gone.variable as usize] = alias;
            (self.progressed, self.simplified) = (true, false);
        } else if alias.sign < 0 && alias.offset % 2 == 0 {
            self.assign(Operand::of(kept.variable), alias.offset / 2);
        } else {
            self.infeasible |= alias != Operand::of(kept.variable);
        }
    }
}
