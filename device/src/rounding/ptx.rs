//! Directed rounding by the GPU's own instructions.
#![allow(unsafe_code)]

use super::DirectedRounding;

macro_rules! instructions {
    ($float:ident $suffix:literal) => {
        impl DirectedRounding for $float {
            instructions!(@methods $float $suffix:
                add_down(other) "add.rm",
                add_up(other) "add.rp",
                mul_down(other) "mul.rm",
                mul_up(other) "mul.rp",
                div_down(other) "div.rm",
                div_up(other) "div.rp",
                sqrt_down() "sqrt.rm",
                sqrt_up() "sqrt.rp",
                fma_down(factor, term) "fma.rm",
                fma_up(factor, term) "fma.rp"
            );
        }
    };
    (@methods $float:ident $suffix:literal: $($method:ident($($operand:ident),*) $name:literal),*) => {$(
        #[inline(always)]
        fn $method(self $(, $operand: Self)*) -> Self {
            // SAFETY: this is the signature that LLVM gives the intrinsic, which is pure.
            unsafe extern "C" {
                #[link_name = concat!("llvm.nvvm.", $name, ".", $suffix)]
                safe fn instruction(first: $float $(, $operand: $float)*) -> $float;
            }
            instruction(self $(, $operand)*)
        }
    )*};
}

instructions!(f32 "f");
instructions!(f64 "d");
