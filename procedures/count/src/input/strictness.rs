//! How much a reader lets pass.

/// Which doubtful files [`Cnf::read_with`](crate::Cnf::read_with) accepts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strictness {
    /// Refuses a file whose count would be a guess.
    #[default]
    Strict,
    /// The same, but only warns of fewer clauses than the header declares.
    AllowMissingClauses,
    /// Reads as the first release did, to finish one of its checkpoints. `c ind` and a multiplier are
    /// comments, and a file that is cut short or is no counting problem may get a count.
    FirstRelease,
}
