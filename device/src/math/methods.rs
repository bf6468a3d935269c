//! The methods that `std` gives floats, for the GPU, which has no `std`. Like those, they need no import.
#![allow(missing_docs, reason = "they are documented in `std`, and their errors in docs/math.md")]

use super::{instructions, routines};

macro_rules! methods {
    ($float:ident, $width:ident) => {
        impl $float {
            methods!(@each core::$float::math: floor(), ceil(), round(), round_ties_even(), fract(), sqrt());
            methods!(@each instructions::$width: trunc());
            methods!(@each core::$float::math: mul_add(factor: Self, term: Self));
            methods!(@each routines: cbrt(), hypot(other: Self), div_euclid(by: Self), rem_euclid(by: Self));
            methods!(@each routines: exp(), exp2(), exp_m1(), powf(n: Self), powi(n: i32));
            methods!(@each routines: ln(), ln_1p(), log(base: Self), log2(), log10());
            methods!(@each routines: sin(), cos(), tan(), asin(), acos(), atan(), atan2(other: Self));
            methods!(@each routines: sinh(), cosh(), tanh(), asinh(), acosh(), atanh());

            #[rustc_allow_incoherent_impl]
            #[inline]
            pub fn sin_cos(self) -> (Self, Self) {
                routines::sin_cos(self)
            }
        }
    };
    (@each $module:path: $($method:ident($($operand:ident: $type:ty),*)),+) => {$(
        #[rustc_allow_incoherent_impl]
        #[inline]
        pub fn $method(self $(, $operand: $type)*) -> Self {
            use $module as functions;
            functions::$method(self $(, $operand)*)
        }
    )+};
}

methods!(f32, single);
methods!(f64, double);
