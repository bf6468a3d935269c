//! The pigeonhole principle, which takes resolution exponential time. Puzzles and assignment problems often state
//! a bijection in one direction only, and leave the other to it.
//!
//! Let the literals of `n` disjoint clauses lie within `n` at-most-one groups. Then each clause has just one true
//! literal, and each group has one of those. With more clauses than groups there is no model.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::exclusions::Exclusions;
use super::store::{Outcome, Store, Unsatisfiable};
use crate::formula::{Clause, Lit};

/// Propagation sees through fewer groups, and more would add too many pairs.
const GROUPS: std::ops::RangeInclusive<usize> = 3..=64;

pub(super) fn complete_bijections(store: &mut Store) -> Outcome {
    let exclusions = Exclusions::new(store.variables().len(), store.clauses());
    let mut groups: Vec<Vec<Lit>> = exclusions.clone().groups(*GROUPS.start()).collect();
    groups.sort_by_key(|group| Reverse(group.len()));
    let mut groups_of = vec![Vec::new(); store.literals().len()];
    for (number, group) in groups.iter().enumerate() {
        group.iter().for_each(|literal| groups_of[literal.index()].push(number));
    }

    // For each set of groups, disjoint clauses that have a literal in each, in the order of the groups.
    let mut covered = BTreeMap::<Vec<usize>, Vec<Clause>>::new();
    for clause in store.clauses().filter(|clause| GROUPS.contains(&clause.len())) {
        let Some(cover) = cover(clause, &groups_of) else { continue };
        let (numbers, clause): (_, Clause) = cover.into_iter().unzip();
        let clauses = covered.entry(numbers).or_default();
        if !clauses.iter().flatten().any(|literal| clause.contains(literal)) {
            clauses.push(clause);
        }
        if clauses.len() > clauses[0].len() {
            return Err(Unsatisfiable);
        }
    }

    for (numbers, clauses) in covered.into_iter().filter(|(numbers, clauses)| numbers.len() == clauses.len())
    {
        for clause in &clauses {
            for (place, &one) in clause.iter().enumerate() {
                let mut others = clause[..place].iter().filter(|&&other| !exclusions.has(one, other));
                others.try_for_each(|&other| store.add(vec![!one, !other]))?;
            }
        }
        for (place, &number) in numbers.iter().enumerate() {
            let members: Clause = clauses.iter().map(|clause| clause[place]).collect();
            let unused = groups[number].iter().filter(|literal| !members.contains(literal));
            unused.for_each(|&literal| store.add_unit(!literal));
            store.add(members)?;
        }
    }
    store.propagate()
}

/// For each literal, its largest group that has no other of the clause. They are in the order of the groups.
fn cover(clause: &[Lit], groups_of: &[Vec<usize>]) -> Option<Vec<(usize, Lit)>> {
    let own_group = |&literal: &Lit| {
        let is_shared = |number: &usize| {
            let mut others = clause.iter().filter(|&&other| other != literal);
            others.any(|other| groups_of[other.index()].binary_search(number).is_ok())
        };
        groups_of[literal.index()].iter().find(|number| !is_shared(number)).map(|&number| (number, literal))
    };
    let mut cover: Vec<_> = clause.iter().map(own_group).collect::<Option<_>>()?;
    cover.sort_unstable();
    Some(cover)
}
