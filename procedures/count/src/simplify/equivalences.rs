//! Equivalent literals: the cycles of the binary clauses.

use super::store::{State, Store};
use super::{Outcome, Unsatisfiable};
use crate::formula::Lit;

impl Store {
    pub(super) fn merge_equivalences(&mut self) -> Outcome {
        if self.keep_graph {
            return Ok(());
        }
        let mut replacements: Vec<Lit> = (0..self.occurrences.len()).map(Lit::from_index).collect();
        let mut merged = Vec::new();
        for class in self.equivalence_classes() {
            // A shown variable must outlive the hidden ones that equal it.
            let preference = |literal: &&Lit| (self.variables[literal.variable()].hidden, literal.variable());
            let &kept = class.iter().min_by_key(preference).expect("a class has members");
            if class.contains(&!kept) {
                return Err(Unsatisfiable);
            }
            // Each class has a mirror image.
            for literal in class.into_iter().filter(|&literal| kept.is_positive() && literal != kept) {
                self.absorb(kept.variable(), literal);
                replacements[literal.index()] = kept;
                replacements[(!literal).index()] = !kept;
                merged.extend([literal, !literal]);
            }
        }
        for literal in merged {
            for id in self.holding(literal) {
                let clause = self.delete(id);
                self.add(clause.iter().map(|literal| replacements[literal.index()]).collect())?;
            }
        }
        self.propagate()
    }

    /// Gives `kept` the weights of a literal that is true exactly when it is.
    fn absorb(&mut self, kept: usize, literal: Lit) {
        let merged = self.variables[literal.variable()];
        let kept = &mut self.variables[kept];
        kept.weights =
            [false, true].map(|value| kept.weight(value) * merged.weight(value == literal.is_positive()));
        kept.rank = kept.rank.max(merged.rank);
        self.states[literal.variable()] = State::Removed;
    }

    /// Kosaraju's algorithm. The reverse of `a → b` needs no list of its own, since it is `¬b → ¬a`.
    fn equivalence_classes(&self) -> Vec<Vec<Lit>> {
        let implied_by = |literal: Lit, id: u32| match *self.clause(id) {
            [first, other] | [other, first] if first == !literal => Some(other),
            _ => None,
        };
        let implied = |literal: Lit| {
            self.occurrences[(!literal).index()].iter().filter_map(move |&id| implied_by(literal, id))
        };
        let mut waiting = vec![false; self.occurrences.len()];
        let mut finished = Vec::new();
        let mut path = Vec::new();
        for start in (0..waiting.len()).map(Lit::from_index) {
            if !std::mem::replace(&mut waiting[start.index()], true) {
                path.push((start, implied(start)));
            }
            while let Some((literal, successors)) = path.last_mut() {
                if let Some(next) = successors.find(|next| !waiting[next.index()]) {
                    waiting[next.index()] = true;
                    path.push((next, implied(next)));
                } else {
                    finished.push(*literal);
                    path.pop();
                }
            }
        }
        let mut classes = Vec::new();
        let mut class = Vec::new();
        for start in finished.into_iter().rev() {
            let mut claim = |literal: &Lit| std::mem::take(&mut waiting[literal.index()]);
            class.clear();
            class.extend(Some(start).filter(&mut claim));
            let mut done = 0;
            while let Some(&member) = class.get(done) {
                class.extend(implied(!member).map(|literal| !literal).filter(&mut claim));
                done += 1;
            }
            if class.len() > 1 {
                classes.push(class.clone());
            }
        }
        classes
    }
}
