//! Why a formula gets no plan.

use crate::decompose::MAX_WIDTH;
use std::time::Duration;

/// Why there is no plan.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unplanned {
    /// The formula is refused.
    #[error(transparent)]
    TooWide(#[from] TooWide),
    /// See [`Options::deadline`](crate::Options::deadline).
    #[error("the deadline passed while the formula was being prepared")]
    Stopped,
}

/// The formula is out of reach of dynamic programming.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the best decomposition found has width {}, and {reason}; a counter that searches, such as Ganak, may do better", describe(*width))]
#[non_exhaustive]
pub struct TooWide {
    /// The width before any split. `None` if it is too large to be worth measuring.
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
    /// See [`Options::split_limit`](crate::Options::split_limit).
    #[error("splitting on variables for {0:.0?} did not bring it within reach")]
    SplitLimit(Duration),
    /// See [`Options::table_limit`](crate::Options::table_limit).
    #[error("its tables would take more than {0:.0?}")]
    TableLimit(Duration),
    /// Splits are nested to a limited depth.
    #[error("splitting on {0} variables in a row did not bring it within reach")]
    TooDeep(u32),
    /// The cases are too many for one plan.
    #[error("it takes too many splits to fit its tables in {0} bytes of memory")]
    TooManyCases(u64),
    /// Only projected variables can be split on: the two cases of an existential one may count the same model.
    #[error("its tables do not fit in {0} bytes of memory, with no projected variable left to split on")]
    NothingProjected(u64),
}
