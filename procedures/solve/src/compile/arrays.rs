//! What the device gets of a plan.

use crate::graph::array::Array;
use crate::graph::index_check::IndexCheck;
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
    pub fn program<'a>(&'a self, check: &'a IndexCheck) -> Program<'a> {
        Program {
            layout: self.layout,
            propagators: Array::new(&self.propagators, check),
            views: Array::new(&self.views, check),
            terms: Array::new(&self.terms, check),
            numbers: Array::new(&self.numbers, check),
            bitsets: Array::new(&self.bitsets, check),
            watch_starts: Array::new(&self.watch_starts, check),
            watches: Array::new(&self.watches, check),
            scope_starts: Array::new(&self.scope_starts, check),
            scopes: Array::new(&self.scopes, check),
            phases: &self.phases,
            check,
        }
    }
}
