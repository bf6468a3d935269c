//! Arithmetic that rounds towards an infinity, for results with guaranteed bounds.
//!
//! A GPU has instructions for it. Other executors compute the same numbers in software.

#[cfg(not(target_arch = "nvptx64"))]
mod portable;
#[cfg(target_arch = "nvptx64")]
mod ptx;

use crate::sealed::Sealed;

/// IEEE 754 operations on `f32` and `f64`, rounded down (towards −∞) and up (towards +∞).
///
/// The sign of a zero result is unspecified.
///
/// ```
/// # use swingletree_device::rounding::DirectedRounding;
/// let (below, above) = (1.0_f64.div_down(3.0), 1.0_f64.div_up(3.0));
/// assert_eq!(below.next_up(), above);
/// ```
pub trait DirectedRounding: Copy + Sealed {
    /// `self + other`, rounded down.
    fn add_down(self, other: Self) -> Self;
    /// `self + other`, rounded up.
    fn add_up(self, other: Self) -> Self;
    /// `self * other`, rounded down.
    fn mul_down(self, other: Self) -> Self;
    /// `self * other`, rounded up.
    fn mul_up(self, other: Self) -> Self;
    /// `self / other`, rounded down.
    fn div_down(self, other: Self) -> Self;
    /// `self / other`, rounded up.
    fn div_up(self, other: Self) -> Self;
    /// The square root, rounded down.
    fn sqrt_down(self) -> Self;
    /// The square root, rounded up.
    fn sqrt_up(self) -> Self;
    /// `self * factor + term`, rounded down once. A CPU may, rarely, give the number below that.
    fn fma_down(self, factor: Self, term: Self) -> Self;
    /// `self * factor + term`, rounded up once. A CPU may, rarely, give the number above that.
    fn fma_up(self, factor: Self, term: Self) -> Self;
}
