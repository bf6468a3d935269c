//! Whole searches, against roots that are known by other means.

mod common;

use common::*;
use rand::prelude::*;
use swingletree_roots::graph::{Interval, Native, Number, System, Tolerance};
use swingletree_roots::{Class, Limits, Problem, SweepOptions};

#[test]
fn classic_systems_give_their_counts() {
    for row in include_str!("data/expected.tsv").lines().skip(1) {
        let [name, equations, ranges, count, _] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let (roots, count) = (solve(equations, ranges), count.parse().unwrap());
        let expected = match name {
            "double-root" => [count - 1, 0, 1, 0],
            "decimal-edge" => [0, count, 0, 0],
            "tangent-poles" => [count, 0, 3, 0],
            "partial-domain" => [count, 0, 1, 0],
            _ => [count, 0, 0, 0],
        };
        assert_eq!(counts(&roots), expected, "{name}");
        let unique = roots.of(Class::Unique);
        assert!(unique.iter().flatten().all(|side| Tolerance::default().admits(*side)), "{name}");
        assert!(unique.is_sorted_by(|a, b| a[0].low() <= b[0].high()), "{name}");
    }
}

/// Distinct multiples of a quarter in -4..4.
fn quarters(rng: &mut StdRng, most: usize) -> Vec<f64> {
    let count = rng.random_range(1..=most);
    (-16..=16).map(|k| f64::from(k) / 4.0).choose_multiple(rng, count)
}

#[test]
fn expanded_polynomials_give_back_their_roots() {
    let rng = &mut StdRng::seed_from_u64(1);
    for _ in 0..200 {
        let mut zeros = quarters(rng, 5);
        let double = rng.random_ratio(1, 4).then(|| zeros[0]);
        zeros.extend(double);
        let mut coefficients = vec![1.0];
        for zero in &zeros {
            coefficients.push(0.0);
            (1..coefficients.len()).rev().for_each(|k| coefficients[k] -= zero * coefficients[k - 1]);
        }
        let terms: Vec<_> =
            coefficients.iter().rev().enumerate().map(|(k, c)| format!("{c:.12}*x^{k}")).collect();
        let roots = solve(&terms.join(" + "), "x=-5..5");
        let doubles = usize::from(double.is_some());
        assert_eq!(counts(&roots), [zeros.len() - 2 * doubles, 0, doubles, 0], "{zeros:?}");
        for &zero in &zeros {
            let class = if Some(zero) == double { Class::Undecided } else { Class::Unique };
            assert_eq!(classes_at(&roots, &[zero]), [class], "{zeros:?}");
        }
    }
}

#[test]
fn sheared_lattices_give_back_their_roots() {
    let rng = &mut StdRng::seed_from_u64(2);
    for _ in 0..40 {
        let (us, vs, ws) = (quarters(rng, 3), quarters(rng, 3), quarters(rng, 2));
        let product = |form: &str, zeros: &[f64]| {
            zeros.iter().map(|zero| format!("({form} - {zero})")).collect::<Vec<_>>().join("*")
        };
        let equations = [product("x + y", &us), product("x - y", &vs), product("z - x", &ws)];
        let roots = solve(&equations.join(";"), "x=-4..4 y=-4..4 z=-8..8");
        assert_eq!(counts(&roots), [us.len() * vs.len() * ws.len(), 0, 0, 0], "{equations:?}");
        for (u, v) in us.iter().flat_map(|u| vs.iter().map(move |v| (u, v))) {
            for w in &ws {
                let point = [(u + v) / 2.0, (u - v) / 2.0, (u + v) / 2.0 + w];
                assert_eq!(classes_at(&roots, &point), [Class::Unique], "{equations:?}");
            }
        }
    }
}

/// Rounding noise around a zero coordinate, on scales far apart, is what makes a proof hard to finish.
#[test]
fn simple_roots_are_proved_on_any_scale() {
    let rng = &mut StdRng::seed_from_u64(3);
    for _ in 0..3000 {
        let scales = [(); 3].map(|()| *["1", "1", "1e3", "1e-3", "0.1"].choose(rng).unwrap());
        let root = [(); 3].map(|()| *[0, 0, 0, 100, 30, 75, -10].choose(rng).unwrap());
        let m = [(); 3].map(|()| [(); 3].map(|()| *[0, 0, 1, -1, 2, 3].choose(rng).unwrap()));
        let cofactor =
            |j: usize| m[1][(j + 1) % 3] * m[2][(j + 2) % 3] - m[1][(j + 2) % 3] * m[2][(j + 1) % 3];
        if (0..3).map(|j| m[0][j] * cofactor(j)).sum::<i32>() == 0 {
            continue;
        }
        let equations = m.map(|row| {
            let terms = [0, 1, 2].map(|j| format!("{}*{}*x{j}", row[j], scales[j])).join(" + ");
            let form = format!("({terms} - {}e-2)", (0..3).map(|j| row[j] * root[j]).sum::<i32>());
            ["u", "atan(u)", "exp(u/50) - 1", "u + u^3", "u + 100 - 100"]
                .choose(rng)
                .unwrap()
                .replace('u', &form)
        });
        let ranges = [0, 1, 2].map(|j| format!("x{j}=-150/{0}..150/{0}", scales[j])).join(" ");
        assert_eq!(counts(&solve(&equations.join(";"), &ranges)), [1, 0, 0, 0], "{equations:?} in {ranges}");
    }
}

#[test]
fn awkward_cases_are_classified() {
    let cases = [
        ("x^3 - x", "x=0..1", [2, 0, 0, 0]),
        ("x*y; x + y = 1", "x=0..1 y=0..1", [2, 0, 0, 0]),
        ("sin(x)", "x=1..pi", [0, 1, 0, 0]),
        ("x^2 = 2", "x=0..1.41421356237309", [0, 0, 0, 0]),
        ("x - 1", "x=1..1", [1, 0, 0, 0]),
        (
            "1e3*x + 3*0.1*y + (1e3*x + 3*0.1*y)^3; 3e3*x + (3e3*x)^3",
            "x=-0.15..0.15 y=-1500..1500",
            [1, 0, 0, 0],
        ),
        (
            "3*1e-3*x + 3*0.1*y + (3*1e-3*x + 3*0.1*y)^3; 2*1e-3*x",
            "x=-15e4..15e4 y=-1500..1500",
            [1, 0, 0, 0],
        ),
        (
            "(2e3*y + 3*0.1*z - 2.8)*atan(2e3*y + 3*0.1*z - 2.1); atan(x + 2*0.1*z - 2); atan(-x)",
            "x=-150..150 y=-0.15..0.15 z=-1500..1500",
            [2, 0, 0, 0],
        ),
        ("x + y = 0.75; (x - y - 1.5)*(x - y + 3.25)*(x - y + 0.75)", "x=-4..4 y=-4..4", [3, 0, 0, 0]),
        ("(x - 1)*(x - 1.0000000001)", "x=-3..3", [2, 0, 0, 0]),
        ("x^2 + y^2 = 2; x + y = 1.9999999999", "x=-3..3 y=-3..3", [2, 0, 0, 0]),
        ("x^2 + y^2 = 2; x + y = 2", "x=-3..3 y=-3..3", [0, 0, 1, 0]),
        ("x^3 - 3*x^2 + 3*x - 1", "x=-3..3", [0, 0, 1, 0]),
        ("x - x", "x=-3..3", [0, 0, 1, 0]),
        ("x - x; y - y", "x=-3..3 y=0..1", [0, 0, 1, 0]),
        ("1/x", "x=-1..1", [0, 0, 1, 0]),
        ("x/x - 1 + x", "x=-1..2", [0, 0, 1, 0]),
        ("x + 0*sqrt(x - 1)", "x=-2..2", [0, 0, 0, 0]),
        ("x^1.5", "x=-1..0", [0, 0, 1, 0]),
        ("abs(x) = 1", "x=-3..3", [2, 0, 0, 0]),
        ("tan(x) = y; x = y", "x=1..20 y=-30..30", [5, 0, 0, 0]),
        ("sinh(x) = y; cosh(x) = 2", "x=-9..9 y=-9..9", [2, 0, 0, 0]),
        ("x^2 - x - 1", "x=-1e308..1e308", [2, 0, 0, 0]),
        ("x^2 + y^2 = 1; x = y", "x=-1e308..1e308 y=-1e308..1e308", [2, 0, 0, 0]),
        ("exp(2*x) - 3*exp(x) + 2", "x=-1000..1000", [2, 0, 1, 0]),
        ("x + y = 1; x + y = 2", "x=-9..9 y=-9..9", [0, 0, 0, 0]),
    ];
    for (equations, ranges, expected) in cases {
        assert_eq!(counts(&solve(equations, ranges)), expected, "{equations}");
    }
}

#[test]
fn dense_linear_equations_are_eliminated() {
    let names: Vec<_> = (1..=16).map(|i| format!("x{i}")).collect();
    let mut equations: Vec<_> =
        names[..15].iter().map(|x| format!("{x} + {} = 17", names.join("+"))).collect();
    equations.push(format!("{} = 1", names.join("*")));
    let ranges: Vec<_> = names.iter().map(|x| format!("{x}=-1e3..1e3")).collect();
    let roots = solve(&equations.join(";"), &ranges.join(" "));
    assert_eq!(counts(&roots), [2, 0, 0, 0]);
    assert_eq!(classes_at(&roots, &[1.0; 16]), [Class::Unique]);
}

#[test]
fn a_curve_of_solutions_ends_at_the_limit_and_stays_covered() {
    let problem = Problem::from_equations("x = y; y = x", "x=-1..1 y=-1..1", None).unwrap();
    let mut limits = Limits::default();
    limits.undecided = 500;
    let (roots, _) = solve_step(&problem, 0, Tolerance::default(), limits);
    assert!(matches!(counts(&roots), [0, 0, 1, pending] if pending > 0));
    assert!((-64..=64).all(|k| !classes_at(&roots, &[f64::from(k) / 64.0; 2]).is_empty()));
}

struct Quadratic;

impl System for Quadratic {
    const VARIABLES: usize = 1;

    fn equation<N: Number>(&self, _: usize, x: impl Fn(usize) -> N, t: Interval) -> N {
        (x(0) - 1.0).powi(2) - x(0) * t
    }
}

#[test]
fn a_sweep_agrees_with_the_formula_as_text_and_as_rust() {
    let sweep = SweepOptions { range: "t=0..1", steps: 1000.try_into().unwrap() };
    let problem = Problem::from_equations("(x - 1)^2 = t*x", "x=0.01..4", Some(sweep)).unwrap();
    let (tolerance, limits) = (Tolerance::new(1e-6).unwrap(), Limits::default());
    for step in 0..1000 {
        let native = &mut Native::<_, 1>::new(&Quadratic, problem.parameter(step));
        let compiled =
            search(native, problem.region(), tolerance, limits).0.settle(problem.variables(), native);
        for roots in [compiled, solve_step(&problem, step, tolerance, limits).0] {
            assert_eq!(counts(&roots), if step == 0 { [0, 0, 1, 0] } else { [2, 0, 0, 0] });
            let middle = 1.0 + f64::from(step) / 2000.0;
            for (root, sign) in roots.of(Class::Unique).iter().zip([-1.0, 1.0]) {
                let expected = middle + sign * (middle * middle - 1.0).sqrt();
                assert!(
                    (root[0] + Interval::new(-1e-13, 1e-13)).contains(expected) && tolerance.admits(root[0])
                );
            }
        }
    }
}

#[test]
fn a_system_in_rust_is_solved() {
    struct Himmelblau;

    impl System for Himmelblau {
        const VARIABLES: usize = 2;

        fn equation<N: Number>(&self, index: usize, x: impl Fn(usize) -> N, _: Interval) -> N {
            let terms = [x(0).powi(2) + x(1) - 11.0, x(0) + x(1).powi(2) - 7.0];
            x(index) * terms[index] * 2.0 + terms[1 - index]
        }
    }

    let variables = Problem::from_equations("x; y", "x=-5..5 y=-5..5", None).unwrap();
    let native = &mut Native::<_, 2>::new(&Himmelblau, Interval::ZERO);
    let (findings, _) = search(native, variables.region(), Tolerance::default(), Limits::default());
    let roots = findings.settle(variables.variables(), native);
    assert_eq!(counts(&roots), [9, 0, 0, 0]);
    assert_eq!(classes_at(&roots, &[3.0, 2.0]), [Class::Unique]);
}
