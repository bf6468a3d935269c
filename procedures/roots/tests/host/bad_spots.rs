//! Bad spots: the search must end, find the roots elsewhere, and say what each spot is.

use swingletree_roots::{Class, Diagnosis, Problem, Roots, Solve, SweepOptions};

use crate::common::*;

fn places(problem: &Problem, roots: &Roots) -> Vec<Diagnosis> {
    roots.of(Class::Undecided).iter().map(|region| problem.diagnose(0, region)).collect()
}

fn assert_first_coordinates(roots: &Roots, expected: &[f64], case: &str) {
    let found: Vec<_> = roots.of(Class::Unique).iter().map(|root| root[0]).collect();
    let is_near = |(side, x): (&swingletree_roots::graph::Interval, &f64)| {
        [side.low(), side.high()].iter().all(|end| (end - x).abs() <= 1e-5 * x.abs())
    };
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_near), "{case}: {roots:?}");
}

#[test]
#[expect(clippy::approx_constant, reason = "the roots are given as they were reported")]
fn reported_files_give_their_roots() {
    // Each file, its roots, and what is undecided with a range that holds that.
    type Case<'a> = (&'a str, &'a [f64], Option<(Diagnosis, f64, f64)>);
    let cases: [Case; 7] = [
        (include_str!("../data/steep-pole.mbx"), &[0.053471], Some((Diagnosis::Pole, -1.001, -0.999))),
        (include_str!("../data/cancelling.mbx"), &[-0.693147], Some((Diagnosis::Cancellation, 20.0, 50.0))),
        (include_str!("../data/flat-tail.mbx"), &[], Some((Diagnosis::Flat, -30.0, -18.0))),
        (include_str!("../data/small-scale.mbx"), &[1e-20, 3e-20, 5e-20], None),
        (include_str!("../data/minibex-syntax.mbx"), &[0.5], None),
        (include_str!("../data/missing-function.mbx"), &[0.642093], None),
        (include_str!("../data/unbounded-range.mbx"), &[-1.414214, 1.414214], None),
    ];
    for (text, expected, spot) in cases {
        let problem = Problem::from_minibex(text, None).unwrap();
        let roots = solve_problem(&problem);
        assert_first_coordinates(&roots, expected, text);
        assert_eq!(counts(&roots), [expected.len(), 0, usize::from(spot.is_some()), 0], "{text}: {roots:?}");
        if let Some((place, low, high)) = spot {
            let side = roots.of(Class::Undecided)[0][0];
            assert!(low <= side.low() && side.high() <= high, "{text}: {side:?}");
            assert_eq!(places(&problem, &roots), [place], "{text}");
        }
    }
}

#[test]
fn simple_roots_are_proved_however_small_or_close() {
    assert_eq!(counts(&solve("sin(1/x)", "x=0.000002..0.0000021")), [7578, 0, 0, 0]);
    let cases = [
        ("(x - 1e-100)*(x - 3e-100)", "x=-1..1", 1e-100),
        ("(x - 1e-20)*(x - 3e-20); y = 1 + x", "x=-1..1 y=0..2", 1e-20),
        ("(x - 1e-60)*(y - 6e-60); y = 2*x", "x=0..1e-59 y=0..1e-58", 1e-60),
        ("(v(1) - 1e-20)*(v(2) - 3e-20); v(1:12) = v(2:13)", "v[13]=0..1e-19", 1e-20),
    ];
    for (equations, ranges, scale) in cases {
        assert_first_coordinates(&solve(equations, ranges), &[scale, 3.0 * scale], equations);
    }
}

#[test]
fn each_kind_of_place_is_named() {
    let cases = [
        ("(x - 1)^2", "x=-3..3", Diagnosis::Multiple),
        ("x^3 - 3*x^2 + 3*x - 1", "x=-3..3", Diagnosis::Multiple),
        ("x^2 + y^2 = 2; x + y = 2", "x=-3..3 y=-3..3", Diagnosis::Multiple),
        ("1/(x - 1)", "x=-3..3", Diagnosis::Pole),
        ("x^1.5", "x=-1..0", Diagnosis::Edge),
        ("floor(x) = 0.5", "x=-3..3", Diagnosis::Edge),
        ("max(x, 0)", "x=-3..3", Diagnosis::Flat),
        ("sin(x)^2 + cos(x)^2 = 1", "x=1..3", Diagnosis::Flat),
        ("(x + 1e12)^2 - x^2 - 2e12*x - 1e24 + 1", "x=1..3", Diagnosis::Cancellation),
        ("exp(2*x) - 3*exp(x) + 3", "x=0..1000", Diagnosis::Overflow),
        ("x^2 = 2; x^4 = 4", "x=0..3", Diagnosis::Overdetermined),
    ];
    for (equations, ranges, place) in cases {
        let problem = Problem::from_equations(equations, ranges, None).unwrap();
        assert_eq!(places(&problem, &solve_problem(&problem)), [place], "{equations}");
    }
}

#[test]
fn infinite_ranges_are_bounded_or_reported() {
    let cases = [
        ("x^3 - x^2 - 2*x", "x=-oo..oo", 3, 0),
        ("exp(x) - x - 2", "x=-oo..oo", 2, 0),
        ("x - ln(x) - sqrt(x) = 3", "x=1..inf", 1, 0),
        ("1/x", "x=1..oo", 0, 0),
        ("x*y = 1; x + y = 3", "x=-oo..oo y=-oo..oo", 2, 0),
        ("x^3 - y - x; y^3 + x - 3*y", "x=-oo..oo y=-oo..oo", 5, 0),
        ("x^2 = 1e50; y*x = 1", "x=-oo..oo y=-oo..oo", 2, 0),
        ("x*ln(x) = 1e30", "x=1..oo", 1, 0),
        // The root is beyond every `f64`.
        ("x/4 = 1e308", "x=0..oo", 0, 1),
        ("atan(x) = pi/2", "x=0..oo", 0, 1),
        ("exp(-x)", "x=0..oo", 0, 0),
    ];
    for (equations, ranges, unique, unbounded) in cases {
        let problem = Problem::from_equations(equations, ranges, None).unwrap();
        let roots = solve_problem(&problem);
        assert_eq!(roots.of(Class::Unique).len(), unique, "{equations}: {roots:?}");
        assert_eq!(places(&problem, &roots), vec![Diagnosis::Unbounded; unbounded], "{equations}");
    }
}

#[test]
fn a_thousand_infinite_ranges_are_bounded() {
    let problem = Problem::from_minibex(&broyden(1000, "-oo, oo"), None).unwrap();
    assert!(problem.region().iter().all(|side| side.contains(-1.0) && side.magnitude() <= 10.0));
    assert_eq!(counts(&problem.settle(0, Default::default())), [0; 4]);
}

/// The limits are low, so that each bad spot alone passes them.
#[test]
fn a_bad_spot_does_not_hide_the_roots_elsewhere() {
    let mut settings = swingletree_roots::Settings::default();
    settings.limits.undecided = 3000;
    let cpu = &mut runtime(swingletree::Backend::Cpu);
    let mut solve = |equations| {
        let problem = Problem::from_equations(equations, "x=-2..3 y=-2..3", None).unwrap();
        let roots = problem.solve(cpu, &settings).unwrap();
        (places(&problem, &roots), roots)
    };
    let (kinds, roots) = solve("(x^2 + y^2 - 1)*(x - 2)*(x + 1.5); (x^2 + y^2 - 1)*(y - 2)*(y + 1.5)");
    assert!(matches!(counts(&roots), [4, 0, (1..), (1..)]) && kinds.contains(&Diagnosis::Curve), "{kinds:?}");
    let circle = (0..100).map(f64::from).map(|angle| [angle.cos(), angle.sin()]);
    assert!(circle.into_iter().all(|point| !classes_at(&roots, &point).is_empty()));

    let (kinds, roots) = solve("1/(1 + x)^47 - 2/(1 + x)^46; y = x");
    assert_eq!((kinds, counts(&roots)), (vec![Diagnosis::Pole], [1, 0, 1, 0]));
}

/// More variables and a wide side, with which a system is searched as a network.
fn as_network(equations: &str, ranges: &str, sweep: Option<SweepOptions>) -> Roots {
    let (equations, ranges) =
        (format!("{equations}; a = 1; b = 1; c = 1"), format!("{ranges} a=-1e5..1e5 b=0..2 c=0..2"));
    solve_problem(&Problem::from_equations(&equations, &ranges, sweep).unwrap())
}

#[test]
fn a_network_proves_small_roots() {
    for scale in [1e-14, 1e-18, 1e-20, 1e-21, 1e-22, 1e-25] {
        let expected = [1.0, 3.0, 5.0].map(|factor| factor * scale);
        let product = expected.map(|root| format!("(x - {root:e})")).join("*");
        let roots = as_network(&format!("{product}; y = 1"), "x=0..1 y=-1..4", None);
        assert_first_coordinates(&roots, &expected, &product);
    }
}

#[test]
fn a_network_needs_only_its_equations_to_be_smooth_in_the_variables() {
    let sweep = SweepOptions { range: "n=2..3", steps: 1.try_into().unwrap() };
    assert_eq!(counts(&as_network("x^n = 4; y^n = 9", "x=-3..-1 y=1..4", Some(sweep))), [1, 0, 0, 0]);
    for (rest, is_proved) in [
        ("y = 1; floor(y) <= 5", true),
        ("y = 0; sqrt(y) <= 1", true),
        ("y + 0*sqrt(y) = 0", false),
        ("y + floor(y) = 2; floor(y) <= 5", false),
    ] {
        let [unique, boundary, undecided, _] =
            counts(&as_network(&format!("x^2 = 2; {rest}"), "x=0..3 y=-1..4", None));
        assert_eq!((unique + boundary, undecided), if is_proved { (1, 0) } else { (0, 1) }, "{rest}");
    }
}

#[test]
fn a_search_fails_if_its_matrix_never_fits_the_heap() {
    let mut options = swingletree::Options::on(swingletree::Backend::Cpu);
    (options.threads, options.heap_limit) = (Some(1), Some(64 << 10));
    let problem = Problem::from_minibex(&broyden(100, "-2, 2"), None).unwrap();
    let error =
        problem.solve(&mut swingletree::Runtime::with(options).unwrap(), &Default::default()).unwrap_err();
    assert!(error.to_string().contains("heap"), "{error}");
}
