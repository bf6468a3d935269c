//! Free variables and connected components.

use super::Simplified;
use super::store::{State, Store};
use crate::formula::{Formula, Lit};

impl Store {
    pub(super) fn into_components(mut self) -> Simplified {
        self.tidy();
        let mut components = Vec::new();
        let mut renamed = vec![None; self.variables.len()];
        for start in 0..self.variables.len() {
            if self.states[start] != State::Open || renamed[start].is_some() {
                continue;
            }
            let component = self.take_component(start, &mut renamed);
            let variable = self.variables[start];
            if !component.clauses.is_empty() {
                components.push(component);
            } else if !variable.hidden {
                self.factor.weight = self.factor.weight * (variable.weight(false) + variable.weight(true));
                self.factor.doublings += 1;
            }
        }
        Simplified { factor: self.factor, components }
    }

    fn take_component(&mut self, start: usize, renamed: &mut [Option<usize>]) -> Formula {
        let mut component = Formula { variables: vec![self.variables[start]], clauses: Vec::new() };
        renamed[start] = Some(0);
        let mut pending = vec![start];
        while let Some(variable) = pending.pop() {
            for &id in self.occurrences[2 * variable..][..2].iter().flatten() {
                let mut clause = std::mem::take(&mut self.clauses[id as usize]);
                for literal in &mut clause {
                    let name = *renamed[literal.variable()].get_or_insert_with(|| {
                        pending.push(literal.variable());
                        component.variables.push(self.variables[literal.variable()]);
                        component.variables.len() - 1
                    });
                    *literal = Lit::new(name, literal.is_positive());
                }
                if !clause.is_empty() {
                    clause.sort_unstable();
                    component.clauses.push(clause);
                }
            }
        }
        component
    }
}
