//! The GPU's instructions.
//!
//! The builder keeps a line that ends in `// swingletree needs sm_90` only for compute capability 9.0 and
//! later, and one that ends in `// swingletree before sm_90` only for the rest.
#![allow(unsafe_code)]

use core::arch::asm;
use core::hint::assert_unchecked;
use core::num::NonZero;

/// Defines functions that are one pure instruction each. `{0}` is the result, and the operands follow.
macro_rules! instructions {
    ($($name:ident($($operand:ident: $input:ty),*) -> $output:ty, $class:ident = $($line:literal)|+;)*) => {$(
        #[inline(always)]
        pub fn $name($($operand: $input),*) -> $output {
            let result;
            // SAFETY: the instruction only computes its result from its operands.
            unsafe { asm!($($line,)+ out($class) result, $(in($class) $operand,)* options(pure, nomem, nostack)) };
            result
        }
    )*};
}

instructions! {
    sm_90() -> u32, reg32 = "mov.u32 {0}, 1; // swingletree needs sm_90"
        | "mov.u32 {0}, 0; // swingletree before sm_90";
    find_bit(word: u32) -> u32, reg32 = "bfind.u32 {}, {};";
    add_u16x2(left: u32, right: u32) -> u32, reg32 = "add.u16x2 {0}, {1}, {2}; // swingletree needs sm_90"
        | "vadd2.u32.u32.u32 {0}, {1}, {2}, {1}; // swingletree before sm_90";
    min_u16x2(left: u32, right: u32) -> u32, reg32 = "min.u16x2 {0}, {1}, {2}; // swingletree needs sm_90"
        | "vmin2.u32.u32.u32 {0}, {1}, {2}, {1}; // swingletree before sm_90";
    max_u16x2(left: u32, right: u32) -> u32, reg32 = "max.u16x2 {0}, {1}, {2}; // swingletree needs sm_90"
        | "vmax2.u32.u32.u32 {0}, {1}, {2}, {1}; // swingletree before sm_90";
    dot_u8x4(left: u32, right: u32) -> u32, reg32 = "dp4a.u32.u32 {}, {}, {}, 0;";
    add_distances(left: u32, right: u32, sum: u32) -> u32, reg32 = "vabsdiff4.u32.u32.u32.add {}, {}, {}, {};";
    permute_bytes(low: u32, high: u32, selector: u32) -> u32, reg32 = "prmt.b32 {}, {}, {}, {};";
    // The marks tell these from the truncation in LLVM's `%`, which the builder replaces.
    trunc_f32(x: f32) -> f32, reg32 = "cvt.rzi.f32.f32 {}, {}; // swingletree truncates";
    trunc_f64(x: f64) -> f64, reg64 = "cvt.rzi.f64.f64 {}, {}; // swingletree truncates";
    exp2(x: f32) -> f32, reg32 = "ex2.approx.f32 {}, {};";
    fast_exp2(x: f32) -> f32, reg32 = "ex2.approx.ftz.f32 {}, {};";
    fast_log2(x: f32) -> f32, reg32 = "lg2.approx.ftz.f32 {}, {};";
    fast_sin(x: f32) -> f32, reg32 = "sin.approx.ftz.f32 {}, {};";
    fast_cos(x: f32) -> f32, reg32 = "cos.approx.ftz.f32 {}, {};";
    fast_tanh(x: f32) -> f32, reg32 = "tanh.approx.f32 {}, {};";
    fast_sqrt(x: f32) -> f32, reg32 = "sqrt.approx.ftz.f32 {}, {};";
    fast_rsqrt(x: f32) -> f32, reg32 = "rsqrt.approx.ftz.f32 {}, {};";
    fast_recip(x: f32) -> f32, reg32 = "rcp.approx.ftz.f32 {}, {};";
    recip_of_upper_half(x: f64) -> f64, reg64 = "rcp.approx.ftz.f64 {}, {};";
}

/// Whether this is the code for compute capability 9.0 and later. The assembler sees a constant.
#[inline(always)]
pub fn is_sm_90() -> bool {
    sm_90() != 0
}

#[inline(always)]
pub fn highest_set_bit(word: NonZero<u32>) -> u32 {
    let position = find_bit(word.get());
    // SAFETY: some bit is set. Knowing this spares the caller a check of an index.
    unsafe { assert_unchecked(position < u32::BITS) };
    position
}

#[inline(always)]
pub fn lowest_set_bit(word: NonZero<u32>) -> u32 {
    // SAFETY: the lowest set bit remains.
    highest_set_bit(unsafe { NonZero::new_unchecked(word.get() & word.get().wrapping_neg()) })
}

#[inline(always)]
pub fn abs_diff_sum_u8x4(left: u32, right: u32) -> u32 {
    add_distances(left, right, 0)
}

pub mod single {
    pub use core::f32::math::{mul_add as fma, round_ties_even as nearest, sqrt};

    pub use super::{fast_recip as rough_recip, trunc_f32 as trunc};
}

pub mod double {
    pub use core::f64::math::{mul_add as fma, round_ties_even as nearest, sqrt};

    pub use super::trunc_f64 as trunc;

    /// One step of third order triples the 20 good bits of the instruction.
    #[inline(always)]
    pub fn rough_recip(x: f64) -> f64 {
        let guess = super::recip_of_upper_half(x);
        let error = fma(-x, guess, 1.0);
        fma(guess, fma(error, error, error), guess)
    }
}
