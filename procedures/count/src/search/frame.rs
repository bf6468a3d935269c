//! An entry of a thread's stack.

use std::time::{Duration, Instant};

use super::cache::Key;
use super::components::Component;
use crate::formula::{Formula, Lit};
use crate::number::Number;

/// Plans tables for a formula, if any fit in memory.
pub(crate) type TablePlanner<'a> = &'a (dyn Fn(Formula) -> Option<PlannedTables<'a>> + Sync);

pub(crate) struct PlannedTables<'a> {
    /// The time for which a search may go on before the tables are the better choice.
    pub break_even: Duration,
    /// It gives `None` if the runtime has stopped.
    pub count: Box<dyn FnOnce() -> Option<Number> + 'a>,
}

/// A component that is being counted, as the sum of two branches.
pub(super) struct Frame<'a> {
    pub component: Component,
    /// The first frame of a task has none, and only one branch.
    pub key: Option<Key>,
    /// The solver's level outside the branches.
    pub level: u32,
    /// The literal of the second branch, until that begins.
    pub second: Option<Lit>,
    /// The first branch's count, once it is known.
    pub sum: Number,
    pub branch: Branch,
    /// See [`Task::share`](super::agenda::Task::share). This is that of one branch.
    pub share: f64,
    pub started: Instant,
    /// `None` until tables have been planned, or found not to fit.
    pub tables: Option<Option<PlannedTables<'a>>>,
}

/// The branch that a frame is in.
pub(super) struct Branch {
    /// Whether it is known to have a model. If it turns out to have none, it ends.
    pub has_model: bool,
    /// The solver's level within it.
    pub level: u32,
    /// The product of its components that are counted.
    pub product: Number,
    /// Where the others start among the thread's pending components.
    pub first_pending: usize,
    /// The share of each of those.
    pub share: f64,
}
