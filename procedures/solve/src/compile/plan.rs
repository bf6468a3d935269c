//! The result of compiling.

use super::arrays::Arrays;
use super::solution_map::SolutionMap;
use crate::error::Warning;
use crate::model::Violation;

/// A model that is ready to search: its arrays, its root node, and the way back to the model's variables.
#[derive(Debug, Default)]
pub struct Plan {
    arrays: Option<Arrays>,
    map: SolutionMap,
    warning: Option<Warning>,
}

impl Plan {
    pub(super) fn new(arrays: Option<Arrays>, map: SolutionMap, warning: Option<Warning>) -> Self {
        Self { arrays, map, warning }
    }

    /// `None` if compiling showed that there is no solution.
    pub(crate) fn arrays(&self) -> Option<&Arrays> {
        self.arrays.as_ref()
    }

    pub(crate) fn solution_map(&self) -> &SolutionMap {
        &self.map
    }

    /// Names the variables whose bounds had to be assumed, if there are any.
    pub fn warning(&self) -> Option<&Warning> {
        self.warning.as_ref()
    }

    /// The value of each variable of the model, from a solution that [`search`](crate::search()) found.
    pub fn model_values(&self, solution: &[i32]) -> Result<Vec<i64>, Violation> {
        self.map.model_values(solution)
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use swingletree::{Backend, Error, Options, Runtime};

    use super::*;
    use crate::graph::program::Kind;
    use crate::{compile, read, search};

    const MODEL: &[u8] = b"var 0..3: x; var 0..3: y; var 0..3: z; constraint int_lt(x, y);
        var {0, 2, 5}: w; var bool: b; constraint set_in_reif(w, {0, 5}, b);
        constraint int_lin_le([1, 2, 3], [x, y, z], 9); solve satisfy;";

    /// Past the end of its node.
    const BEYOND: u32 = 1 << 20;

    fn count_solutions(backend: Backend, damage: fn(&mut Arrays)) -> Result<u32, Error> {
        let mut plan = compile(&read(MODEL).unwrap(), Default::default()).unwrap();
        damage(plan.arrays.as_mut().unwrap());
        let mut count = 0;
        search(&mut Runtime::with(Options::on(backend))?, &plan, Default::default(), |_| {
            count += 1;
            Ok::<_, Error>(ControlFlow::Continue(()))
        })?;
        Ok(count)
    }

    #[test]
    fn a_stored_index_out_of_range_is_not_uploaded() {
        let damages: [fn(&mut Arrays); 7] = [
            |arrays| _ = arrays.terms.pop(),
            |arrays| arrays.terms[0].slot = BEYOND,
            |arrays| arrays.views[0].slot = BEYOND,
            |arrays| arrays.watches.iter_mut().for_each(|watch| watch.cell = BEYOND),
            |arrays| arrays.watches.clear(),
            |arrays| arrays.phases[0].len += 1,
            |arrays| {
                let pair = arrays.propagators.iter_mut().find(|p| p.kind == Kind::PAIR_AT_MOST).unwrap();
                pair.a.slot = BEYOND;
            },
        ];
        for (case, damage) in damages.into_iter().enumerate() {
            let panic = std::panic::catch_unwind(|| count_solutions(Backend::Cpu, damage)).unwrap_err();
            let message = panic.downcast::<String>().unwrap();
            assert!(message.contains("compiled an index out of bounds"), "case {case}: {message}");
        }
    }

    /// A clamp alone would let these searches end without an error.
    fn an_index_out_of_range_fails_the_job(backend: Backend) {
        assert_eq!(count_solutions(backend, |_| {}).unwrap(), 33);
        let damages: [fn(&mut Arrays); 2] = [
            |arrays| arrays.bitsets.iter_mut().for_each(|bitset| bitset.cell = BEYOND),
            |arrays| arrays.numbers.truncate(2),
        ];
        for (case, damage) in damages.into_iter().enumerate() {
            let message = count_solutions(backend, damage).unwrap_err().to_string();
            assert!(message.contains("the solver used an index out of bounds"), "case {case}: {message}");
        }
    }

    #[test]
    fn an_index_out_of_range_fails_the_job_on_the_host() {
        an_index_out_of_range_fails_the_job(Backend::Cpu);
        an_index_out_of_range_fails_the_job(Backend::Sim);
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn an_index_out_of_range_fails_the_job_on_cuda() {
        an_index_out_of_range_fails_the_job(Backend::Cuda);
    }
}
