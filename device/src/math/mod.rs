//! Operations that a GPU has instructions for, and `core` has no method for. They work on every executor.
//!
//! The usual methods of `f32` and `f64`, such as `sqrt` and `sin`, need no import.

mod bits;
mod fast;
#[cfg_attr(target_arch = "nvptx64", path = "ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "portable.rs")]
mod instructions;
#[cfg(target_arch = "nvptx64")]
mod methods;
mod packed;
#[doc(hidden)]
pub mod routines;

pub use self::bits::{Bits, SetBits, SingleBits};
pub use self::fast::FastMath;
#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
pub use self::instructions::is_sm_90;
pub use self::packed::Packed;
