//! Results that every thread adds to.

use bytemuck::Pod;

/// A value that each thread accumulates privately, and that is merged when the job ends.
///
/// Merges happen in no fixed order, so `merge` must be associative and commutative. Floating-point
/// sums are only nearly so: their last digits vary from run to run.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a graph's totals",
    note = "write `impl Totals for {Self}`, or use `u64`, `i64`, `f64` or an array of them, which add up"
)]
pub trait Totals: Pod {
    /// The value that changes nothing when it is merged.
    const EMPTY: Self;

    /// Combines two partial results.
    #[must_use]
    fn merge(self, other: Self) -> Self;
}

impl Totals for () {
    const EMPTY: Self = ();

    fn merge(self, (): Self) {}
}

macro_rules! sums {
    ($($number:ty: $zero:expr, $add:expr;)*) => {$(
        impl Totals for $number {
            const EMPTY: Self = $zero;

            #[inline(always)]
            fn merge(self, other: Self) -> Self {
                $add(self, other)
            }
        }
    )*};
}

sums! {
    u64: 0, u64::wrapping_add;
    i64: 0, i64::wrapping_add;
    f64: 0.0, core::ops::Add::add;
}

impl<T: Totals, const N: usize> Totals for [T; N] {
    const EMPTY: Self = [T::EMPTY; N];

    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        core::array::from_fn(|index| self[index].merge(other[index]))
    }
}
