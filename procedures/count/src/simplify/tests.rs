//! The rules against brute force.

use std::collections::BTreeSet;

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng, rngs::StdRng};

use super::*;
use crate::formula::{Clause, Variable, normalize};
use crate::number::Number;

fn brute_force(formula: &Formula) -> Number {
    let holds = |model: u32, literal: &Lit| (model >> literal.variable() & 1 == 1) == literal.is_positive();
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

fn count(simplified: Result<Simplified, Unsatisfiable>) -> Number {
    let Ok(Simplified { factor, components }) = simplified else { return Number::ZERO };
    components.iter().map(brute_force).chain([factor]).product()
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
        assert_eq!(count(simplify(formula.clone(), None, EVERY_RULE)), brute_force(&formula), "seed {seed}");
    }
}

/// Variable `pigeon * holes + hole` puts a pigeon in a hole, and no hole takes two. Only the first `placed`
/// pigeons need one.
fn pigeons(pigeons: usize, placed: usize, holes: usize) -> Formula {
    let sits = |pigeon, hole| Lit::new(pigeon * holes + hole, true);
    let mut clauses = Vec::from_iter((0..placed).map(|one| (0..holes).map(|hole| sits(one, hole)).collect()));
    for (one, hole) in (0..pigeons).flat_map(|one| (0..holes).map(move |hole| (one, hole))) {
        clauses.extend((0..one).map(|other| vec![!sits(other, hole), !sits(one, hole)]));
    }
    Formula { variables: vec![Variable::PLAIN; pigeons * holes], clauses }
}

fn with_bijections(formula: Formula) -> Result<Simplified, Unsatisfiable> {
    let mut store = Store::new(formula)?;
    pigeonhole::complete_bijections(&mut store).map(|()| components::split(store))
}

#[test]
fn pigeons_that_fill_all_holes_leave_none_for_others() {
    assert!(with_bijections(pigeons(21, 21, 20)).is_err());
    let filled = with_bijections(pigeons(25, 20, 20)).unwrap().components.remove(0);
    // Each pigeon and each hole has a clause, and one for each pair.
    assert_eq!((filled.variables.len(), filled.clauses.len()), (20 * 20, 2 * 20 * (1 + 190)));
}

#[test]
fn the_pigeonhole_rule_keeps_the_count() {
    for seed in 0..300 {
        let mut random = StdRng::seed_from_u64(seed);
        let mut formula = pigeons(4, random.random_range(2..=4), 3);
        formula.clauses.retain(|_| random.random_bool(0.95));
        for _ in 0..random.random_range(0..8) {
            let literal = |_| Lit::new(random.random_range(0..12), random.random_bool(0.3));
            formula.clauses.push((0..2 + seed % 2).map(literal).collect());
        }
        formula.clauses.retain_mut(normalize);
        assert_eq!(count(with_bijections(formula.clone())), brute_force(&formula), "seed {seed}");
    }
}

#[test]
fn binary_clauses_are_not_resolved_into_many_long_ones() {
    let mut formula = pigeons(10, 10, 12);
    formula.variables.iter_mut().for_each(|variable| variable.existential = true);
    let mut store = Store::new(formula).unwrap();
    eliminate::eliminate(&mut store, Edges::Any, None).unwrap();
    assert_eq!(store.clauses().filter(|clause| clause.len() == 2).count(), 12 * 45);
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
