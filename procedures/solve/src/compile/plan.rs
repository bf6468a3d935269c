//! A compiled model, and its propagation at the root.

use std::cell::Cell;

use super::bounds::Assumptions;
use super::emit::Sources;
use super::network::{Network, Operand};
use crate::domain::Domain;
use crate::graph::{
    Holes, Kind, Layout, Outcome, Phase, Program, Propagator, Solo, Space, Term, View, Watch,
};
use crate::legend::Legend;
use crate::{Violation, Warning};

/// The host leaves the rest of a slow fixpoint to the search, which can be stopped.
const ROOT_ROUNDS: u32 = 256;

/// A model that is ready to search: its arrays, its root node, and the way back to the model's variables.
#[derive(Debug, Default)]
pub struct Plan {
    pub(super) layout: Layout,
    pub(super) propagators: Vec<Propagator>,
    pub(super) views: Vec<View>,
    pub(super) terms: Vec<Term>,
    pub(super) numbers: Vec<i32>,
    pub(super) holes: Vec<Holes>,
    pub(super) watch_starts: Vec<u32>,
    pub(super) watches: Vec<Watch>,
    pub(super) scope_starts: Vec<u32>,
    pub(super) scopes: Vec<u32>,
    pub(super) phases: Vec<Phase>,
    pub(super) root: Vec<i32>,
    pub(super) weights: Vec<i32>,
    pub(super) objective: Option<View>,
    pub(super) infeasible: bool,
    pub(super) assumptions: Assumptions,
    /// Each variable of the model, over those of the plan.
    pub(super) model_views: Vec<View>,
    /// The variables whose values show in the output.
    pub(super) printed: Vec<u32>,
}

impl Plan {
    /// The arrays that the search reads.
    pub(crate) fn program(&self) -> Program<'_> {
        Program {
            layout: self.layout,
            propagators: self.propagators[..].into(),
            views: self.views[..].into(),
            terms: self.terms[..].into(),
            numbers: self.numbers[..].into(),
            holes: self.holes[..].into(),
            watch_starts: self.watch_starts[..].into(),
            watches: self.watches[..].into(),
            scope_starts: self.scope_starts[..].into(),
            scopes: self.scopes[..].into(),
            phases: &self.phases,
        }
    }

    /// The root node's state, or `None` if there is no solution to search for. The node may still
    /// have propagation to do.
    pub(crate) fn root(&self) -> Option<&[i32]> {
        (!self.infeasible).then_some(&self.root)
    }

    /// The first weights for [`Space::branch`]: the number of propagators on each variable.
    pub(crate) fn weights(&self) -> &[i32] {
        &self.weights
    }

    /// What to minimise: the objective, negated if the model maximises it.
    pub(crate) fn objective(&self) -> Option<View> {
        self.objective
    }

    /// Names the variables whose bounds had to be assumed, if there are any.
    pub fn warning(&self) -> Option<&Warning> {
        self.assumptions.warning.as_ref()
    }

    /// How many propagators simplification left.
    fn propagator_count(&self) -> usize {
        self.propagators.iter().filter(|propagator| propagator.kind != Kind::IDLE).count()
    }

    /// The value of each variable of the model, from a solution that [`search`](crate::search) found.
    pub fn model_values(&self, solution: &[i32]) -> Result<Vec<i64>, Violation> {
        self.legend().model_values(solution)
    }

    pub(crate) fn legend(&self) -> Legend {
        Legend {
            variables: self.layout.variables,
            propagators: self.propagator_count() as u64,
            views: self.model_views.iter().map(|view| (view.slot, view.offset)).collect(),
            printed: self.printed.clone(),
            assumes_bounds: self.assumptions.warning.is_some(),
            may_hide_better: self.assumptions.may_hide_better,
        }
    }

    pub(super) fn propagate_root(&mut self) {
        let mut cells = std::mem::take(&mut self.root);
        cells.resize(self.layout.cells as usize, 0);
        let (program, shared) = (self.program(), Cell::from_mut(&mut cells[..]).as_slice_of_cells());
        let outcome = Space::new(&program, shared).propagate(&mut Solo, ROOT_ROUNDS, &mut 0);
        self.infeasible |= matches!(outcome, Outcome::Failed { .. });
        cells.truncate(self.layout.queue as usize);
        self.root = cells;
    }
}

impl Network {
    /// Takes over the domains at a plan's root, and drops the rules that are entailed there. Says whether
    /// that makes the network any smaller.
    pub(super) fn learn_from(&mut self, plan: &Plan, sources: &Sources) -> bool {
        let (program, cells) = (plan.program(), plan.root.iter().copied().map(Cell::new).collect::<Vec<_>>());
        let space = Space::new(&program, &cells[..]);
        let mut shrank = false;
        for (place, &variable) in (0..).zip(&sources.variables) {
            let view = View::of(2 * place);
            let (min, max) = space.bounds(view);
            let domain = match space.has_holes(view) {
                true => (min..=max).filter(|&value| space.contains(view, value)).collect(),
                false => Domain::range(min, max),
            };
            shrank |= domain.width() < self.domains[variable as usize].width();
            self.restrict(Operand::of(variable), &domain);
        }
        let mut is_entailed = vec![false; self.rules.len()];
        for (index, rule) in (0..).zip(&sources.rules) {
            if let Some(rule) = *rule {
                is_entailed[rule] = space.is_retired(index);
            }
        }
        let mut verdicts = is_entailed.iter();
        self.rules.retain(|_| verdicts.next() == Some(&false));
        shrank || is_entailed.contains(&true)
    }
}
