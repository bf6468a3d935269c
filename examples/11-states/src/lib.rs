//! Explicit-state model checking: visits every state that a model can reach, breadth first, and finds
//! a shortest trace to a deadlock. New here: a set and a vector that grow by themselves.

pub mod graph;
mod models;

use graph::{Explore, Search, Start};
pub use models::{Model, Size};
use swingletree::{Result, Runtime};

/// The model's size, and the states on a shortest way to a deadlock, if it has one.
/// Room is made for `expected` states at first; 0 will do.
pub fn check(runtime: &mut Runtime, model: &Model, expected: usize) -> Result<(Size, Vec<u64>)> {
    runtime.scoped(|runtime| {
        let rules = runtime.input(&model.rules)?;
        let search = Search { rules, seen: runtime.set(expected)?, queue: runtime.vector(expected)? };
        let mut found = runtime.job::<Explore>(search).spawn::<Start>([model.initial]).run()?.complete()?;
        let ([transitions, deadlocks], states) = (found.totals, runtime.len(search.queue)? as u64);
        found.outputs.sort_unstable();
        Ok((Size { states, transitions, deadlocks }, found.outputs.iter().map(|[_, state]| *state).collect()))
    })
}
