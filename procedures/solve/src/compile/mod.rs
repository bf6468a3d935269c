//! From a [`Model`] to a [`Plan`].
//!
//! The model is lowered to an intermediate representation, the IR, its unbounded variables get bounds, and
//! those past 32 bits are split.
//! Then three steps repeat: the IR is simplified; it is emitted as the arrays that the device reads; and their
//! root node is propagated, which may narrow the IR again.

mod all_different;
mod arrays;
mod bounds;
mod differences;
mod emit;
mod group;
mod inline;
mod ir;
mod long;
mod lower;
mod objective;
mod options;
mod parallel;
mod phases;
mod plan;
mod pool;
mod root;
mod rows;
mod rule;
mod simplify;
mod solution_map;
mod variables;
mod watches;

pub(crate) use self::arrays::{Arrays, RowArrays, SearchHints};
pub(crate) use self::bounds::confines_better;
pub use self::options::CompileOptions;
pub use self::plan::Plan;
use self::simplify::simplify;
pub(crate) use self::solution_map::{SolutionMap, Sums};
use crate::error::InputError;
use crate::model::Model;

/// How often the three steps run at most. More would find little, and the search finds that too.
const REPEATS: usize = 3;

/// Simplifies a model and lays it out for the search.
pub fn compile(model: &Model, options: CompileOptions) -> Result<Plan, InputError> {
    let mut ir = lower::lower(model)?;
    let assumptions = bounds::bound_variables(&mut ir, model)?;
    long::split_variables(&mut ir, model)?;
    simplify(&mut ir);
    differences::propagate(&mut ir);
    parallel::compare_sums(&mut ir);
    simplify(&mut ir);
    all_different::decompose(&mut ir, model, options.pair_limit);
    let mut repeats = 1..REPEATS;
    loop {
        simplify(&mut ir);
        let (mut arrays, sources) = emit::emit(model, &ir, options)?;
        let may_be_feasible = !ir.is_infeasible() && root::propagate(&mut arrays);
        if !may_be_feasible || repeats.next().is_none() || !root::feed_back(&mut ir, &arrays, &sources) {
            if may_be_feasible {
                phases::add(&mut arrays, model, &ir, &sources, options.free_search);
                arrays.rows = rows::rows(&arrays);
            }
            let map = SolutionMap::new(model, &ir, &arrays, &sources.views, &assumptions);
            return Ok(Plan::new(may_be_feasible.then_some(arrays), map, assumptions.warning));
        }
    }
}
