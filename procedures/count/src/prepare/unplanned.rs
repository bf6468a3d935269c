//! Why a formula gets no plan.

/// Why there is no plan. No formula is too wide to have one.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unplanned {
    /// See [`Options::deadline`](crate::Options::deadline).
    #[error("the deadline passed while the formula was being prepared")]
    Stopped,
}
