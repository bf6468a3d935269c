//! Numbers on the host: weights, decimal text, and integers from their residues.

mod count;
mod decimal;
mod residues;
mod weight;

pub use count::Count;
pub(crate) use decimal::{log10, scientific, wide_from_integer};
pub(crate) use residues::{moduli, moduli_needed, reconstruct, small_integer};
pub(crate) use weight::{Factor, Weight};
