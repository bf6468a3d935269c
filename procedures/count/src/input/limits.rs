//! The largest files that are read.

/// The most variables that a header may declare.
pub const MAX_VARIABLES: usize = 4_000_000;
/// The most clauses that a header may declare or a file hold.
pub const MAX_CLAUSES: usize = 50_000_000;
/// The most bytes of a file, after decompression.
pub const MAX_BYTES: u64 = 1 << 30;
