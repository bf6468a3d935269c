//! What is asked for, and the limits of preparation and search.

use crate::compile::memory_for_tables;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};
use swingletree::Backend;

/// Rough speeds. They only decide how long the host looks for smaller tables.
const GPU_ROWS_PER_SECOND: f64 = 1e11;
const THREAD_ROWS_PER_SECOND: f64 = 3e8;
const SIMULATOR_ROWS_PER_SECOND: f64 = 1e7;

/// What [`Plan::new`](crate::Plan::new) plans for. It works on the current `rayon` pool.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Whether a weighted count is wanted as an exact [`Fraction`](crate::Fraction). It takes a pass over the
    /// tables for each 62 bits of its numerator.
    pub exact: bool,
    /// The bytes that tables may take at once. A formula that needs more is *split* into two *cases*, one
    /// for each value of a variable, and so on until each case fits.
    pub memory: u64,
    /// How many assignments of a bag the device evaluates in a second. The host searches for smaller tables
    /// in proportion to the time that this can save.
    pub rows_per_second: f64,
    /// The longest search for one decomposition. The SAT solver's time in preparation is a quarter of it.
    pub search_limit: Duration,
    /// After this long, preparation does only what it must. It makes no more splits.
    pub split_limit: Duration,
    /// A component whose tables would take longer than this is searched.
    pub table_limit: Duration,
    /// How many of the host's threads a search has. With none, the device searches alone where it can, and one
    /// thread where it cannot.
    pub threads: usize,
    /// The bytes of host memory in which a search caches counts.
    pub cache: u64,
    /// With several, tables that take long are split into cases, so that each device can have some.
    pub devices: u32,
    /// Tables that would take longer than this are split, since a checkpoint keeps only finished cases.
    pub case_limit: Duration,
    /// When to give up, with [`Unplanned::Stopped`](crate::Unplanned::Stopped). A pass of the simplifier is finished first.
    pub deadline: Option<Instant>,
    /// Any thread may set this, which acts as if the deadline had passed.
    pub cancelled: Arc<AtomicBool>,
}

impl Options {
    /// For a runtime on `backend` with this [`memory_limit`](swingletree::Runtime::memory_limit). The CPU is
    /// taken to have as many threads as the current `rayon` pool.
    pub fn on(backend: Backend, memory_limit: u64) -> Self {
        let rows_per_second = match backend {
            Backend::Cuda => GPU_ROWS_PER_SECOND,
            Backend::Cpu => THREAD_ROWS_PER_SECOND * rayon::current_num_threads() as f64,
            _ => SIMULATOR_ROWS_PER_SECOND,
        };
        Self { memory: memory_for_tables(memory_limit), rows_per_second, ..Self::default() }
    }
}

impl Default for Options {
    /// For a data-centre GPU.
    fn default() -> Self {
        Self {
            exact: false,
            memory: 32 << 30,
            rows_per_second: GPU_ROWS_PER_SECOND,
            search_limit: Duration::from_secs(4),
            split_limit: Duration::from_secs(20),
            table_limit: Duration::from_secs(8),
            threads: rayon::current_num_threads(),
            cache: 2 << 30,
            devices: 1,
            case_limit: Duration::MAX,
            deadline: None,
            cancelled: Arc::default(),
        }
    }
}
