//! Every interval operation, as a task computes it, against arbitrary-precision arithmetic.

use astro_float_num::{BigFloat, Consts, RoundingMode};
use rand::prelude::*;
use swingletree::{Backend, Runtime};
use swingletree_roots::graph::Interval;
use swingletree_roots_test_kernels::graph::{Apply, Operands, Operations, Table};

use crate::oracle::*;

crate::on_every_backend!(operations_enclose);

/// Operands, and a member of each: two in `f64`, then two in `f32`.
fn case(rng: &mut StdRng) -> (Operands, [[f64; 2]; 2]) {
    let double = [interval(rng), interval(rng)];
    let members = double.map(|side| member(rng, side));
    let narrow = |value: f64| (value as f32).clamp(f32::MIN, f32::MAX);
    let single = double
        .map(|side| Interval::new((side.low() as f32).min(f32::MAX), (side.high() as f32).max(f32::MIN)));
    (Operands { double, single }, [members, members.map(|member| narrow(member).into())])
}

fn widened(side: Interval<f32>) -> Interval {
    Interval::new(side.low().into(), side.high().into())
}

fn arithmetic([a, b]: [f64; 2]) -> [Option<BigFloat>; 7] {
    let (x, y) = (big(a), big(b));
    [
        Some(sum(&x, &y)),
        Some(sum(&x, &big(-b))),
        Some(x.mul_full_prec(&y)),
        (b != 0.0).then(|| x.div(&y, BITS, NEAREST)),
        Some(x.mul_full_prec(&x).mul_full_prec(&x)),
        (a > 0.0).then(|| x.sqrt(BITS, NEAREST)),
        Some(big(a.abs())),
    ]
}

fn elementary([a, b]: [f64; 2], constants: &mut Consts) -> [Option<BigFloat>; 8] {
    let (x, fast) = (big(a), RoundingMode::None);
    let logarithm = (a > 0.0).then(|| x.ln(BITS, fast, constants));
    // Past ±2000 the result is beyond every `f64` anyway.
    let mut exp = |power: &BigFloat| power.clamp(&big(-2e3), &big(2e3)).exp(BITS, fast, constants);
    let (exp, power) = (exp(&x), logarithm.as_ref().map(|logarithm| exp(&logarithm.mul_full_prec(&big(b)))));
    [
        Some(exp),
        logarithm,
        Some(x.sin(BITS, NEAREST, constants)),
        Some(x.cos(BITS, NEAREST, constants)),
        Some(x.tan(BITS, NEAREST, constants)),
        Some(x.atan(BITS, fast, constants)),
        (a.abs() <= 1.0).then(|| x.asin(BITS, fast, constants)),
        power,
    ]
}

fn others([a, b]: [f64; 2], constants: &mut Consts) -> [Option<BigFloat>; 5] {
    let (fast, pi) = (RoundingMode::None, constants.pi(BITS, NEAREST));
    let size = big(a.abs());
    // The sum is exact, so that the logarithm of one near 1 has all its bits.
    let root = sum(&size.mul_full_prec(&size), &big(1.0)).sqrt(BITS, NEAREST);
    let asinh = if a.abs() < 1e-30 { None } else { Some(sum(&size, &root).ln(BITS, fast, constants)) };
    let angle = (b != 0.0).then(|| {
        let turn = if b > 0.0 {
            0.0
        } else if a < 0.0 {
            -1.0
        } else {
            1.0
        };
        sum(&big(a).div(&big(b), BITS, NEAREST).atan(BITS, fast, constants), &pi.mul_full_prec(&big(turn)))
    });
    let sign = if a == 0.0 { 0.0 } else { a.signum() };
    [
        asinh.map(|size| size.mul_full_prec(&big(sign))),
        angle,
        Some(big(a.max(b))),
        Some(big(sign)),
        Some(big(a.floor())),
    ]
}

fn operations_enclose(runtime: &mut Runtime) {
    let (rng, constants) = (&mut StdRng::seed_from_u64(7), &mut Consts::new().unwrap());
    let (operands, members): (Vec<_>, Vec<_>) = (0..20_000).map(|_| case(rng)).unzip();
    let table = Table {
        operands: runtime.input(&operands).unwrap(),
        results: runtime.buffer(operands.len()).unwrap(),
        fused: runtime.buffer(operands.len()).unwrap(),
    };
    runtime.job::<Operations>(table).spawn_range::<Apply>((), 0..operands.len() as u64).run().unwrap();
    let (results, fused) = (runtime.read(table.results).unwrap(), runtime.read(table.fused).unwrap());

    for (row, (operands, [double, single])) in operands.into_iter().zip(members).enumerate() {
        let found = results[row];
        // The host's results are known to be tight, and this oracle is too slow for every row.
        assert_eq!(found, operands.results(), "{operands:?}");
        if row >= if runtime.backend() == Backend::Sim { 100 } else { 1000 } {
            continue;
        }
        let exact = [
            &arithmetic(double)[..],
            &arithmetic(single),
            &elementary(double, constants),
            &others(double, constants),
        ]
        .concat();
        let found =
            [&found.double[..], &found.single.map(widened), &found.elementary, &found.others].concat();
        for (operation, (found, exact)) in found.into_iter().zip(exact).enumerate() {
            assert!(exact.is_none_or(|exact| holds(found, &exact)), "operation {operation} of {operands:?}");
        }
        for ([x, y], found) in [operands.double, operands.single.map(widened)].into_iter().zip(fused[row]) {
            if x.is_bounded() && y.is_bounded() {
                let exact = sum(&big(x.low()).mul_full_prec(&big(y.low())), &big(x.high()));
                assert!(holds(found, &exact), "fused {operands:?}");
            }
        }
    }
}
