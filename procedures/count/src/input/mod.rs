//! The readers: CNF in every dialect, and PACE tree decompositions.

mod cnf;
mod directives;
mod error;
mod lines;
mod ratio;
mod td;
mod write;

pub use cnf::{Cnf, Kind};
pub use error::{Fault, InputError, Warning};
pub use lines::decompressed;
pub use td::TreeDecomposition;

/// The most variables that a header may declare.
pub const MAX_VARIABLES: usize = 4_000_000;
/// The most clauses that a header may declare or a file hold.
pub const MAX_CLAUSES: usize = 50_000_000;
/// The most bytes of a file, after decompression.
pub const MAX_BYTES: u64 = 1 << 30;
