//! Whole searches, against roots that are known by other means.

use rand::prelude::*;
use swingletree_roots::{Class, Problem, SweepOptions};

use crate::common::*;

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
        ("y = 2; y^2 = 4; sqrt(x - 5) = 1", "x=0..9 y=0..9", [1, 0, 0, 0]),
        ("sin(x) in [pi/8, pi/8]", "x=0..1", [1, 0, 0, 0]),
        ("x[0] = 1", "x[1]=0..2", [1, 0, 0, 0]),
        ("x + y = 1; x + y = 2", "x=-9..9 y=-9..9", [0, 0, 0, 0]),
    ];
    for (equations, ranges, expected) in cases {
        assert_eq!(counts(&solve(equations, ranges)), expected, "{equations}");
    }
}

#[test]
fn no_exponent_loses_a_negative_root() {
    let cases = [
        ("x^(0.2*10) = 9", -3.0, Some(Class::Unique)),
        ("x^(0.1 + 0.2 + 2.7) = -27", -3.0, Some(Class::Unique)),
        ("x^(1/3*6) = 9", -3.0, Some(Class::Unique)),
        ("x^(-0.1^2*1e2) = -0.25", -4.0, Some(Class::Unique)),
        ("x = (-2)^(0.3/0.1)", -8.0, Some(Class::Unique)),
        ("x^(sqrt(2)^2) = 9", -3.0, Some(Class::Undecided)),
        ("x^(ln(8)/ln(2)) = -27", -3.0, Some(Class::Undecided)),
        ("x^(1e-30*2e30) = 9", -3.0, Some(Class::Undecided)),
        ("x^sin(pi) + x = 1", 0.0, Some(Class::Undecided)),
        ("x^x = 0.25", -2.0, Some(Class::Undecided)),
        ("(-2)^x = -8", 3.0, Some(Class::Undecided)),
        ("x^(0.25*10) = 32", -4.0, None),
        ("x^(1/3) = -2", -8.0, None),
    ];
    for (equation, point, class) in cases {
        assert_eq!(classes_at(&solve(equation, "x=-9..9"), &[point]), Vec::from_iter(class), "{equation}");
    }
    let roots = solve("x^y = -8; y = 3", "x=-9..9 y=-9..9");
    assert_eq!((roots.iter().count(), classes_at(&roots, &[-2.0, 3.0]).len()), (1, 1));
}

#[test]
fn files_with_whole_exponents_give_their_negative_roots() {
    let assert_roots = |problem: &Problem, step, expected: &[f64]| {
        let roots = solve_step(problem, step);
        assert_eq!(counts(&roots), [expected.len(), 0, 0, 0]);
        let mut pairs = roots.of(Class::Unique).iter().zip(expected);
        assert!(pairs.all(|(root, expected)| (root[0].midpoint() - expected).abs() < 1e-6), "{roots:?}");
    };
    let whole = Problem::from_minibex(include_str!("../data/whole-exponent.mbx"), None).unwrap();
    assert_roots(&whole, 0, &[-3.0, 3.0]);
    let sweep = SweepOptions { range: "n=2..4", steps: 2.try_into().unwrap() };
    let swept = Problem::from_minibex(include_str!("../data/swept-exponent.mbx"), Some(sweep)).unwrap();
    assert_roots(&swept, 0, &[-2.0, 2.0]);
    assert_roots(&swept, 1, &[1.587401]);
    let vector = "Constants c[2] = 0.2; Variables x in [-5, 5]; Constraints x^(10*c(2))^3 = 64; end";
    assert_roots(&Problem::from_minibex(vector, None).unwrap(), 0, &[-2.0, 2.0]);
}

#[test]
fn dense_linear_equations_are_solved() {
    let names: Vec<_> = (1..=16).map(|i| format!("x{i}")).collect();
    let mut equations: Vec<_> =
        names[..15].iter().map(|x| format!("{x} + {} = 17", names.join("+"))).collect();
    equations.push(format!("{} = 1", names.join("*")));
    let ranges: Vec<_> = names.iter().map(|x| format!("{x}=-1e3..1e3")).collect();
    let roots = solve(&equations.join(";"), &ranges.join(" "));
    assert_eq!(counts(&roots), [2, 0, 0, 0]);
    assert_eq!(classes_at(&roots, &[1.0; 16]), [Class::Unique]);
}
