//! Resolves away hidden variables, and shown ones that other shown variables define.
//!
//! A defined variable has one value in each model, so adding over it is the same as OR. That works both
//! ways: a defined hidden variable that has to stay is shown, which frees its place in the order.

use super::sat::Sat;
use super::store::{State, Store};
use super::{Budget, Outcome};
use crate::formula::{Clause, Lit, normalize};

const STEPS_PER_LITERAL: usize = 200;
const MAX_RESOLUTIONS: usize = 400;
/// A variable's clauses are not examined if they have more literals than this.
const MAX_LITERALS: usize = 5000;
/// A gate with this many inputs has a truth table of 64 bits.
const TRUTH_TABLES: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

impl Store {
    pub(super) fn eliminate(&mut self) -> Outcome {
        let mut budget = self.budget(STEPS_PER_LITERAL);
        // Each change touches its neighbours, so a chain of gates falls in one pass, in any numbering.
        let mut pending: Vec<usize> =
            (0..self.variables.len()).filter(|&variable| self.touched[variable]).collect();
        pending.sort_by_key(|&variable| std::cmp::Reverse(self.frequency(variable)));
        while !budget.is_spent()
            && let Some(variable) = pending.pop()
        {
            if std::mem::take(&mut self.touched[variable]) && self.states[variable] == State::Open {
                let neighbours = self.try_eliminate(variable, &mut budget)?;
                pending
                    .extend(neighbours.into_iter().filter(|&other| self.frequency(other) <= MAX_RESOLUTIONS));
            }
        }
        Ok(())
    }

    /// Returns the variables around a change.
    fn try_eliminate(
        &mut self,
        variable: usize,
        budget: &mut Budget,
    ) -> Result<Vec<usize>, super::Unsatisfiable> {
        let [if_false, if_true] = self.variables[variable].weights;
        let hidden = self.variables[variable].hidden;
        let sides = [false, true].map(|positive| self.holding(Lit::new(variable, positive)));
        let ids = sides.concat();
        let size: usize = ids.iter().map(|&id| self.clause(id).len()).sum();
        let is_pure = hidden && sides.iter().any(Vec::is_empty);
        budget.spend(ids.len());
        if ids.is_empty() || if_false != if_true || (size > MAX_LITERALS && !is_pure) {
            return Ok(Vec::new());
        }
        budget.spend(size);
        let neighbours = self.variables_of(&ids, variable);
        if let Some(resolvents) = self.resolvents(variable, &sides, budget)
            && let Some(heir) = self.heir(&resolvents, budget)
            && (hidden || self.is_defined(variable, &ids, budget))
        {
            if let Heir::Variable(heir) = heir {
                self.variables[heir].rank = self.variables[heir].rank.max(self.variables[variable].rank);
            }
            self.factor.weight = self.factor.weight * if_true;
            self.states[variable] = State::Removed;
            ids.into_iter().for_each(|id| drop(self.delete(id)));
            resolvents.into_iter().try_for_each(|clause| self.add(clause))?;
            self.propagate()?;
        } else if hidden && self.is_defined(variable, &ids, budget) {
            self.variables[variable].hidden = false;
            neighbours.iter().for_each(|&other| self.touched[other] = true);
            self.changes += 1;
        } else {
            return Ok(Vec::new());
        }
        Ok(neighbours)
    }

    fn variables_of(&self, ids: &[u32], except: usize) -> Vec<usize> {
        let variables = ids.iter().flat_map(|&id| self.clause(id)).map(|literal| literal.variable());
        let mut variables: Vec<_> = variables.filter(|&other| other != except).collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    /// `None` if they would outnumber the clauses that they replace.
    fn resolvents(
        &self,
        variable: usize,
        [negative, positive]: &[Vec<u32>; 2],
        budget: &mut Budget,
    ) -> Option<Vec<Clause>> {
        if negative.len() * positive.len() > MAX_RESOLUTIONS {
            return None;
        }
        let mut resolvents = Vec::new();
        let mut resolvent = Vec::new();
        for (&one, &other) in negative.iter().flat_map(|one| positive.iter().map(move |other| (one, other))) {
            resolvent.clear();
            let literals = self.clause(one).iter().chain(self.clause(other));
            resolvent.extend(literals.filter(|literal| literal.variable() != variable));
            budget.spend(resolvent.len());
            if normalize(&mut resolvent) {
                resolvents.push(resolvent.clone());
            }
            if resolvents.len() > negative.len() + positive.len() {
                return None;
            }
        }
        Some(resolvents)
    }

    /// The one variable that all new edges touch: the elimination then contracts an edge to it.
    fn heir(&self, resolvents: &[Clause], budget: &mut Budget) -> Option<Heir> {
        let mut candidates: Option<Vec<usize>> = None;
        for clause in resolvents {
            for (place, one) in clause.iter().enumerate() {
                for other in &clause[..place] {
                    let edge = [one.variable(), other.variable()];
                    if self.share_a_clause(edge, budget) {
                        continue;
                    }
                    let candidates = candidates.get_or_insert_with(|| edge.to_vec());
                    candidates.retain(|end| edge.contains(end));
                    if candidates.is_empty() || self.keep_graph {
                        return None;
                    }
                }
                if budget.is_spent() {
                    return None;
                }
            }
        }
        Some(candidates.map_or(Heir::NotNeeded, |candidates| Heir::Variable(candidates[0])))
    }

    fn share_a_clause(&self, mut edge: [usize; 2], budget: &mut Budget) -> bool {
        edge.sort_by_key(|&end| self.frequency(end));
        budget.spend(self.frequency(edge[0]));
        let holds =
            |id, end| self.clause(id).binary_search_by_key(&end, |literal| literal.variable()).is_ok();
        self.occurrences[2 * edge[0]..][..2]
            .iter()
            .flatten()
            .any(|&id| holds(id, edge[1]) && holds(id, edge[0]))
    }

    /// Whether no assignment of the shown neighbours leaves `variable` free to take both values.
    fn is_defined(&self, variable: usize, ids: &[u32], budget: &mut Budget) -> bool {
        let others = |id| self.clause(id).iter().filter(|literal| literal.variable() != variable);
        let all_shown = |&id: &u32| others(id).all(|literal| !self.variables[literal.variable()].hidden);
        let ids: Vec<u32> = ids.iter().copied().filter(all_shown).collect();
        let has = |positive| ids.iter().any(|&id| self.clause(id).contains(&Lit::new(variable, positive)));
        if !has(false) || !has(true) {
            return false;
        }
        let inputs = self.variables_of(&ids, variable);
        let local = |literal: &Lit| {
            Lit::new(inputs.partition_point(|&input| input < literal.variable()), literal.is_positive())
        };
        if inputs.len() <= TRUTH_TABLES.len() {
            let table =
                |literal: Lit| TRUTH_TABLES[literal.variable()] ^ if literal.is_positive() { 0 } else { !0 };
            let clause_table = |&id| others(id).map(local).map(table).fold(0, |any, table| any | table);
            return ids.iter().map(clause_table).fold(!0, |all, table| all & table) == 0;
        }
        budget.spend(1000 + 20 * ids.len());
        let mut sat = Sat::new(inputs.len(), ids.iter().map(|&id| others(id).map(local)));
        sat.solve(None, &mut Budget(100 + 2 * inputs.len())) == Some(false)
    }
}

enum Heir {
    NotNeeded,
    Variable(usize),
}
