//! Numbers on the host: weights, decimal text, and integers from their residues.

mod count;
mod decimal;
mod residues;
mod weight;

pub use count::Count;
pub(crate) use decimal::{float_from_integer, log10, scientific};
pub(crate) use residues::{moduli, moduli_needed, reconstruct, small_integer};
pub(crate) use weight::{Factor, Weight};
