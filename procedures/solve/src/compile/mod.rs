//! From a [`Model`] to a [`Plan`].
//!
//! The model is lowered to a network of a few kinds of rule, and its unbounded variables get bounds.
//! Then, in turns, the network is simplified, laid out as a plan, and propagated by the code that will
//! search it; what that propagation finds goes back into the network.

mod all_different;
mod bounds;
mod emit;
mod linear;
mod lower;
mod network;
mod plan;
mod simplify;
mod store;
mod strategy;
mod watches;

pub use plan::Plan;

use crate::{InputError, Model};

/// How to compile a model.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CompileOptions {
    /// `-f`: search in the solver's own order.
    pub free_search: bool,
    /// A propagator over more items than this takes the whole group of lanes, and not just one. The
    /// limit falls to a quarter where so few are long that the other lanes would only wait for them.
    pub narrow_limit: usize,
    /// Each `all_different` is stated as pairs too, if the model then has at most so many. A pair takes
    /// two bits of every node.
    pub pair_limit: usize,
}

impl Default for CompileOptions {
    fn default() -> Self {
        Self { free_search: false, narrow_limit: 32, pair_limit: 8192 }
    }
}

/// Later turns find little, and the search finds that too.
const TURNS: usize = 3;

/// Simplifies a model and lays it out for the search.
pub fn compile(model: &Model, options: CompileOptions) -> Result<Plan, InputError> {
    let mut network = lower::lower(model)?;
    let assumptions = network.bound_variables(model)?;
    network.simplify();
    network.divide_all_differents(options.pair_limit);
    let mut turns = 1..TURNS;
    loop {
        network.simplify();
        let (mut plan, sources) = emit::emit(model, &network, options)?;
        plan.assumptions = assumptions.clone();
        plan.propagate_root();
        if plan.infeasible || turns.next().is_none() || !network.learn_from(&plan, &sources) {
            return Ok(plan);
        }
    }
}
