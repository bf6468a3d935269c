//! Rewrites long constraints with chains of OR gates. The variables of a clause, or of an at-most-one group,
//! must share a bag, so one long constraint can make a formula too wide.
//!
//! Each gate is defined by its inputs, so the count stays the same. A chain visits the literals by rank. If
//! the ranks keep each subtree together, it crosses any edge of the tree at most twice.

use rustc_hash::FxHashMap;

use crate::formula::{Formula, Lit, Variable, normalize};
use crate::graph::MAX_ROW_BITS;

/// No table could hold a longer clause.
pub(super) const LONGEST_CLAUSE: usize = MAX_ROW_BITS as usize;

/// Chains each clause of more than `longest` literals, and adds that at most one of each of `groups` holds.
pub(super) fn chain(mut formula: Formula, groups: Vec<Vec<Lit>>, longest: usize) -> Formula {
    // Leaves a rank free after each variable, for the gates that end there.
    formula.variables.iter_mut().for_each(|variable| variable.rank *= 2);
    let clauses = std::mem::take(&mut formula.clauses);
    let mut chains = Chains { formula, shared_gates: FxHashMap::default() };
    for mut group in groups {
        chains.sort(&mut group);
        let mut prefix = group[0];
        for (place, &literal) in group.iter().enumerate().skip(1) {
            chains.formula.clauses.push(vec![!prefix, !literal]);
            if let Some(&next) = group.get(place + 1) {
                let gate = chains.or(prefix, literal, next);
                chains.shared_gates.insert([prefix, literal], gate);
                prefix = gate;
            }
        }
    }
    for mut clause in clauses {
        if clause.len() > longest {
            chains.sort(&mut clause);
            let pairs = clause[1..clause.len() - 1].windows(2);
            let prefix = pairs.fold(clause[0], |prefix, pair| chains.or(prefix, pair[0], pair[1]));
            clause.splice(..clause.len() - 2, [prefix]);
        }
        chains.formula.clauses.push(clause);
    }
    let mut chained = chains.formula;
    chained.clauses.retain_mut(normalize);
    chained.set_order(&chained.order());
    chained
}

/// Chains each clause of more than `longest` literals.
pub(crate) fn shorten_clauses(formula: Formula, longest: usize) -> Formula {
    chain(formula, Vec::new(), longest)
}

struct Chains {
    formula: Formula,
    /// Those of the groups, by their inputs. The clause of an exactly-one constraint needs the same ones.
    shared_gates: FxHashMap<[Lit; 2], Lit>,
}

impl Chains {
    /// Projected literals first, so that their gates are projected too.
    fn sort(&self, literals: &mut [Lit]) {
        literals.sort_by_key(|literal| {
            let variable = &self.formula.variables[literal.variable()];
            (variable.existential, variable.rank, *literal)
        });
    }

    /// A gate for `prefix` or `input`, which is eliminated right after `next`.
    fn or(&mut self, prefix: Lit, input: Lit, next: Lit) -> Lit {
        if let Some(&gate) = self.shared_gates.get(&[prefix, input]) {
            return gate;
        }
        let Formula { variables, clauses } = &mut self.formula;
        let gate = Lit::new(variables.len(), true);
        variables.push(Variable {
            existential: variables[input.variable()].existential,
            rank: variables[next.variable()].rank + 1,
            ..Variable::PLAIN
        });
        clauses.extend([vec![!gate, prefix, input], vec![gate, !prefix], vec![gate, !input]]);
        gate
    }
}
