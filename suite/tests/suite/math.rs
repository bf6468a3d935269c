//! The maths of graph code, against `libm` and plain integer arithmetic.

use std::f64::consts::PI;

use swingletree::math::routines;
use swingletree::{Backend, Runtime};
use swingletree_suite::graph::math::{
    Apply, Family, Functions, PRIMES, Table, digest, double, fast, integer, single,
};

use crate::machine::{self, Machine};

everywhere! {
    integer_operations_and_constants_are_exact,
    fast_functions_keep_to_their_bounds,
}

fn apply(runtime: &mut Runtime, family: Family, function: usize, arguments: &[[u64; 2]]) -> Vec<u64> {
    runtime.scoped(|runtime| {
        let results = runtime.buffer(arguments.len()).unwrap();
        let table = Table { arguments: runtime.input(arguments).unwrap(), results };
        let (payload, all) = (Apply { family, function: function as u32 }, 0..arguments.len() as u64);
        runtime.job::<Functions>(table).spawn_range::<Apply>(payload, all).run().unwrap();
        runtime.read(results).unwrap()
    })
}

fn expected_integer(name: &str, x: u64, y: u64) -> u64 {
    let ones = |bits: u32| (0..bits).filter(move |bit| (x >> bit) & 1 == 1);
    let (start, third) = (y as u32 % 70, (y >> 32) as u32);
    let field = (start..start + third % 70).filter(|bit| *bit < 64);
    let bytes = (x as u32).to_le_bytes().map(u64::from).into_iter().zip(y.to_le_bytes().map(u64::from));
    let halves = |each: fn(u16, u16, u16) -> u16| {
        let half = |at: u32| u64::from(each((x >> at) as u16, (y >> at) as u16, (third >> at) as u16)) << at;
        half(0) | half(16)
    };
    let (wide, narrow) = ((u128::from(x) << 64) | u128::from(y), (x << 32) | u64::from(y as u32));
    match name {
        "set_bits" => digest(ones(32).chain(ones(64))),
        "set_bits_reversed" => digest(ones(32).rev().chain(ones(64).rev())),
        "nth_set_bit" => digest(
            ones(32).nth((y as u32 % 35) as usize).into_iter().chain(ones(64).nth((y as u32 % 67) as usize)),
        ),
        "mul_high" => {
            ((u128::from(x) * u128::from(y)) >> 64) as u64
                ^ ((u64::from(x as u32) * u64::from(y as u32)) >> 32)
        }
        "bit_field" => field.map(|bit| ((x >> bit) & 1) << (bit - start)).sum(),
        "with_bit_field" => {
            field.fold(x, |word, bit| (word & !(1 << bit)) | (((y >> (bit - start)) & 1) << bit))
        }
        "funnel_left" => ((wide << (third % 64)) >> 64) as u64 ^ ((narrow << (third % 32)) >> 32),
        "funnel_right" => (wide >> (third % 64)) as u64 ^ u64::from((narrow >> (third % 32)) as u32),
        "add_max" => halves(|x, y, z| x.wrapping_add(y).max(z)),
        "min" => halves(|x, y, _| x.min(y)),
        "dot" => bytes.map(|(x, y)| x * y).sum(),
        "abs_diff_sum" => bytes.map(|(x, y)| x.abs_diff(y)).sum(),
        "permute_bytes" => {
            (0..4).map(|at| u64::from(x.to_le_bytes()[(y >> (4 * at)) as usize % 8]) << (8 * at)).sum()
        }
        "constant" => {
            (PRIMES[x as usize % 2][y as usize % 3] + PRIMES[y as usize % 2][x as usize % 3]).into()
        }
        "either_constant" => (0..y % 5).map(|index| (!x & 1) << (20 * index)).sum::<u64>() + (1 << 20),
        _ => unreachable!("{name}"),
    }
}

fn integer_operations_and_constants_are_exact(machine: &Machine) {
    let (mut runtime, mut rng) = (machine.start(), fastrand::Rng::with_seed(machine.seed().into()));
    let edges = [0, 1, 1 << 31, 1 << 32, u32::MAX.into(), 1 << 63, u64::MAX];
    let mut arguments: Vec<_> = edges.iter().flat_map(|&x| edges.map(|y| [x, y])).collect();
    arguments.extend((0..machine.scale(64)).map(|_| [rng.u64(..), rng.u64(..)]));
    for (function, name) in integer::NAMES.iter().enumerate() {
        for (&[x, y], found) in
            arguments.iter().zip(apply(&mut runtime, Family::Integer, function, &arguments))
        {
            assert_eq!(found, expected_integer(name, x, y), "{name}({x:#x}, {y:#x})");
        }
    }
}

/// A float's format. The tests hold either as an `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Width {
    Single,
    Double,
}

impl Width {
    fn round(self, value: f64) -> f64 {
        self.decode(self.encode(value))
    }

    fn encode(self, value: f64) -> u64 {
        if self == Self::Single { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    fn decode(self, bits: u64) -> f64 {
        if self == Self::Single { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// The distance between the floats around `value`.
    fn ulp(self, value: f64) -> f64 {
        let (digits, least) = if self == Self::Single { (24, -149) } else { (53, -1074) };
        libm::scalbn(1.0, libm::ilogb(value).saturating_sub(digits - 1).max(least))
    }

    /// All pairs of special numbers, and then random ones: of any size, moderate, near 1, and near a multiple of π/2.
    fn arguments(self, count: u32, seed: u32) -> Vec<[f64; 2]> {
        let ends = [self.decode(1), self.decode(self.encode(f64::INFINITY) - 1), f64::INFINITY, f64::NAN];
        let plain = [0.0, 0.5, 0.499_999_97, 1.0, 2.0, 2.5, 3.0, 88.72, 89.4, 103.9, 709.78, 710.4, 745.1];
        // No `f64` is nearer to a multiple of π/2 than this.
        let special = [&ends[..], &plain, &[libm::scalbn(6_381_956_970_095_103.0, 797)]].concat();
        let special: Vec<_> = special.iter().flat_map(|&size| [size, -size]).collect();
        let mut pairs: Vec<_> = special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y])).collect();

        let mut rng = fastrand::Rng::with_seed(seed.into());
        let mut random = || match rng.u8(..8) {
            0 | 1 => self.decode(rng.u64(..)),
            2 => 1.0 + libm::scalbn(rng.f64() - 0.5, -rng.i32(0..30)),
            3 => f64::from(rng.u32(..) >> rng.u32(..32)) * PI / 2.0,
            _ => libm::scalbn(rng.f64() - 0.5, rng.i32(-3..13)),
        };
        pairs.extend((0..count).map(|_| [random(), random()]));
        pairs.into_iter().map(|pair| pair.map(|value| self.round(value))).collect()
    }
}

/// The methods that are not exact, as the routine that a GPU runs and as a reference with more precise digits.
macro_rules! approximate {
    ($($name:ident($($operand:ident),+) = $reference:expr;)+) => {
        fn routine(width: Width, name: &str, [x, y]: [f64; 2]) -> Option<f64> {
            let operands = |operand| if operand == "x" { x } else { y };
            Some(match (name, width) {
                $((stringify!($name), Width::Single) => routines::$name($(operands(stringify!($operand)) as f32),+).into(),
                (stringify!($name), Width::Double) => routines::$name($(operands(stringify!($operand))),+),)+
                _ => return None,
            })
        }

        fn reference(name: &str, [x, y]: [f64; 2]) -> f64 {
            let operands = |operand| if operand == "x" { x } else { y };
            match name {
                $(stringify!($name) => $reference($(operands(stringify!($operand))),+),)+
                _ => unreachable!("{name}"),
            }
        }
    };
}

approximate! {
    cbrt(x) = libm::cbrt; hypot(x, y) = libm::hypot; exp(x) = f64::exp; exp2(x) = libm::exp2;
    exp_m1(x) = libm::expm1; powf(x, y) = f64::powf; ln(x) = libm::log; ln_1p(x) = libm::log1p;
    log(x, y) = f64::log; log2(x) = libm::log2; log10(x) = libm::log10;
    sin(x) = libm::sin; cos(x) = libm::cos; tan(x) = libm::tan;
    asin(x) = libm::asin; acos(x) = libm::acos; atan(x) = libm::atan; atan2(x, y) = libm::atan2;
    sinh(x) = libm::sinh; cosh(x) = libm::cosh; tanh(x) = libm::tanh;
    asinh(x) = libm::asinh; acosh(x) = acosh; atanh(x) = libm::atanh;
}

/// `libm` gives a number for some negative arguments.
fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

/// The manual's bound in ulps, from a row such as "| `sin`, `cos` | 2 | 3 |".
fn documented_bound(width: Width, name: &str) -> f64 {
    let name = if name.contains("remainder") { "%" } else { name };
    let rows = include_str!("../../../docs/math.md").lines().map(|row| row.split('|').collect::<Vec<_>>());
    let row = rows.filter(|cells| cells.len() == 5).find(|cells| cells[1].contains(&format!("`{name}`")));
    row.unwrap_or_else(|| panic!("{name} has no bound"))[2 + width as usize].trim().parse().unwrap()
}

/// Holds `results` to the manual's bound. Where that is 0 they are the CPU's, to the bit.
fn check(width: Width, function: usize, arguments: &[[f64; 2]], results: impl Iterator<Item = f64>) {
    let name = single::NAMES[function];
    let (bound, mut worst) = (documented_bound(width, name), (0.0, [0.0; 2]));
    for (&[x, y], found) in arguments.iter().zip(results) {
        let expected = match width {
            _ if bound != 0.0 => reference(name, [x, y]),
            Width::Single => single::apply(function as u32, x as f32, y as f32).into(),
            Width::Double => double::apply(function as u32, x, y),
        };
        let is_same =
            found.to_bits() == width.round(expected).to_bits() || (found.is_nan() && expected.is_nan());
        let is_special = bound == 0.0 || (found == 0.0 && expected == 0.0) || !(found - expected).is_finite();
        assert!(is_same || !is_special, "{width:?} {name}({x:e}, {y:e}) is {found:e}, not {expected:e}");
        let error = (found - expected).abs() / width.ulp(expected);
        if error > worst.0 && !is_special {
            worst = (error, [x, y]);
        }
    }
    println!("{width:?} {name}: {:.2} ulps, at {:?}", worst.0, worst.1);
    assert!(worst.0 <= bound, "{width:?} {name} is {} ulps off at {:?}", worst.0, worst.1);
}

#[test]
fn the_gpus_routines_keep_to_their_bounds_on_the_host() {
    for width in [Width::Single, Width::Double] {
        let arguments = width.arguments(30_000, 1);
        for (function, &name) in single::NAMES.iter().enumerate() {
            let result = |&[x, y]: &[f64; 2]| match (name, width) {
                ("powi", Width::Single) => Some(routines::powi(x as f32, (y as i32) % 9).into()),
                ("powi", Width::Double) => Some(routines::powi(x, (y as i32) % 9)),
                ("rem_euclid", Width::Single) => Some(routines::rem_euclid(x as f32, y as f32).into()),
                ("rem_euclid", Width::Double) => Some(routines::rem_euclid(x, y)),
                ("div_euclid", Width::Single) => Some(routines::div_euclid(x as f32, y as f32).into()),
                ("div_euclid", Width::Double) => Some(routines::div_euclid(x, y)),
                _ => routine(width, name, [x, y]),
            };
            // The rest are instructions.
            if result(&arguments[0]).is_some() {
                check(width, function, &arguments, arguments.iter().filter_map(result));
            }
        }
    }
}

#[test]
fn the_gpus_routines_are_exact_where_programs_count_on_it() {
    for (base, exponent) in (2..40_u64).flat_map(|base| (0..53).map(move |exponent| (base, exponent))) {
        let Some(power) = base.checked_pow(exponent).filter(|power| *power < 1 << 53) else { continue };
        let (base, exponent, power) = (base as f64, f64::from(exponent), power as f64);
        for width in [Width::Single, Width::Double].into_iter().filter(|width| width.round(power) == power) {
            let of = |name, x| routine(width, name, [x, exponent]).unwrap();
            assert_eq!(of("powf", base), power, "{width:?} {base} to the {exponent}");
            assert!(base != 2.0 || of("log2", power) == exponent);
            assert!(base != 10.0 || of("log10", power) == exponent);
            assert!(exponent != 3.0 || of("cbrt", power) == base);
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_methods_of_floats_keep_to_their_bounds() {
    machine::on_gpu(|machine| {
        let mut runtime = machine.start();
        for (width, family) in [(Width::Single, Family::Single), (Width::Double, Family::Double)] {
            let arguments = width.arguments(machine.scale(1024), machine.seed());
            let bits: Vec<_> = arguments.iter().map(|pair| pair.map(|value| width.encode(value))).collect();
            for function in 0..single::NAMES.len() {
                let results = apply(&mut runtime, family, function, &bits);
                check(width, function, &arguments, results.into_iter().map(|bits| width.decode(bits)));
            }
        }
    });
}

fn fast_functions_keep_to_their_bounds(machine: &Machine) {
    let (mut runtime, width) = (machine.start(), Width::Single);
    let mut arguments =
        width.arguments(machine.scale(if machine.is(Backend::Cuda) { 1024 } else { 64 }), machine.seed());
    arguments.dedup_by_key(|[x, _]| *x);
    let bits: Vec<_> = arguments.iter().map(|pair| pair.map(|value| width.encode(value))).collect();
    for (function, &name) in fast::NAMES.iter().enumerate() {
        for (&[x, _], found) in arguments.iter().zip(apply(&mut runtime, Family::Fast, function, &bits)) {
            let expected = match name {
                "sqrt" => x.sqrt(),
                "rsqrt" => x.sqrt().recip(),
                "recip" => x.recip(),
                _ => reference(name, [x, 0.0]),
            };
            let (ulp, found) = (width.ulp(expected), width.decode(found));
            let bound = match name {
                "exp" => (3.0 + 1.25 * x.abs()) * ulp,
                "exp2" | "rsqrt" => 3.0 * ulp,
                "ln" | "log2" => (4.0 * ulp).max(0.5_f64.powi(21)),
                "sin" | "cos" => 0.5_f64.powi(20) * (x.abs() / PI).max(1.0),
                "tanh" => expected.abs() / 1024.0,
                _ => 2.0 * ulp,
            };
            let is_covered = [x, expected].iter().all(|value| (1e-37..1e38).contains(&value.abs()));
            assert!(!is_covered || (found - expected).abs() <= bound, "fast_{name}({x:e}) is {found:e}");
        }
    }
}
