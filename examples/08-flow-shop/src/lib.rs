//! The permutation flow shop, by branch and bound. New here: a table in shared memory, and arithmetic on two
//! halves of a word at once.

pub mod graph;
mod instance;

use graph::{Expand, FlowShop};
pub use instance::{Instance, TAILLARD};
use swingletree::{Each, Result, Runtime};

/// The best order of the jobs, if its makespan is below `limit`.
pub fn solve(runtime: &mut Runtime, instance: &Instance, limit: u32) -> Result<Option<Vec<usize>>> {
    let (tables, (root, jobs)) = (runtime.input(&[instance.tables()])?, instance.root(limit));
    let job = runtime.job::<FlowShop>(tables).best(limit.into());
    let found = job.spawn::<Expand>(Each::new(root, jobs)).run()?.complete()?.outputs;
    runtime.free_input(tables);
    Ok(found.iter().min_by_key(|node| node.makespan()).map(|node| instance.order(node)))
}
