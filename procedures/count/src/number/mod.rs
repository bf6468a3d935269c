//! Numbers on the host: weights and counts, fractions, decimal text, and integers from their residues.

mod count;
mod decimal;
mod fraction;
mod residues;
mod value;

pub use count::Count;
pub(crate) use decimal::{cancels, float_from_integer, log10, scientific};
pub(crate) use fraction::Denominator;
pub use fraction::Fraction;
pub(crate) use residues::{moduli, moduli_needed, reconstruct, small_integer};
pub(crate) use value::Number;
