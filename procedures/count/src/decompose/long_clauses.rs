//! Shortens clauses. A clause's variables must share a bag, so one long clause can make a formula too wide.

use crate::formula::{Formula, Lit, Variable, normalize};
use crate::graph::MAX_ROW_BITS;

/// No table could hold a longer clause.
pub(super) const LONGEST_CLAUSE: usize = MAX_ROW_BITS as usize;

/// Rewrites each clause of more than `longest` literals as a chain of OR gates. Each gate is defined by its
/// inputs, so the count stays the same.
///
/// The chain visits the literals by rank. If the ranks keep each subtree together, it crosses any edge of
/// the tree at most twice.
pub(super) fn chain(formula: &Formula, longest: usize) -> Formula {
    let mut variables = formula.variables.clone();
    // Leaves a rank free after each variable, for the gates that end there.
    variables.iter_mut().for_each(|variable| variable.rank *= 2);
    let mut clauses = Vec::new();
    for mut clause in formula.clauses.iter().cloned() {
        if clause.len() > longest {
            // Projected literals first, so that their gates are projected too.
            clause.sort_by_key(|literal| {
                (variables[literal.variable()].existential, variables[literal.variable()].rank)
            });
            let mut prefix = clause[0];
            for pair in clause[1..clause.len() - 1].windows(2) {
                let gate = Lit::new(variables.len(), true);
                let [input, next] = [pair[0], pair[1]].map(|literal| variables[literal.variable()]);
                variables.push(Variable {
                    existential: input.existential,
                    rank: next.rank + 1,
                    ..Variable::PLAIN
                });
                clauses.extend([vec![!gate, prefix, pair[0]], vec![gate, !prefix], vec![gate, !pair[0]]]);
                prefix = gate;
            }
            clause.splice(..clause.len() - 2, [prefix]);
        }
        clauses.push(clause);
    }
    clauses.retain_mut(normalize);
    let mut chained = Formula { variables, clauses };
    chained.set_order(&chained.order());
    chained
}
