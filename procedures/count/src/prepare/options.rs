//! The limits of preparation, and its refusal.

use crate::decompose::MAX_WIDTH;
use crate::run::memory_for_tables;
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
    /// The bytes that tables may take at once. A formula that needs more is split until each case fits.
    pub memory: u64,
    /// The executor's speed, in assignments of a bag. The host spends time in proportion to what it can save.
    pub rows_per_second: f64,
    /// The longest search for one decomposition.
    pub search_limit: Duration,
    /// How long a formula that is out of reach is simplified, searched and split before it is refused.
    pub split_limit: Duration,
    /// Tables that would take longer than this are out of reach.
    pub table_limit: Duration,
    /// With several, tables that take long are split into cases, so that each device can have some.
    pub devices: u32,
    /// Tables that would take longer than this are split, since a checkpoint keeps only finished cases.
    pub case_limit: Duration,
    /// When to give up, with [`Unplanned::Stopped`]. A pass of the simplifier is finished first.
    pub deadline: Option<Instant>,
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
            memory: 32 << 30,
            rows_per_second: GPU_ROWS_PER_SECOND,
            search_limit: Duration::from_secs(4),
            split_limit: Duration::from_secs(20),
            table_limit: Duration::from_secs(3600),
            devices: 1,
            case_limit: Duration::MAX,
            deadline: None,
        }
    }
}

/// Why there is no plan.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unplanned {
    /// The formula is refused.
    #[error(transparent)]
    TooWide(#[from] TooWide),
    /// See [`Options::deadline`].
    #[error("the deadline passed while the formula was being prepared")]
    Stopped,
}

/// The formula is out of reach of dynamic programming.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the best decomposition found has width {}, and {reason}; a counter that searches, such as Ganak, may do better", describe(*width))]
#[non_exhaustive]
pub struct TooWide {
    /// Before any split. `None` if it is too large to be worth measuring.
    pub width: Option<usize>,
    /// Which limit it passes.
    pub reason: Reason,
}

fn describe(width: Option<usize>) -> String {
    width.map_or_else(|| format!("above {MAX_WIDTH}"), |width| width.to_string())
}

/// Why a formula is [`TooWide`].
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// See [`Options::split_limit`].
    #[error("splitting on variables for {0:.0?} did not bring it within reach")]
    SplitLimit(Duration),
    /// See [`Options::table_limit`].
    #[error("its tables would take more than {0:.0?}")]
    TableLimit(Duration),
    /// Splits are nested to a limited depth.
    #[error("splitting on {0} variables in a row did not bring it within reach")]
    TooDeep(u32),
    /// The cases are too many for one plan.
    #[error("it takes too many splits to fit its tables in {0} bytes of memory")]
    TooManyCases(u64),
    /// Cases on a hidden variable would overlap.
    #[error("its tables do not fit in {0} bytes of memory, with only hidden variables left to split on")]
    NothingShown(u64),
}
