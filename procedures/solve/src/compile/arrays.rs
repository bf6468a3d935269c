//! What the device gets of a plan.

use crate::graph::program::{Bitset, Layout, Program, Propagator, Term, View, Watch};
use crate::graph::strategy::Phase;

/// The arrays of a [`Program`], which describes them, and the state from which the search starts.
#[derive(Debug, Default)]
pub(crate) struct Arrays {
    pub layout: Layout,
    pub propagators: Vec<Propagator>,
    pub views: Vec<View>,
    pub terms: Vec<Term>,
    pub numbers: Vec<i32>,
    pub bitsets: Vec<Bitset>,
    pub watch_starts: Vec<u32>,
    pub watches: Vec<Watch>,
    pub scope_starts: Vec<u32>,
    pub scopes: Vec<u32>,
    pub phases: Vec<Phase>,
    /// The root node's state. It may still have propagation to do.
    pub root: Vec<i32>,
    /// The first weights for `dom_w_deg`: the number of propagators on each variable.
    pub weights: Vec<i32>,
    /// What to minimise: the objective, negated if the model maximises it.
    pub objective: Option<View>,
}

impl Arrays {
    pub fn program(&self) -> Program<'_> {
        Program {
            layout: self.layout,
            propagators: self.propagators[..].into(),
            views: self.views[..].into(),
            terms: self.terms[..].into(),
            numbers: self.numbers[..].into(),
            bitsets: self.bitsets[..].into(),
            watch_starts: self.watch_starts[..].into(),
            watches: self.watches[..].into(),
            scope_starts: self.scope_starts[..].into(),
            scopes: self.scopes[..].into(),
            phases: &self.phases,
        }
    }
}
