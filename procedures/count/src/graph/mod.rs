//! What runs on the device: the description of a bag, the evaluation of its rows, and the arithmetic.
//!
//! This module uses `core` and `bytemuck` alone.

mod bag;
mod modulus;
mod row;
mod wide;

pub use bag::{Bag, DIGIT_BITS, MAX_CLAUSES, MAX_INPUTS, MAX_ROW_BITS, NO_BAG, Part};
pub use modulus::Modulus;
pub use row::{Arithmetic, Floats, Operands};
pub use wide::Wide;
