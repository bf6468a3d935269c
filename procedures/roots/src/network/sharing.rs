//! Common subexpressions that differ in how they are written: sums within longer sums.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::terms::{Atom, AtomId, Power, Sum};
use crate::error::Cause;
use crate::expression::{Expressions, Id};
use crate::graph::Operation;

/// Rewrites sums in terms of each other, where that makes them shorter.
pub(super) fn share_sums(
    expressions: &mut Expressions,
    atoms: &mut Vec<Atom>,
    rows: &mut [Sum],
) -> Result<(), Cause> {
    share_operands(expressions, atoms, rows)?;
    share_common_parts(expressions, atoms, rows)
}

/// Takes `part`, which is the atom `id`, out of `sum` so many times, and puts that atom in.
fn substitute(
    expressions: &mut Expressions,
    sum: &Sum,
    id: AtomId,
    part: &Sum,
    times: Id,
) -> Result<Sum, Cause> {
    let (mut rest, negated) = (sum.clone(), expressions.unary(Operation::Neg, times)?);
    for (&power, &coefficient) in &part.terms {
        let taken = expressions.binary(Operation::Mul, coefficient, times)?;
        if rest.terms.get(&power) == Some(&taken) {
            rest.terms.remove(&power);
        } else {
            let taken = expressions.unary(Operation::Neg, taken)?;
            rest.add_term(expressions, power, taken)?;
        }
    }
    rest.add(expressions, &Sum { constant: part.constant, terms: BTreeMap::new() }, negated)?;
    rest.add_term(expressions, Power::first(id), times).map(|()| rest)
}

fn has_several_atoms(sum: &Sum) -> bool {
    sum.terms.keys().next().map(|power| power.base) != sum.terms.keys().next_back().map(|power| power.base)
}

/// With `(x − z)³` and `sin(x − y − z)`, the latter becomes `sin((x − z) − y)`.
fn share_operands(expressions: &mut Expressions, atoms: &mut [Atom], rows: &mut [Sum]) -> Result<(), Cause> {
    // The rows follow the atoms.
    let operands = atoms.iter_mut().map(|atom| if let Atom::Sum(sum) = atom { Some(sum) } else { None });
    let mut sums: Vec<Option<&mut Sum>> = operands.collect();
    let mut parts: Vec<AtomId> = (0..sums.len()).collect();
    parts.sort_by_key(|&id| sums[id].as_ref().map(|sum| sum.terms.len()));
    sums.extend(rows.iter_mut().map(Some));
    let mut holders = HashMap::<Power, BTreeSet<usize>>::new();
    for (index, sum) in sums.iter().enumerate() {
        for &power in sum.iter().flat_map(|sum| sum.terms.keys()) {
            holders.entry(power).or_default().insert(index);
        }
    }
    for id in parts {
        let Some(part) = sums[id].as_deref().filter(|sum| has_several_atoms(sum)).cloned() else { continue };
        let Some((first, &leading)) = part.terms.first_key_value() else { continue };
        for holder in holders[first].clone().into_iter().filter(|&holder| holder != id) {
            let Some(sum) = sums[holder].as_deref_mut() else { continue };
            if !part.terms.keys().all(|power| sum.terms.contains_key(power)) {
                continue;
            }
            let Some(times) = expressions.ratio(sum.terms[first], leading) else { continue };
            let rewritten = substitute(expressions, sum, id, &part, times)?;
            if part.terms.keys().all(|power| !rewritten.terms.contains_key(power)) {
                *sum = rewritten;
                holders.entry(Power::first(id)).or_default().insert(holder);
            }
        }
    }
    Ok(())
}

/// Where many rows are one long sum but for a few terms, that sum becomes an atom. The rows `xᵢ² + Σⱼ xⱼ` then have
/// two terms each, and their Jacobian is sparse.
fn share_common_parts(
    expressions: &mut Expressions,
    atoms: &mut Vec<Atom>,
    rows: &mut [Sum],
) -> Result<(), Cause> {
    const FEWEST_ROWS: usize = 3;
    let mut holders = HashMap::<(Power, Id), Vec<usize>>::new();
    for (row, sum) in rows.iter().enumerate() {
        sum.terms.iter().for_each(|(&power, &factor)| holders.entry((power, factor)).or_default().push(row));
    }
    let (mut is_done, one) = (vec![false; rows.len()], expressions.exact(1.0));
    for seed in 0..rows.len() {
        if is_done[seed] || rows[seed].terms.len() <= FEWEST_ROWS {
            continue;
        }
        let sharers = rows[seed].terms.iter().flat_map(|(&power, &factor)| &holders[&(power, factor)]);
        let group = majority(sharers.copied().filter(|&row| !is_done[row]), rows[seed].terms.len());
        let terms = group.iter().flat_map(|&row| &rows[row].terms).map(|(&power, &factor)| (power, factor));
        let part =
            Sum { terms: majority(terms, group.len()).into_iter().collect(), ..Sum::zero(expressions) };
        let mut shortened = Vec::new();
        for &row in &group {
            let rewritten = substitute(expressions, &rows[row], atoms.len(), &part, one)?;
            if 2 * rewritten.terms.len() <= rows[row].terms.len() {
                shortened.push((row, rewritten));
            }
        }
        // In a band, each sum would serve only its few neighbours.
        if shortened.len() >= FEWEST_ROWS && 2 * shortened.len() > part.terms.len() {
            atoms.push(Atom::Sum(part));
            for (row, rewritten) in shortened {
                (rows[row], is_done[row]) = (rewritten, true);
            }
        }
    }
    Ok(())
}

/// The items that more than half of the `voters` name.
fn majority<T: Ord>(votes: impl Iterator<Item = T>, voters: usize) -> Vec<T> {
    let mut counts = BTreeMap::new();
    votes.for_each(|item| *counts.entry(item).or_insert(0) += 1);
    counts.into_iter().filter(|&(_, count)| 2 * count > voters).map(|(item, _)| item).collect()
}
