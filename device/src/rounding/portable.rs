//! Directed rounding on a CPU, without changing the processor's mode: round to nearest, find the
//! sign of the error exactly, and step to the neighbouring number if the result fell on the wrong side.

use super::DirectedRounding;

/// Whether a fused residual is below zero. One that underflows keeps its sign, and an exact zero is +0.
macro_rules! is_below_zero {
    ($residual:expr) => {{
        let residual = $residual;
        residual.is_sign_negative() & !residual.is_nan()
    }};
}

macro_rules! portable {
    ($float:ty, $signed:ty, $fma:path, $sqrt:path) => {
        const _: () = {
            /// `next_down` if `too_high`, without a branch: the condition is as good as random.
            /// Callers never ask for a step down from +0, −∞ or NaN.
            #[inline(always)]
            fn lower_if(too_high: bool, value: $float) -> $float {
                let bits = value.to_bits() as $signed;
                let step = ((bits >> (<$signed>::BITS - 1)) | 1) * <$signed>::from(too_high);
                <$float>::from_bits(bits.wrapping_sub(step) as _)
            }

            impl DirectedRounding for $float {
                #[inline]
                fn add_down(self, other: Self) -> Self {
                    // Taking away the larger operand is exact, and the other test cannot err upwards.
                    let sum = self + other;
                    lower_if((sum - self > other) | (sum - other > self), sum)
                }

                #[inline]
                fn add_up(self, other: Self) -> Self {
                    -(-self).add_down(-other)
                }

                #[inline]
                fn mul_down(self, other: Self) -> Self {
                    let product = self * other;
                    lower_if(is_below_zero!($fma(self, other, -product)), product)
                }

                #[inline]
                fn mul_up(self, other: Self) -> Self {
                    -(-self).mul_down(other)
                }

                #[inline]
                fn div_down(self, other: Self) -> Self {
                    let quotient = self / other;
                    let dividend = if other < 0.0 { -self } else { self };
                    lower_if(is_below_zero!($fma(-quotient, other.abs(), dividend)), quotient)
                }

                #[inline]
                fn div_up(self, other: Self) -> Self {
                    -(-self).div_down(other)
                }

                #[inline]
                fn sqrt_down(self) -> Self {
                    let root = $sqrt(self);
                    lower_if(root > 0.0 && is_below_zero!($fma(-root, root, self)), root)
                }

                #[inline]
                fn sqrt_up(self) -> Self {
                    let root = $sqrt(self);
                    -lower_if(is_below_zero!($fma(root, root, -self)), -root)
                }

                #[inline]
                fn fma_down(self, factor: Self, term: Self) -> Self {
                    let nearest = $fma(self, factor, term);
                    // `term - nearest` is exactly `head + tail`, so the error is `residual + tail`.
                    let head = term - nearest;
                    let tail = if term.abs() >= nearest.abs() {
                        (term - head) - nearest
                    } else {
                        term - (head + nearest)
                    };
                    let residual = $fma(self, factor, head);
                    let is_safe = if tail == 0.0 { !is_below_zero!(residual) } else { residual > -tail };
                    if is_safe && head.is_finite() { nearest } else { nearest.next_down() }
                }

                #[inline]
                fn fma_up(self, factor: Self, term: Self) -> Self {
                    -(-self).fma_down(factor, -term)
                }
            }
        };
    };
}

portable!(f32, i32, libm::fmaf, libm::sqrtf);
portable!(f64, i64, libm::fma, libm::sqrt);
