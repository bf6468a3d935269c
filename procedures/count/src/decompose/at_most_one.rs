//! Finds the at-most-one groups that are better written as chains.

use crate::formula::{Formula, Lit};
use crate::simplify::Exclusions;

/// A smaller group fits a bag as well as its chain would.
const LEAST_GROUP: usize = 8;

fn exclusions(formula: &Formula) -> Exclusions {
    Exclusions::new(formula.variables.len(), formula.clauses.iter().map(Vec::as_slice))
}

/// Whether [`take_groups`] would find any.
pub(super) fn has_group(formula: &Formula, longest: usize) -> bool {
    exclusions(formula).groups(LEAST_GROUP.max(longest + 1)).next().is_some()
}

/// Finds groups of more than `longest` literals, and removes their clauses.
pub(super) fn take_groups(formula: &mut Formula, longest: usize) -> Vec<Vec<Lit>> {
    let mut exclusions = exclusions(formula);
    let groups = exclusions.groups(LEAST_GROUP.max(longest + 1)).collect();
    formula.clauses.retain(|clause| match clause[..] {
        [one, other] => exclusions.has(!one, !other),
        _ => true,
    });
    groups
}
