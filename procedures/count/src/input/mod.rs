//! The readers: CNF in every dialect, and PACE tree decompositions.

mod clauses;
mod cnf;
mod directives;
mod error;
mod header;
mod limits;
mod lines;
mod ratio;
mod strictness;
mod td;
mod weights;

pub use cnf::Cnf;
pub use error::{Fault, InputError, Warning};
pub use limits::{MAX_BYTES, MAX_CLAUSES, MAX_VARIABLES};
pub use lines::decompressed;
pub use strictness::Strictness;
pub use td::TreeDecomposition;
