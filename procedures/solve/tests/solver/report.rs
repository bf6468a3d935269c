//! The checker and the output.

use crate::support::{count, solve};
use swingletree_solve::{
    CompileOptions, Ending, ReportError, ReportOptions, Reporter, Status, compile, read,
};

#[test]
fn the_checker_knows_each_builtin() {
    // A constraint, then a value of `x` that satisfies it and one that does not.
    let cases = [
        ("int_lt(x, 2)", 1, 2),
        ("int_le(x, 2)", 2, 3),
        ("int_ne_reif(x, 2, false)", 2, 3),
        ("int_eq_imp(x, 2, true)", 2, 3),
        ("int_lin_eq([2, -3], [x, 1], 5)", 4, 1),
        ("int_plus(x, 2, 1)", -1, 3),
        ("int_times(x, -2, 6)", -3, 3),
        ("int_div(-7, 2, x)", -3, -4),
        ("int_div(0, x, 0)", 1, 0),
        ("int_mod(-7, 2, x)", -1, 1),
        ("int_pow(x, -1, 0)", 2, 0),
        ("int_pow(0, 0, x)", 1, 0),
        ("int_abs(-2, x)", 2, -2),
        ("int_max(1, 2, x)", 2, 1),
        ("int_min(1, 2, x)", 1, 2),
        ("array_int_maximum(x, [1, 3, 2])", 3, 2),
        ("array_int_minimum(x, [2, 1, 3])", 1, 2),
        ("array_int_element(x, [5, 6], 5)", 1, 0),
        ("set_in(x, {1, 3})", 3, 2),
        ("fzn_all_different_int([1, x, 3])", 2, 3),
        ("swingletree_table_int([1, x], [1, 2, 1, 4])", 4, 1),
        ("fzn_cumulative([0, x], [2, 2], [2, 1], 2)", 2, 1),
        ("fzn_cumulative([0, 1], [2, x], [2, 9], 2)", 0, 1),
        ("swingletree_bin_packing([0, x, 5], [2, 3, 4], [2, 3], 0)", 1, 0),
        ("swingletree_subcircuit([1, x, 0, 3], 0)", 2, 0),
        ("swingletree_subcircuit([2, 1, x, 4], 1)", 3, 4),
        ("swingletree_subcircuit([2, x, 4, 1], 1)", 3, 1),
        ("swingletree_disjunctive([0, x], [2, 3])", -3, -2),
        ("swingletree_regular([2, x], 2, [1, 2, 3, 2, 0, 0], 1, [3])", 1, 2),
    ];
    for (constraint, good, bad) in cases {
        let model =
            read(format!("var -9..9: x;\nconstraint {constraint}; solve satisfy;").as_bytes()).unwrap();
        assert_eq!(model.check(&[good]), Ok(()), "{constraint}");
        assert!(
            model.check(&[bad]).unwrap_err().to_string().ends_with("on line 2 does not hold"),
            "{constraint}"
        );
        assert!(model.check(&[10]).unwrap_err().to_string().contains("outside the domain of `x`"));
    }
}

#[test]
fn the_checker_knows_each_connective() {
    // Truth at (p, q) = (0, 0), (0, 1), (1, 0), (1, 1).
    let cases = [
        ("bool_and(p, q, true)", "0001"),
        ("bool_or(p, q, false)", "1000"),
        ("bool_xor(p, q)", "0110"),
        ("bool_xor(p, true, q)", "0110"),
        ("bool_lt(p, q)", "0100"),
        ("bool_clause([p], [q])", "1011"),
        ("array_bool_and_imp([p, true], q)", "1011"),
        ("array_bool_or([p, false], q)", "1001"),
        ("array_bool_xor([p, q, true])", "1001"),
    ];
    for (constraint, expected) in cases {
        let model =
            read(format!("var bool: p; var bool: q; constraint {constraint}; solve satisfy;").as_bytes())
                .unwrap();
        let truth = (0..4).map(|bits| if model.check(&[bits / 2, bits % 2]).is_ok() { '1' } else { '0' });
        assert_eq!(truth.collect::<String>(), expected, "{constraint}");
    }
}

#[test]
fn only_checked_improvements_are_printed() {
    let model = read(b"var 1..9: x :: output_var; constraint int_ne(x, 7); solve maximize x;").unwrap();
    let plan = compile(&model, CompileOptions::default()).unwrap();
    let (mut options, mut out) = (ReportOptions::default(), Vec::new());
    options.intermediate = true;
    let mut reporter = Reporter::new(&model, &plan, options, &mut out);
    for value in [3, 2, 3, 5] {
        assert!(reporter.offer(&[0, value]).unwrap().is_continue());
    }
    assert!(matches!(reporter.offer(&[0, 7]), Err(ReportError::WrongSolution(_))));
    assert_eq!(reporter.objective(), Some(5));
    assert_eq!(reporter.finish(Ending::Stopped, None).unwrap(), Status::Satisfied);
    assert_eq!(out, b"x = 3;\n----------\nx = 5;\n----------\n");
}

#[test]
fn a_limit_gives_the_best_so_far_and_no_proof() {
    let file = "var 1..9: x :: output_var; solve :: int_search([x], input_order, indomain_min, complete) maximize x;";
    assert_eq!(solve(file, "--node-limit 1").unwrap(), "=====UNKNOWN=====\n");
    assert_eq!(solve(file, "--node-limit 4").unwrap(), "x = 2;\n----------\n");
    assert_eq!(count(&solve(file, "-a -n 2").unwrap()), 9);
}

#[test]
fn solutions_that_look_the_same_are_printed_once() {
    let file = "var 1..3: x :: output_var; var 1..9: hidden; var int: unused; constraint int_lt(x, hidden); solve satisfy;";
    assert_eq!(count(&solve(file, "-a").unwrap()), 3);
}

#[test]
fn arrays_and_statistics_follow_the_specification() {
    let file = "var bool: b; array [1..2] of var bool: a :: output_array([3..4]) = [b, false];
        array [1..0] of var int: none :: output_array([1..0]) = []; var 2..4: x; solve minimize x;";
    let output = solve(file, "-s").unwrap();
    let (solution, statistics) = output.split_once("----------\n==========\n").unwrap();
    assert_eq!(solution, "a = array1d(3..4, [false, false]);\nnone = array1d(1..0, []);\n");
    let lines = statistics.strip_suffix("%%%mzn-stat-end\n").unwrap();
    assert!(lines.lines().all(|line| line.starts_with("%%%mzn-stat: ")));
    assert!(lines.contains(" objective=2\n") && lines.contains(" objectiveBound=2\n"));
}
