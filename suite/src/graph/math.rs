//! Applies one function of floats or of integers to many arguments.

use swingletree::math::{Bits, FastMath, Packed};
use swingletree::{Buffer, Input, Payload, Task, constant, graph, procedure};

/// Numbers the functions, and defines `NAMES` and `apply` for them.
macro_rules! functions {
    ($module:ident($x:ident, $y:ident: $type:ty) $($name:ident = $value:expr;)+) => {
        pub mod $module {
            #[allow(unused_imports)]
            use super::*;

            #[allow(non_camel_case_types)]
            enum Number {
                $($name),+
            }

            pub const NAMES: &[&str] = &[$(stringify!($name)),+];

            pub fn apply(function: u32, $x: $type, $y: $type) -> $type {
                $(if function == Number::$name as u32 {
                    return $value;
                })+
                unreachable!()
            }
        }
    };
}

macro_rules! methods {
    ($module:ident, $float:ty) => {
        functions! { $module(x, y: $float)
            floor = x.floor(); ceil = x.ceil(); round = x.round(); round_ties_even = x.round_ties_even();
            trunc = x.trunc(); fract = x.fract(); sqrt = x.sqrt(); mul_add = x.mul_add(y, x);
            powi = x.powi((y as i32) % 9); rem_euclid = x.rem_euclid(y); div_euclid = x.div_euclid(y);
            remainder = x % y; remainder_of_ten = x % 10.0; own_remainder = (x / y).trunc().mul_add(-y, x);
            cbrt = x.cbrt(); hypot = x.hypot(y); exp = x.exp(); exp2 = x.exp2(); exp_m1 = x.exp_m1();
            powf = x.powf(y); ln = x.ln(); ln_1p = x.ln_1p(); log = x.log(y); log2 = x.log2(); log10 = x.log10();
            sin = x.sin(); cos = x.cos(); tan = x.tan(); asin = x.asin(); acos = x.acos(); atan = x.atan();
            atan2 = x.atan2(y); sinh = x.sinh(); cosh = x.cosh(); tanh = x.tanh();
            asinh = x.asinh(); acosh = x.acosh(); atanh = x.atanh();
        }
    };
}

methods!(single, f32);
methods!(double, f64);

functions! { fast(x, _y: f32)
    exp = x.fast_exp(); exp2 = x.fast_exp2(); ln = x.fast_ln(); log2 = x.fast_log2(); sin = x.fast_sin();
    cos = x.fast_cos(); tanh = x.fast_tanh(); sqrt = x.fast_sqrt(); rsqrt = x.fast_rsqrt();
    recip = 1_f32.fast_div(x);
}

pub const PRIMES: [[u16; 3]; 2] = [[2, 3, 5], [7, 11, 13]];

constant! {
    static CONSTANT_PRIMES: [[u16; 3]; 2] = PRIMES;
    static POWERS: [u64; 4] = [1, 1 << 20, 1 << 40, 1 << 60];
    static ZEROS: [u64; 4] = [0; 4];
}

/// Depends on the order of the items.
pub fn digest(items: impl Iterator<Item = u32>) -> u64 {
    items.fold(1, |digest, item| digest.wrapping_mul(67).wrapping_add(item.into()))
}

// The third operand of a function is in the upper bits of `y`.
functions! { integer(x, y: u64)
    set_bits = digest((x as u32).set_bits().chain(x.set_bits()));
    set_bits_reversed = digest((x as u32).set_bits().rev().chain(x.set_bits().rev()));
    nth_set_bit = digest([(x as u32).nth_set_bit(y as u32 % 35), x.nth_set_bit(y as u32 % 67)].into_iter().flatten());
    mul_high = x.mul_high(y) ^ u64::from((x as u32).mul_high(y as u32));
    bit_field = x.bit_field(y as u32 % 70, (y >> 32) as u32 % 70);
    with_bit_field = x.with_bit_field(y as u32 % 70, (y >> 32) as u32 % 70, y);
    funnel_left = x.funnel_left(y, (y >> 32) as u32) ^ u64::from((x as u32).funnel_left(y as u32, (y >> 32) as u32));
    funnel_right = x.funnel_right(y, (y >> 32) as u32) ^ u64::from((x as u32).funnel_right(y as u32, (y >> 32) as u32));
    add_max = (x as u32).add_u16x2(y as u32).max_u16x2((y >> 32) as u32).into();
    min = (x as u32).min_u16x2(y as u32).into();
    dot = (x as u32).dot_u8x4(y as u32).into();
    abs_diff_sum = (x as u32).abs_diff_sum_u8x4(y as u32).into();
    permute_bytes = (x as u32).permute_bytes((x >> 32) as u32, y as u16).into();
    constant = u64::from(CONSTANT_PRIMES[x as usize % 2][y as usize % 3] + PRIMES[y as usize % 2][x as usize % 3]);
    either_constant = (if x & 1 == 0 { &POWERS } else { &ZEROS }).iter().take(y as usize % 5).sum::<u64>() + POWERS[1];
}

#[derive(Clone, Copy, Payload)]
pub enum Family {
    Single,
    Double,
    Fast,
    Integer,
}

/// Floats are given by their bits.
#[derive(Clone, Copy, Payload)]
pub struct Table {
    pub arguments: Input<[u64; 2]>,
    pub results: Buffer<u64>,
}

#[procedure(Functions, kind = Range)]
pub fn apply(family: Family, function: u32, task: &impl Task) {
    let [x, y] = task.read(task.env().arguments)[task.index() as usize];
    let [first, second] = [x, y].map(|bits| f32::from_bits(bits as u32));
    let result = match family {
        Family::Single => single::apply(function, first, second).to_bits().into(),
        Family::Double => double::apply(function, f64::from_bits(x), f64::from_bits(y)).to_bits(),
        Family::Fast => fast::apply(function, first, second).to_bits().into(),
        Family::Integer => integer::apply(function, x, y),
    };
    task.cells(task.env().results).set(task.index() as usize, result);
}

graph! { pub Functions { env: Table, procedures: [Apply] } }
