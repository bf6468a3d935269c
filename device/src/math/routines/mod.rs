//! The functions of floats that a GPU has no exact instruction for, each written once for `f32` and `f64`.
//!
//! They use no local memory and make no call, and only huge arguments take a loop or a branch. A CPU runs
//! them only in tests, which hold them to the bounds in `docs/math.md`.

mod algebraic;
mod exponential;
mod hyperbolic;
mod logarithm;
mod pair;
mod real;
mod reduction;
mod trigonometric;

pub use self::algebraic::{cbrt, div_euclid, hypot, powi, rem_euclid, remainder};
pub use self::exponential::{exp, exp_m1, exp2, powf};
pub use self::hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use self::logarithm::{ln, ln_1p, log, log2, log10};
pub use self::trigonometric::{acos, asin, atan, atan2, cos, sin, sin_cos, tan};
