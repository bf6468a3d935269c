//! Rewrites a formula as a factor times smaller, independent formulas, with the same count.
//!
//! Each pass has a budget that is linear in the formula, or a deadline if it asks the SAT solver.

mod backbone;
mod blocked;
mod budget;
mod components;
mod defined;
mod edges;
mod eliminate;
mod equivalences;
mod parity;
mod probe;
mod store;
mod subsume;
mod vivify;

pub(crate) use components::Simplified;
pub(crate) use edges::Edges;

use std::time::{Duration, Instant};

use crate::formula::{Formula, Lit};
use crate::sat::Oracle;
use store::{Outcome, Store, Unsatisfiable};

/// One rule's changes enable the others, but late rounds seldom find much.
const MAX_ROUNDS: usize = 12;
/// What each pass of the SAT solver gets under [`Effort::Probing`], for each literal.
const SOLVER_TIME_PER_LITERAL: Duration = Duration::from_micros(1);

/// Which rules are used. Each effort includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) enum Effort {
    /// Units, equivalences, subsumption, and elimination.
    #[default]
    Rewriting,
    /// Parity, probing and blocked clauses; and a moment of the SAT solver for the backbone and definitions.
    Probing,
    /// About this long of the SAT solver on all threads, for vivification and elimination too.
    Solving(Duration),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rules {
    pub effort: Effort,
    pub edges: Edges,
}

/// Simplifies `formula` with `assumption` set to true.
pub(crate) fn simplify(
    formula: Formula,
    assumption: Option<Lit>,
    rules: Rules,
) -> Result<Simplified, Unsatisfiable> {
    let mut store = Store::new(formula)?;
    assumption.into_iter().for_each(|literal| store.add_unit(literal));
    rewrite(&mut store, rules.edges)?;
    if rules.effort > Effort::Rewriting {
        reason(&mut store, rules)?;
    }
    Ok(components::split(store))
}

/// Applies the cheap rules until they change nothing.
fn rewrite(store: &mut Store, edges: Edges) -> Outcome {
    store.propagate()?;
    for _ in 0..MAX_ROUNDS {
        let before = store.changes();
        if edges != Edges::Kept {
            equivalences::merge_equivalences(store)?;
        }
        subsume::subsume(store)?;
        eliminate::eliminate(store, edges, None)?;
        if store.changes() == before {
            break;
        }
    }
    Ok(())
}

/// Applies each of the costly rules once.
fn reason(store: &mut Store, Rules { effort, edges }: Rules) -> Outcome {
    let (pass, threads) = match effort {
        Effort::Solving(time) => (time / 4, rayon::current_num_threads()),
        _ => (SOLVER_TIME_PER_LITERAL * (store.size() as u32 + 1000), 1),
    };
    let deadline = || Instant::now() + pass;
    if edges != Edges::Kept {
        parity::solve_parities(store)?;
    }
    probe::probe(store, edges == Edges::Kept)?;
    backbone::fix_backbone(store, deadline(), threads)?;
    rewrite(store, edges)?;
    defined::project_defined(store, deadline());
    // Only now, since a definition may need a clause that is blocked.
    blocked::delete_blocked(store);
    if effort > Effort::Probing {
        vivify::strengthen(store, deadline())?;
        rewrite(store, edges)?;
    }
    probe::vivify(store)?;
    if effort > Effort::Probing {
        let mut oracle = Oracle::until(deadline(), store.variables().len(), store.clauses());
        eliminate::eliminate(store, edges, Some(&mut oracle))?;
    }
    rewrite(store, edges)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::seq::SliceRandom;
    use rand::{Rng, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::formula::{Clause, Variable, normalize};
    use crate::number::Number;

    fn brute_force(formula: &Formula) -> Number {
        let holds =
            |model: u32, literal: &Lit| (model >> literal.variable() & 1 == 1) == literal.is_positive();
        let is_model = |&model: &u32| {
            formula.clauses.iter().all(|clause| clause.iter().any(|literal| holds(model, literal)))
        };
        let projected = || formula.variables.iter().enumerate().filter(|(_, variable)| !variable.existential);
        let mask: u32 = projected().map(|(index, _)| 1 << index).sum();
        let models =
            BTreeSet::from_iter((0..1 << formula.variables.len()).filter(is_model).map(|model| model & mask));
        let weight = |model: u32| {
            projected().map(|(index, variable)| variable.weight(model >> index & 1 == 1).clone()).product()
        };
        models.into_iter().map(weight).sum()
    }

    /// The clauses that make an odd number of `literals` true.
    fn parity(literals: &[Lit]) -> impl Iterator<Item = Clause> {
        let flip = move |flips: u32| {
            (0..).zip(literals).map(|(bit, &it)| if flips >> bit & 1 == 1 { !it } else { it }).collect()
        };
        (0..1u32 << literals.len()).filter(|flips| flips.count_ones() % 2 == 0).map(flip)
    }

    fn random_formula(random: &mut StdRng) -> Formula {
        let (count, existential) = (random.random_range(5..=11), [0.0, 0.3, 0.6][random.random_range(0..3)]);
        let variable = |_| match (random.random_bool(existential), random.random_range(0..4)) {
            (true, _) => Variable { existential: true, ..Variable::PLAIN },
            (false, 0) => Variable { weights: [2, 5].map(Number::Small), ..Variable::PLAIN },
            (false, weight) => Variable { weights: [weight; 2].map(Number::Small), ..Variable::PLAIN },
        };
        let mut formula = Formula { variables: (0..count).map(variable).collect(), clauses: Vec::new() };
        let parities = random.random_range(0..count / 2 + 2);
        for constraint in 0..parities + random.random_range(0..=4 * count / (1 + parities)) {
            let mut literals: Clause = (0..count).map(|index| Lit::new(index, random.random())).collect();
            literals.shuffle(random);
            literals.truncate(random.random_range(3..=5 - usize::from(constraint >= parities)));
            if constraint < parities {
                formula.clauses.extend(parity(&literals))
            } else {
                formula.clauses.push(literals)
            }
        }
        formula.clauses.retain_mut(normalize);
        formula
    }

    const EVERY_RULE: Rules = Rules { effort: Effort::Solving(Duration::from_secs(60)), edges: Edges::Any };

    #[test]
    fn the_costliest_rules_keep_the_count() {
        for seed in 0..1000 {
            let formula = random_formula(&mut StdRng::seed_from_u64(seed));
            let count = simplify(formula.clone(), None, EVERY_RULE).map_or(
                Number::ZERO,
                |Simplified { factor, components }| {
                    components.iter().map(brute_force).chain([factor]).product()
                },
            );
            assert_eq!(count, brute_force(&formula), "seed {seed}");
        }
    }

    #[test]
    fn variables_that_are_defined_only_together_become_projected() {
        // Three parities of the existential 0, 1 and 2 are projected, and no single one defines any of them.
        let sums = [&[0, 1, 3][..], &[1, 2, 4], &[0, 1, 2, 5]];
        let sums = sums.map(|sum| Vec::from_iter(sum.iter().map(|&variable| Lit::new(variable, true))));
        let variables = (0..6).map(|index| Variable { existential: index < 3, ..Variable::PLAIN }).collect();
        let mut store =
            Store::new(Formula { variables, clauses: sums.iter().flat_map(|sum| parity(sum)).collect() })
                .unwrap();
        defined::project_defined(&mut store, Instant::now() + Duration::from_secs(60));
        assert!(store.variables().iter().all(|variable| !variable.existential));
    }
}
