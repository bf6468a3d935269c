//! Counts a formula that is too wide for tables: branch on a variable, propagate, split what is left into
//! components, and cache each component's count.
//!
//! The search enters a branch only once it knows a model there. That one rule has three uses:
//!
//! - Learned clauses follow from the whole formula, so they can cut a component's count short if another
//!   component has no model. Here none is without one, so every count is final, and all threads share the cache.
//! - A component with no projected variable counts as 1.
//! - Clause learning alone refutes a branch without a model, which is far cheaper than splitting it.
//!
//! The first branch follows the known model, so only the second asks the solver.

mod agenda;
mod branching;
mod cache;
mod components;
mod enumerate;
mod frame;
mod index;
mod permutation;
mod pool;
mod projection;
mod truth_table;
mod worker;

pub(crate) use agenda::Agenda;
pub(crate) use frame::{PlannedTables, TablePlanner};
pub(crate) use pool::Pool;
pub use pool::Progress;

use self::branching::Branching;
use self::cache::Cache;
use self::index::Index;
use self::worker::Worker;
use crate::formula::Formula;

/// What a search may use.
#[derive(Clone, Copy)]
pub(crate) struct Resources<'a> {
    pub threads: usize,
    pub cache_bytes: u64,
    pub planner: Option<TablePlanner<'a>>,
}

/// Works through `agenda` on other threads, while this one runs `supervise`. When that returns, the threads
/// stop, and what they leave is the new agenda.
pub(crate) fn search<T>(
    formula: &Formula,
    agenda: &mut Agenda,
    resources: Resources,
    supervise: impl FnOnce(&Pool) -> T,
) -> T {
    let Resources { threads, cache_bytes, planner } = resources;
    let (index, branching, cache) = (Index::new(formula), Branching::new(formula), Cache::new(cache_bytes));
    let pool = Pool::new(std::mem::take(agenda), threads);
    let outcome = std::thread::scope(|scope| {
        for thread in 0..threads {
            let (index, branching, cache, pool) = (&index, &branching, &cache, &pool);
            scope.spawn(move || {
                let _stop = pool.stop_on_drop();
                // One thread first tries whether the formula has only a few models.
                if thread == 1 {
                    enumerate::enumerate(formula, pool);
                }
                Worker::new(index, branching, cache, pool, thread, planner).run();
            });
        }
        let _stop = pool.stop_on_drop();
        supervise(&pool)
    });
    *agenda = pool.into_agenda();
    // Freeing millions of entries takes a while, and nothing needs to wait for it.
    rayon::spawn(move || drop(cache));
    outcome
}
