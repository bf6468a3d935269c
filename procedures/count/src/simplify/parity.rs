//! Recognises parity constraints among the clauses, and solves them by Gaussian elimination.
//!
//! A *private* variable is in no other clause. One equation defines it, and goes with it, once that has been
//! added to all others that have it. So a purely linear system vanishes, however wide it is.

use std::collections::BTreeMap;

use num_bigint::BigUint;

use super::store::{Outcome, Store};
use crate::formula::Lit;

/// An equation of `n` variables takes `2^(n - 1)` clauses, so files cut longer ones into pieces.
const MAX_VARIABLES: usize = 12;
/// A system is left alone if its elimination could take more operations on words than this.
const MAX_WORK: usize = 1 << 31;
/// The literals in the clauses of an equation of three variables, of which longer ones are made.
const LITERALS_PER_PIECE: usize = 12;

/// An even number of the columns is true. Column 0 is the constant true, and `c + 1` is `System::variables[c]`.
type Equation = BigUint;

struct System {
    /// In order.
    variables: Vec<usize>,
    equations: Vec<Equation>,
    /// The clauses that the equations came from.
    ids: Vec<u32>,
}

pub(super) fn solve_parities(store: &mut Store) -> Outcome {
    store.purge_occurrences();
    let Some(mut system) = System::find(store) else { return Ok(()) };
    let eliminated = system.eliminate_private(store);
    let size_before: usize = system.ids.iter().map(|&id| store.clause(id).len()).sum();
    let pieces: usize = system.equations.iter().map(|equation| system.members(equation).count()).sum();
    if !eliminated.is_empty() && pieces * LITERALS_PER_PIECE <= size_before {
        system.ids.iter().for_each(|&id| drop(store.delete(id)));
        eliminated
            .into_iter()
            .try_for_each(|variable| store.resolve_variable(variable, &[], Vec::new(), None))?;
        system.equations.iter().try_for_each(|equation| system.write(equation, store))?;
    }
    // Units, equivalences and contradictions cost nothing to add.
    system.reduce();
    let mut short = system.equations.iter().filter(|equation| system.members(equation).count() <= 2);
    short.try_for_each(|equation| system.write(equation, store))?;
    store.propagate()
}

impl System {
    fn find(store: &Store) -> Option<Self> {
        // The clauses by their variables, and by whether they rule out an assignment of even parity.
        let mut groups = BTreeMap::<(Vec<usize>, bool), Vec<u32>>::new();
        for id in store.clause_ids() {
            let clause = store.clause(id);
            let is_frequent = |&literal: &Lit| {
                [literal, !literal]
                    .iter()
                    .all(|&side| store.occurrences(side).len() >= 1 << (clause.len() - 2))
            };
            if (3..=MAX_VARIABLES).contains(&clause.len()) && clause.iter().all(is_frequent) {
                let is_odd = clause.iter().filter(|literal| !literal.is_positive()).count() % 2 == 0;
                let variables = clause.iter().map(|literal| literal.variable()).collect();
                groups.entry((variables, is_odd)).or_default().push(id);
            }
        }
        groups.retain(|(variables, _), ids| {
            ids.sort_by_key(|&id| store.clause(id));
            ids.chunk_by(|&one, &other| store.clause(one) == store.clause(other)).count()
                == 1 << (variables.len() - 1)
        });
        let mut variables: Vec<usize> = groups.keys().flat_map(|(variables, _)| variables.clone()).collect();
        variables.sort_unstable();
        variables.dedup();
        if groups.is_empty() || groups.len().pow(2).saturating_mul(variables.len().div_ceil(64)) > MAX_WORK {
            return None;
        }
        let equation = |(members, is_odd): &(Vec<usize>, bool)| {
            let mut equation = Equation::from(*is_odd);
            for member in members {
                equation.set_bit(variables.partition_point(|other| other <= member) as u64, true);
            }
            equation
        };
        let equations = groups.keys().map(equation).collect();
        let mut ids: Vec<u32> = groups.into_values().flatten().collect();
        ids.sort_unstable();
        Some(Self { variables, equations, ids })
    }

    fn members(&self, equation: &Equation) -> impl Iterator<Item = usize> {
        let mut rest = equation >> 1u8;
        std::iter::from_fn(move || {
            let column = rest.trailing_zeros()?;
            rest.set_bit(column, false);
            Some(self.variables[column as usize])
        })
    }

    /// Adds `pivot` to the equations that have `column`.
    fn clear_column(&mut self, column: u64, pivot: &Equation) {
        self.equations.iter_mut().filter(|other| other.bit(column)).for_each(|other| *other ^= pivot);
    }

    /// Returns the variables that went with an equation each.
    fn eliminate_private(&mut self, store: &Store) -> Vec<usize> {
        let is_existential = |variable: usize| store.variables()[variable].existential;
        let is_private = |&(_, variable): &(u64, usize)| {
            let [if_false, if_true] = &store.variables()[variable].weights;
            let mut ids = Lit::both(variable).into_iter().flat_map(|literal| store.occurrences(literal));
            if_false == if_true && ids.all(|id| self.ids.binary_search(id).is_ok())
        };
        let mut private: Vec<_> = (1..).zip(self.variables.iter().copied()).filter(is_private).collect();
        private.sort_by_key(|&(_, variable)| !is_existential(variable));
        let mut eliminated = Vec::new();
        for (column, variable) in private {
            // Only projected variables can define a projected one.
            let defines = |equation: &Equation| {
                equation.bit(column)
                    && (is_existential(variable) || !self.members(equation).any(is_existential))
            };
            if let Some(place) = self.equations.iter().position(defines) {
                let pivot = self.equations.swap_remove(place);
                self.clear_column(column, &pivot);
                eliminated.push(variable);
            }
        }
        eliminated
    }

    /// Brings the equations into reduced row echelon form.
    fn reduce(&mut self) {
        for _ in 0..self.equations.len() {
            // The equation that has waited longest is first, and each goes to the back when it is done.
            let pivot = self.equations.remove(0);
            if let Some(column) = pivot.bits().checked_sub(1) {
                self.clear_column(column, &pivot);
                self.equations.push(pivot);
            }
        }
    }

    /// Adds an equation's clauses. A long one becomes a chain, with a new variable for each partial sum.
    fn write(&self, equation: &Equation, store: &mut Store) -> Outcome {
        let mut members: Vec<usize> = self.members(equation).collect();
        // The last are summed first. With the projected ones there, their sums are projected too.
        members
            .sort_by_key(|&member| (!store.variables()[member].existential, store.variables()[member].rank));
        while let [_, _, .., next, last] = members[..] {
            let (existential, rank) = (store.variables()[next].existential, store.variables()[next].rank);
            let sum = store.add_variable(existential, rank);
            add_clauses(&[next, last, sum], false, store)?;
            members.splice(members.len() - 2.., [sum]);
        }
        add_clauses(&members, equation.bit(0), store)
    }
}

/// Rules out each assignment of `variables` whose parity is wrong.
fn add_clauses(variables: &[usize], is_odd: bool, store: &mut Store) -> Outcome {
    let mut wrong = (0u32..1 << variables.len()).filter(|values| (values.count_ones() % 2 == 1) != is_odd);
    wrong.try_for_each(|values| {
        store.add(
            (0..).zip(variables).map(|(bit, &variable)| Lit::new(variable, values >> bit & 1 == 0)).collect(),
        )
    })
}
