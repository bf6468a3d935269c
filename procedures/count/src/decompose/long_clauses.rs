//! A clause is a clique, so a long one alone can put a formula out of reach.

use crate::formula::{Formula, Lit, Variable, normalize};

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
            // Shown literals first, so that their gates are shown too.
            clause.sort_by_key(|literal| {
                (variables[literal.variable()].hidden, variables[literal.variable()].rank)
            });
            let mut so_far = clause[0];
            for pair in clause[1..clause.len() - 1].windows(2) {
                let gate = Lit::new(variables.len(), true);
                let [input, next] = [pair[0], pair[1]].map(|literal| variables[literal.variable()]);
                variables.push(Variable { hidden: input.hidden, rank: next.rank + 1, ..Variable::PLAIN });
                clauses.extend([vec![!gate, so_far, pair[0]], vec![gate, !so_far], vec![gate, !pair[0]]]);
                so_far = gate;
            }
            clause.splice(..clause.len() - 2, [so_far]);
        }
        clauses.push(clause);
    }
    clauses.retain_mut(normalize);
    let mut chained = Formula { variables, clauses };
    chained.set_order(&chained.order());
    chained
}
