//! How a 64-bit value is written in two digits of 32 bits.

use crate::limits::VALUE_32;

/// Whether some value of a range needs more than 32 bits.
pub(in crate::compile) fn is_long((min, max): (i64, i64)) -> bool {
    min < -VALUE_32 || max > VALUE_32
}

/// A value is `base + weight * high + low`. The weight is odd, and `low` is at most half of it in magnitude.
///
/// The weight is as small as it can be, so that the bounds of `high` alone say nearly all about those of the value.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(in crate::compile) struct Radix {
    pub base: i64,
    pub weight: i64,
}

impl Radix {
    /// For the values of a range within [`VALUE`](crate::limits::VALUE).
    pub fn covering((min, max): (i64, i64)) -> Self {
        let base = 0.clamp(min, max);
        let reach = (max - base).max(base - min);
        Self { base, weight: 2 * ((reach + VALUE_32) / (2 * VALUE_32 + 1)) + 1 }
    }

    /// The largest magnitude of `low`.
    pub fn half(self) -> i64 {
        self.weight / 2
    }

    /// `high` and `low`, for a value that it covers.
    pub fn digits(self, value: i64) -> [i64; 2] {
        self.checked_digits(value).expect("the radix covers the value")
    }

    /// The same for any value, unless that is too far from the base.
    pub fn checked_digits(self, value: i64) -> Option<[i64; 2]> {
        let shifted = value.checked_sub(self.base)?.checked_add(self.half())?;
        Some([shifted.div_euclid(self.weight), shifted.rem_euclid(self.weight) - self.half()])
    }
}
