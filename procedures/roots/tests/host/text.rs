//! Reading problems and writing answers.

use rand::prelude::*;
use swingletree_roots::output::{CsvWriter, PlotError, is_plot, plot, write_text};
use swingletree_roots::{Cause, Class, Origin, Problem, Solve, SweepOptions};

use crate::common::*;

const CHAIN: &str = include_str!("../data/chain.mbx");

fn sweep(range: &str, steps: u32) -> Option<SweepOptions<'_>> {
    Some(SweepOptions { range, steps: steps.try_into().unwrap() })
}

#[test]
fn operators_bind_as_in_mathematics() {
    let cases = [
        ("-2^2", -4.0),
        ("2**3**2", 512.0),
        ("2^-1*4", 2.0),
        ("8/4/2", 1.0),
        ("8 - 4 - 2", 2.0),
        ("1 + 2*+3", 7.0),
        ("(-2)^(6/2)", -8.0),
        (".5e1 − 1.", 4.0),
        ("SQRT(sqr(3) + 16) + tanh(0)", 5.0),
    ];
    for (text, value) in cases {
        assert_eq!(
            classes_at(&solve(&format!("x == {text};"), "x=-1e3..1e3"), &[value]),
            [Class::Unique],
            "{text}"
        );
    }
}

/// IBEX's grammar makes `^` left-associative, and gives a sign the precedence of a sum.
#[test]
fn operators_in_a_file_bind_as_in_ibex() {
    let cases = [
        ("2^3^2", 64.0),
        ("-2^2", -4.0),
        ("-2^2^3", -64.0),
        ("2^-1^2", 0.5),
        ("2^-1*4", 0.0625),
        ("2^+1*4", 16.0),
        ("2^(-1)*4", 2.0),
        ("2^-1 + 4", 4.5),
        ("8/-2*4", -1.0),
        ("8/-4/2", -4.0),
        ("8*-2/4 - 1", -5.0),
        ("8/4/2", 1.0),
        ("2*3^2", 18.0),
        ("(1; 2)'*-(3; 4)", -11.0),
    ];
    for (text, value) in cases {
        let file = format!("Variables x in [-1e3, 1e3]; Constraints x = {text}; end");
        let problem = Problem::from_minibex(&file, None).unwrap();
        assert_eq!(classes_at(&solve_problem(&problem), &[value]), [Class::Unique], "{text}");
        let is_surprising = ["2^-1*4", "2^+1*4", "8/-2*4", "8/-4/2"].contains(&text);
        assert_eq!(problem.warning().is_some(), is_surprising, "{text}");
    }
}

#[test]
fn a_sweep_needs_a_name_on_which_an_equation_depends() {
    let file = "Constants t = 1; u = 2*t; Variables x in [0, 1];
        function f(t) return t; end Constraints f(x) = 0; end";
    let errors = [
        Problem::from_equations("x - 1", "x=0..1", sweep("t=0..1", 4)),
        Problem::from_minibex(file, sweep("t=0..1", 4)),
        Problem::from_minibex(CHAIN, sweep("t=0..1", 4)),
    ];
    for error in errors.map(Result::unwrap_err) {
        assert_eq!((error.origin, error.cause), (Origin::Sweep, Cause::UnusedParameter("t".into())));
    }
    assert!(Problem::from_minibex(&file.replace("= 0", "= u"), sweep("t=0..1", 4)).is_ok());
}

#[test]
fn faults_are_placed_and_named() {
    let cases = [
        ("x + * 2", "x=0..1", Origin::Equations, 5, "expected a number"),
        ("sin(x", "x=0..1", Origin::Equations, 6, "expected `)`"),
        ("2x", "x=0..1", Origin::Equations, 2, "operator is missing"),
        ("θ + $", "θ=0..1", Origin::Equations, 5, "'$'"),
        ("x + y", "x=0..1", Origin::Equations, 5, "`y=0..1`"),
        ("sine(x)", "x=0..1", Origin::Equations, 1, "no function `sine`"),
        ("sin(x, x)", "x=0..1", Origin::Equations, 1, "expected 1 value"),
        ("x", "x=0..1, y=0..1", Origin::Equations, 2, "not square"),
        ("x <= 1", "x=0..1", Origin::Equations, 7, "0 equation(s) in 1 variable(s)"),
        ("x - 1/0", "x=0..1", Origin::Equations, 6, "undefined"),
        ("x - 1e999", "x=0..1", Origin::Equations, 5, "outside the range"),
        ("x^1e9", "x=0..1", Origin::Equations, 2, "at most 65535"),
        ("", "x=0..1", Origin::Equations, 1, "found the end"),
        ("x", "x=1..0", Origin::Box, 3, "reversed"),
        ("x", "x=0...5", Origin::Box, 4, "'.'"),
        ("x", "x=0..1 x=0..2", Origin::Box, 8, "twice"),
        ("x(3); x(1)", "x[2]=0..1", Origin::Equations, 3, "from 1 to 2"),
        ("sum(x = 1:2, x)", "x=0..1", Origin::Equations, 5, "twice"),
        ("diff(x, 2)", "x=0..1", Origin::Equations, 1, "by variables"),
        ("x; y", "x=0..1 y=0..x", Origin::Box, 13, "a constant"),
        ("x", "x", Origin::Box, 2, "a range"),
    ];
    for (equations, ranges, origin, column, words) in cases {
        let error = Problem::from_equations(equations, ranges, None).unwrap_err();
        assert!(
            (error.origin, error.column) == (origin, column) && error.to_string().contains(words),
            "{error}"
        );
    }
    let error = Problem::from_equations("x + )", "x=0..1", None).unwrap_err().to_string();
    assert!(
        error.starts_with("line 1, column 5 of the equations: ") && error.ends_with("\n  x + )\n      ^")
    );
}

#[test]
fn minibex_means_the_same_as_its_equations_however_it_is_saved() {
    let equations = "(a - b)^2 = 0.25; (b - c)^2 = 1; a + 2*b + 3*c; cos(angle) = 0.5";
    let expected = solve(equations, "a=-10..10 b=-10..10 c=-10..10 angle=0..pi/2");
    assert_eq!(counts(&expected), [4, 0, 0, 0]);
    let saved = [CHAIN.into(), format!("\u{feff}{}", CHAIN.replace('\n', "\r\n")), CHAIN.replace('\n', "\r")];
    for text in saved.into_iter().chain([CHAIN.to_uppercase(), CHAIN.replace(' ', "\t")]) {
        let roots = solve_problem(&Problem::from_minibex(&text, None).unwrap());
        assert_eq!(counts(&roots), counts(&expected));
        let sides = roots.of(Class::Unique).iter().flatten().zip(expected.of(Class::Unique).iter().flatten());
        assert!(sides.into_iter().all(|(a, b)| a.intersect(*b).is_some()));
    }
}

#[test]
fn functions_matrices_and_sums_have_their_values() {
    use std::f64::consts::PI;
    let cases = [
        ("acos(0.3) + 2*asin(0.3)", 0.3_f64.acos() + 2.0 * 0.3_f64.asin()),
        (
            "acosh(3) + 2*asinh(-3) + 4*atanh(0.3)",
            3_f64.acosh() - 2.0 * 3_f64.asinh() + 4.0 * 0.3_f64.atanh(),
        ),
        ("atan2(0, -1) + 2*atan2(-1, -1) + 4*atan2(1, 0)", 1.5 * PI),
        ("min(3, 1, 2) + 10*max((4; 6; 5)) + 100*sign(-0.1)", -39.0),
        ("floor(-1.5) + 10*ceil(1.5) + saw(2.75) + pow(2, 3)", 25.75),
        ("chi(0, 1, 2) + 10*chi(0.1, 1, 2)", 21.0),
        ("inf([1, 4]) + 10*mid([1, 4]) + 100*sup(<1, 0.5>)", 176.0),
        ("#4008000000000000", 3.0),
        ("sum(i = 1:3, sum(j = i:2, i*j)) + sum(i = 1:0, v(9))", 7.0),
        ("v[0] + 10*v(3) + 100*v(2:3)[0]", 231.0),
        ("A(2, 1) + 10*A[0][2] + 100*A(2)(3)", 634.0),
        ("(A*v)(2) + A(:, 2)'*(1; -1)", 29.0),
        ("trace(A*A') + trace((v, v)'*A')", 137.0),
        ("first(2*A - A)*v", 14.0),
    ];
    for (text, value) in cases {
        let file = format!(
            "Constants v[3] = (1; 2; 3); A[2][3] = ((1, 2, 3); (4, 5, 6)); Variables x;
             function first(M[2][3]) return M(1, :); end Constraints (x = {text}); end"
        );
        let roots = solve_problem(&Problem::from_minibex(&file, None).unwrap());
        let is_right =
            matches!(roots.of(Class::Unique), [root] if (root[0].midpoint() - value).abs() < 1e-12);
        assert!(is_right, "{text}: {roots:?}");
    }
}

#[test]
fn a_matrix_of_variables_has_a_range_and_a_name_for_each() {
    let file = "Constants whole = [-oo, oo]; Variables X[2][2] in (([0, 9], whole); ([-9, 9], [0, 9]));
                Constraints X*X = ((7, 10); (15, 22)); X(1, 2) in [1.9, oo]; end";
    let problem = Problem::from_minibex(file, None).unwrap();
    assert_eq!(problem.variables()[2].name, "X(2)(1)");
    assert_eq!(classes_at(&solve_problem(&problem), &[1.0, 2.0, 3.0, 4.0]), [Class::Unique]);
}

#[test]
fn symbolic_derivatives_agree_with_those_of_the_tape() {
    use swingletree_roots::graph::{Evaluator, Interval};
    for function in FUNCTIONS.map(|function| function.replace('A', "x").replace('B', "y")) {
        let text = format!("{function}; x; diff({function}, x, y) <= 0");
        let negated = Problem::from_equations(&text.replace("<=", ">="), "x=0..1 y=0..1", None).unwrap();
        let problem = Problem::from_equations(&text, "x=0..1 y=0..1", None).unwrap();
        let (mut first, mut second) = (Vec::new(), Vec::new());
        let mut systems = [problem.evaluator(0, &mut first), negated.evaluator(0, &mut second)];
        for system in &mut systems {
            [0.6, 0.7]
                .into_iter()
                .enumerate()
                .for_each(|(variable, x)| system.set_side(variable, Interval::point(x)));
        }
        let mut slopes = Vec::new();
        systems[0].gradient(0, |_, slope| slopes.push(slope));
        assert_eq!(slopes.len(), 2);
        for (variable, slope) in slopes.into_iter().enumerate() {
            // An inequality's function is by how much it fails.
            let [positive, negative] = systems.each_mut().map(|system| system.range(2 + variable).range);
            assert!((positive - negative - slope).magnitude() < 1e-12, "{function} by {variable}");
        }
    }
}

#[test]
fn minibex_faults_name_their_line() {
    let cases = [
        ("[-10, 10]", "[10, -10]", 9, "reversed"),
        ("[-10, 10]", "([0, 1]; [0, 1])", 9, "expected 3 value"),
        ("x[n]", "x[n][0]", 9, "at least 1"),
        ("x(i+1)", "x(i+2)", 20, "index 4"),
        ("x(i+1)", "x[i+1]", 20, "from 0 to 2"),
        ("= gap;", "= gab;", 23, "`gab` is unknown"),
        ("= gap;", ">= gap;", 24, "3 equation(s) in 4"),
        ("weight'*x", "weight*x", 22, "row times a column"),
        ("Constraints", "Minimize angle; Constraints", 17, "objectives"),
        ("*/", "", 1, "comment"),
    ];
    for (good, bad, line, words) in cases {
        let error = Problem::from_minibex(&CHAIN.replace(good, bad).replace('\n', "\r\n"), None).unwrap_err();
        assert!(error.line == line && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let file =
        |body: &str| format!("Variables x in [0, 1]; function f(a) return f(a); end Constraints {body} end");
    let texts = [
        file(&format!("{}x = 0;", "(".repeat(100_000))),
        file(&format!("{}x = 0;", "-".repeat(100_000))),
        file(&format!("{} = 0;", vec!["x"; 50_000].join("+"))),
        file("for i = 1:1e15; end"),
        file("for i = 1:1e15; x = i; end"),
        file("f(x) = 0;"),
        file("sum(i = 1:1e15, x) = 0;"),
        "Constants A[300][300] = 1; B[300][300] = A*A;".into(),
        file(&(0..60).fold("v0 = x;".to_string(), |text, i| format!("{text} v{} = (v{i}; v{i});", i + 1))),
        file(&" ".repeat(2 << 20)),
        "Variables x[2049] in [0, 1];".into(),
        "Variables x[1e12] in [0, 1];".into(),
    ];
    for text in texts {
        let error = Problem::from_minibex(&text, None).unwrap_err();
        assert!(matches!(error.cause, Cause::TooMany { .. }), "{error}");
    }
}

#[test]
fn damaged_files_never_panic() {
    let (rng, symbols) =
        (&mut StdRng::seed_from_u64(1), CHAIN.chars().chain("é\0".chars()).collect::<Vec<_>>());
    let mut refused = 0;
    for _ in 0..5000 {
        let mut text: Vec<char> = CHAIN.chars().collect();
        let start = rng.random_range(0..text.len());
        let (end, inserted) = (text.len().min(start + rng.random_range(0..6)), rng.random_range(0..3));
        text.splice(start..end, symbols.choose_multiple(rng, inserted).copied());
        refused += usize::from(Problem::from_minibex(&String::from_iter(text), None).is_err());
    }
    assert!((2000..5000).contains(&refused));
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn text_and_json_round_outward() {
    let problem = Problem::from_equations("x = 0.1", "x=0..1", None).unwrap();
    let mut paving = swingletree_roots::Paving::default();
    paving.proved.push(vec![swingletree_roots::decimal::enclose("0.1").unwrap()]);
    let roots = problem.settle(0, paving);
    let side = "[0.099999999999999991, 0.10000000000000001]";
    assert_eq!(
        written(|out| write_text(out, &problem, &roots)),
        format!("unique     x = {side}\n1 unique, 0 boundary, 0 undecided, 0 pending\n")
    );
}

#[test]
fn a_sweep_replaces_a_constant_and_writes_csv() {
    let file = "Constants t = 7; Variables x in [-1, 1]; Constraints x + 0*t = 0.5; end";
    let problem = Problem::from_minibex(file, sweep("t=-0.1..0.2", 3)).unwrap();
    let csv = written(|out| {
        let mut writer = CsvWriter::new(out, &problem)?;
        (0..3).try_for_each(|step| writer.write(step, &solve_problem(&problem)))?;
        writer.flush()
    });
    assert_eq!(
        csv,
        "step,t,class,x_low,x_high\n0,-0.1,unique,0.5,0.5\n1,0,unique,0.5,0.5\n2,0.1,unique,0.5,0.5\n"
    );
}

#[test]
fn plots_mark_each_root() {
    let draw = |equations, ranges| {
        let problem = Problem::from_equations(equations, ranges, None).unwrap();
        plot(&problem, [(0, &solve_problem(&problem))])
    };
    let line = draw("x^3 - x", "x=-2..2").unwrap();
    assert!([128, 256, 384].iter().all(|x| line.contains(&format!(r#"<circle cx="{x}" cy="256""#))));
    let plane = draw("x^2 + y^2 = 2; x = y", "x=-2..2 y=-2..2").unwrap();
    assert!([128, 384].iter().all(|x| plane.contains(&format!(r#"<circle cx="{x}" cy="{x}""#))));
    assert_eq!(plane.matches("<path").count(), 2);
    let files = [&line, &plane, "<svg>\n<path/>\n</svg>", CHAIN];
    assert_eq!(files.map(|file| is_plot(file.as_bytes()).unwrap()), [true, true, false, false]);
    let labelled = draw("x", "x=0.01..0.65").unwrap();
    assert!(["0.2", "0.4", "0.6"].iter().all(|tick| labelled.contains(&format!("\n{tick}\n"))));
    for (equations, ranges) in [("x - 1", "x=1..1"), ("log(x)", "x=-2..-1"), ("x^3", "x=-1e308..1e308")] {
        let svg = draw(equations, ranges).unwrap();
        assert!(!svg.contains("NaN") && !svg.contains("inf"), "{equations}");
    }
    assert_eq!(draw("x; y; z", "x=0..1 y=0..1 z=0..1"), Err(PlotError { axes: 3 }));
}
