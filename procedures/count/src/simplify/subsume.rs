//! Subsumption, and strengthening by self-subsuming resolution.

use super::Outcome;
use super::store::Store;
use crate::formula::Lit;

const STEPS_PER_LITERAL: usize = 100;

enum Effect {
    Subsumes,
    Removes(Lit),
}

fn effect(short: &[Lit], long: &[Lit]) -> Option<Effect> {
    if short.len() > long.len() {
        return None;
    }
    let mut effect = Effect::Subsumes;
    let mut rest = long.iter();
    for &literal in short {
        match (*rest.find(|other| other.variable() >= literal.variable())?, &effect) {
            (same, _) if same == literal => {}
            (opposite, Effect::Subsumes) if opposite == !literal => effect = Effect::Removes(opposite),
            _ => return None,
        }
    }
    Some(effect)
}

impl Store {
    pub(super) fn subsume(&mut self) -> Outcome {
        let mut budget = self.budget(STEPS_PER_LITERAL);
        while !budget.is_spent()
            && let Some(id) = self.fresh.pop()
        {
            let Some(&rarest) =
                self.clause(id).iter().min_by_key(|literal| self.frequency(literal.variable()))
            else {
                continue;
            };
            budget.spend(self.clause(id).len());
            for literal in [rarest, !rarest] {
                for place in 0..self.occurrences[literal.index()].len() {
                    let other = self.occurrences[literal.index()][place];
                    budget.spend(1 + self.clause(other).len() / 4);
                    match effect(self.clause(id), self.clause(other)).filter(|_| other != id) {
                        Some(Effect::Subsumes) => drop(self.delete(other)),
                        Some(Effect::Removes(literal)) => self.strengthen(other, literal),
                        None => {}
                    }
                }
            }
            self.propagate()?;
        }
        Ok(())
    }

    /// At least the number of clauses with this variable.
    pub(super) fn frequency(&self, variable: usize) -> usize {
        self.occurrences[2 * variable..][..2].iter().map(Vec::len).sum()
    }
}
