//! Every operation against arbitrary-precision arithmetic.

use astro_float_num::{BigFloat, Consts, Radix, RoundingMode};
use rand::prelude::*;
use swingletree::rounding::DirectedRounding;
use swingletree_roots::decimal;
use swingletree_roots::graph::{Decorated, Decoration, Interval, Number};

use crate::oracle::*;

macro_rules! rounding_tests {
    ($module:ident, $float:ty, $draw:expr) => {
        mod $module {
            use super::*;

            fn draw(rng: &mut StdRng) -> $float {
                $draw(rng)
            }

            /// Whether these are the two nearest numbers around `exact`, or both equal it.
            fn are_tightest(down: $float, up: $float, exact: &BigFloat) -> bool {
                let is_floor = compare(down, exact).is_le() && compare(down.next_up(), exact).is_gt();
                is_floor && compare(up, exact).is_ge() && compare(up.next_down(), exact).is_lt()
            }

            #[test]
            fn rounding_is_correct() {
                let rng = &mut StdRng::seed_from_u64(1);
                for _ in 0..20_000 {
                    let (a, b) = (draw(rng), draw(rng));
                    let (x, y) = (big(a), big(b));
                    assert!(are_tightest(a.add_down(b), a.add_up(b), &sum(&x, &y)), "{a:e} + {b:e}");
                    assert!(are_tightest(a.mul_down(b), a.mul_up(b), &x.mul_full_prec(&y)), "{a:e} * {b:e}");
                    if b != 0.0 {
                        assert!(
                            are_tightest(a.div_down(b), a.div_up(b), &x.div(&y, BITS, NEAREST)),
                            "{a:e} / {b:e}"
                        );
                    }
                    if a >= 0.0 {
                        let root = if a == 0.0 { big(0.0) } else { x.sqrt(BITS, NEAREST) };
                        assert!(are_tightest(a.sqrt_down(), a.sqrt_up(), &root), "sqrt {a:e}");
                    }
                }
            }

            #[test]
            fn fused_rounding_is_at_most_one_step_too_far() {
                let rng = &mut StdRng::seed_from_u64(2);
                for round in 0..20_000 {
                    let (a, b) = (draw(rng), draw(rng));
                    let c = if round % 4 == 0 && (a * b).is_finite() { -a * b } else { draw(rng) };
                    let exact = sum(&big(a).mul_full_prec(&big(b)), &big(c));
                    let (down, up) = (a.fma_down(b, c), a.fma_up(b, c));
                    let encloses = compare(down, &exact).is_le() && compare(up, &exact).is_ge();
                    let is_close = compare(down.next_up().next_up(), &exact).is_gt()
                        && compare(up.next_down().next_down(), &exact).is_lt();
                    assert!(encloses && is_close, "{a:e} * {b:e} + {c:e}");
                }
            }

            #[test]
            fn infinities_pass_through() {
                let (infinity, one) = (<$float>::INFINITY, 1.0 as $float);
                for value in [infinity, -infinity] {
                    let down = [value.add_down(one), value.mul_down(one), value.div_down(one)];
                    let up = [value.add_up(one), value.mul_up(one), value.div_up(one)];
                    assert_eq!([down, up], [[value; 3]; 2]);
                    assert_eq!([one.div_down(value), one.div_up(value)], [0.0; 2]);
                }
                assert_eq!([infinity.sqrt_down(), infinity.sqrt_up()], [infinity; 2]);
            }

            #[test]
            fn arithmetic_encloses() {
                let rng = &mut StdRng::seed_from_u64(3);
                let operand = |rng: &mut StdRng| {
                    let mut points = [draw(rng), draw(rng), draw(rng)];
                    points.sort_by(<$float>::total_cmp);
                    let low = if rng.random_ratio(1, 8) { <$float>::NEG_INFINITY } else { points[0] };
                    let high = if rng.random_ratio(1, 8) { <$float>::INFINITY } else { points[2] };
                    let member = *points.choose(rng).unwrap();
                    (
                        if rng.random_ratio(1, 6) {
                            Interval::point(member)
                        } else {
                            Interval::new(low, high)
                        },
                        member,
                    )
                };
                for _ in 0..20_000 {
                    let ((x, a), (y, b), n) = (operand(rng), operand(rng), rng.random_range(0..8));
                    let has = |result: Option<Interval<$float>>, exact: &BigFloat| {
                        result.is_some_and(|z| holds(Interval::new(z.low().into(), z.high().into()), exact))
                    };
                    let case = format!("{a:e} in {x:?}, {b:e} in {y:?}, power {n}");
                    assert!(has(Some(x + y), &sum(&big(a), &big(b))), "{case}");
                    assert!(has(Some(x - y), &sum(&big(a), &big(-b))), "{case}");
                    assert!(has(Some(x * y), &big(a).mul_full_prec(&big(b))), "{case}");
                    assert!(has(Some(x.abs()), &big(a.abs())), "{case}");
                    let power = (0..n).fold(big(1.0), |power, _| power.mul_full_prec(&big(a)));
                    assert!(has(Some(x.powi(n)), &power), "{case}");
                    assert!(a <= 0.0 || has(x.sqrt(), &big(a).sqrt(BITS, NEAREST)), "{case}");
                    if b != 0.0 {
                        let quotient = big(a).div(&big(b), BITS, NEAREST);
                        assert!(has(x.checked_div(y), &quotient), "{case}");
                        assert!(x.div_extended(y).into_iter().any(|piece| has(piece, &quotient)), "{case}");
                    }
                }
            }
        }
    };
}

rounding_tests!(double, f64, number);
rounding_tests!(single, f32, |rng: &mut StdRng| match rng.random_range(0..4) {
    0 => f32::from_bits(rng.random_range(0..f32::INFINITY.to_bits()) >> (7 * rng.random_range(0..2))),
    _ => (number(rng) as f32).clamp(f32::MIN, f32::MAX),
});

/// The oracle's own rounding is left off: its last bits are far below an `f64`'s.
const FAST: RoundingMode = RoundingMode::None;

/// Checks a function on awkward intervals, and that at a point it is only a few numbers wide.
fn check(
    name: &str,
    function: fn(Interval) -> Option<Interval>,
    exact: fn(f64, &mut Consts) -> Option<BigFloat>,
) {
    let (rng, constants) = (&mut StdRng::seed_from_u64(4), &mut Consts::new().unwrap());
    for _ in 0..2500 {
        let x = interval(rng);
        let a = member(rng, x);
        let Some(value) = exact(a, constants) else { continue };
        let at_point = function(Interval::point(a)).unwrap();
        assert!(holds(function(x).unwrap(), &value), "{name} of {a:e} in {x:?}");
        assert!(holds(at_point, &value), "{name} of {a:e}");
        assert!(
            (0..4).fold(at_point.low(), |end, _| end.next_up()) >= at_point.high(),
            "{name} of {a:e} is wide"
        );
    }
}

#[test]
fn exp_and_ln_enclose() {
    // Past ±2000 the result is beyond every `f64` anyway.
    check("exp", |x| Some(x.exp()), |a, constants| Some(big(a.clamp(-2e3, 2e3)).exp(BITS, FAST, constants)));
    check("ln", Interval::ln, |a, constants| (a > 0.0).then(|| big(a).ln(BITS, FAST, constants)));
}

#[test]
fn trigonometry_encloses() {
    check("sin", |x| Some(x.sin()), |a, constants| Some(big(a).sin(BITS, NEAREST, constants)));
    check("cos", |x| Some(x.cos()), |a, constants| Some(big(a).cos(BITS, NEAREST, constants)));
    check("tan", |x| Some(x.tan()), |a, constants| Some(big(a).tan(BITS, NEAREST, constants)));
    check("atan", |x| Some(x.atan()), |a, constants| Some(big(a).atan(BITS, FAST, constants)));
    check("asin", Interval::asin, |a, constants| {
        (a.abs() <= 1.0).then(|| big(a).asin(BITS, FAST, constants))
    });
}

#[test]
fn real_powers_enclose() {
    let (rng, constants) = (&mut StdRng::seed_from_u64(5), &mut Consts::new().unwrap());
    for _ in 0..2500 {
        let (x, y) = (interval(rng), interval(rng));
        let (a, b) = (member(rng, x), member(rng, y));
        if a > 0.0 {
            let logarithm = big(a).ln(BITS, FAST, constants).mul_full_prec(&big(b));
            let exact = logarithm.clamp(&big(-2e3), &big(2e3)).exp(BITS, FAST, constants);
            assert!(holds(x.pow(y).unwrap(), &exact), "{a:e} in {x:?} to the {b:e} in {y:?}");
        } else if a == 0.0 && b > 0.0 {
            assert!(x.pow(y).unwrap().contains(0.0), "{x:?} to the {y:?}");
        }
    }
}

#[test]
fn whole_powers_of_any_base_enclose() {
    let rng = &mut StdRng::seed_from_u64(8);
    for _ in 0..20_000 {
        let (x, n) = (interval(rng), rng.random_range(-5..=5_i32));
        let mut margin = || *[0.0, 0.0, 1e-15, 0.5, 3.0, f64::INFINITY].choose(rng).unwrap();
        let y = Interval::new(f64::from(n) - margin(), f64::from(n) + margin());
        let a = member(rng, x);
        if a == 0.0 && n < 0 {
            continue;
        }
        let size = (0..n.abs()).fold(big(1.0), |power, _| power.mul_full_prec(&big(a)));
        let exact = if n < 0 { big(1.0).div(&size, BITS, NEAREST) } else { size };
        let power = Decorated::smooth(x).pow(Decorated::smooth(y));
        let case = format!("{a:e} in {x:?} to the {n} in {y:?}");
        assert!(power.decoration != Decoration::Undefined && holds(power.range, &exact), "{case}");
        assert!(x.low() >= 0.0 || y.width() == 0.0 || power.decoration == Decoration::Partial, "{case}");
    }
}

#[test]
fn products_are_tight() {
    let ends = [-3.0, -2.0, 0.0, 5.0, 7.0];
    let intervals =
        || ends.into_iter().flat_map(|a| ends.map(|b| Interval::point(a).hull(Interval::point(b))));
    for (x, y) in intervals().flat_map(|x| intervals().map(move |y| (x, y))) {
        let corners = [x.low() * y.low(), x.low() * y.high(), x.high() * y.low(), x.high() * y.high()];
        assert_eq!(Some(x * y), corners.map(Interval::point).into_iter().reduce(Interval::hull));
    }
    assert_eq!(Interval::<f64>::ZERO * Interval::entire(), Interval::ZERO);
}

#[test]
fn decorations_mark_poles_and_domains() {
    let x = |low, high| Decorated::smooth(Interval::new(low, high));
    let cases = [
        (x(1.0, 1.0) / x(1.0, 2.0), Decoration::Smooth),
        (x(1.0, 1.0) / x(0.0, 2.0), Decoration::Partial),
        ((x(1.0, 1.0) / x(-1.0, 2.0)).sin() * 0.0, Decoration::Partial),
        (x(1.0, 1.0) / x(0.0, 0.0), Decoration::Undefined),
        (x(-1.0, 1.0).powi(-2), Decoration::Partial),
        (x(0.0, 1.0).sqrt(), Decoration::Continuous),
        (x(-1.0, 1.0).sqrt(), Decoration::Partial),
        (x(-2.0, -1.0).sqrt().exp(), Decoration::Undefined),
        (x(0.0, 1.0).ln(), Decoration::Partial),
        (x(-1.0, 0.0).ln(), Decoration::Undefined),
        (x(0.0, 1.0).pow(x(0.5, 0.5)), Decoration::Continuous),
        (x(-1.5, 1.5).tan(), Decoration::Smooth),
        (x(1.5, 1.6).tan(), Decoration::Partial),
        (x(0.0, 6.3).tan(), Decoration::Partial),
    ];
    for (index, (result, expected)) in cases.into_iter().enumerate() {
        assert_eq!(result.decoration, expected, "case {index}");
    }
}

#[test]
fn decimals_are_enclosed_and_printed_outward() {
    let (rng, constants) = (&mut StdRng::seed_from_u64(6), &mut Consts::new().unwrap());
    let mut exact = |text: &str| BigFloat::parse(text, Radix::Dec, BITS, NEAREST, constants);
    assert!(holds(Interval::PI, &exact("3.14159265358979323846264338327950288")));
    for _ in 0..2000 {
        let text =
            format!("{}.{}e{}", rng.random_range(0..100), rng.random::<u64>(), rng.random_range(-340..300));
        let enclosure = decimal::enclose(&text).unwrap();
        assert!(holds(enclosure, &exact(&text)) && enclosure.high() <= enclosure.low().next_up(), "{text}");

        let value = number(rng);
        let (down, up) = (exact(&decimal::down(value)), exact(&decimal::up(value)));
        assert!(compare(value, &down).is_ge() && compare(value.next_down(), &down).is_lt(), "{value:e}");
        assert!(compare(value, &up).is_le() && compare(value.next_up(), &up).is_gt(), "{value:e}");
    }
}

#[test]
fn decimals_at_the_edges() {
    assert_eq!(decimal::enclose("0.1"), Some(Interval::new(0.1_f64.next_down(), 0.1)));
    assert_eq!(decimal::enclose("00.2500e1"), Some(Interval::point(2.5)));
    assert_eq!(decimal::enclose("1e-999"), Some(Interval::new(0.0, 5e-324)));
    assert_eq!(["1e309", "inf", "-1", ""].map(decimal::enclose), [None; 4]);
    assert_eq!([decimal::down(0.1), decimal::up(0.1)], ["0.1", "0.10000000000000001"]);
    assert_eq!([decimal::down(-0.0), decimal::up(-1200.0), decimal::up(1e22)], ["0", "-1200", "1e22"]);
    assert_eq!([decimal::down(1e-14), decimal::up(1e-14)], ["9.9999999999999999e-15", "1e-14"]);
}
