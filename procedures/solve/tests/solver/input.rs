//! Bad, large and unbounded input.

use crate::support::solve;
use swingletree_solve::{CompileOptions, compile, read};

#[test]
fn an_error_names_its_line_and_its_cause() {
    let deep = format!("constraint int_eq(x, {});", "[".repeat(100_000));
    let cases = [
        ("constraint int_eq(x, y);", "`y` is not declared"),
        ("var 1..2: x;", "`x` is declared twice"),
        ("constraint int_eq(x 1);", "expected `,` or `)`, found `1`"),
        ("constraint int_eq(x, 1, 2);", "`int_eq` with 3 arguments is not supported"),
        ("constraint int_times_reif(x, x, x, true);", "`int_times_reif`"),
        ("constraint bool_clause([x], []);", "argument 1 of `bool_clause` must be an array of Booleans"),
        ("constraint int_eq_reif(x, 1, 2);", "argument 3 of `int_eq_reif` must be a Boolean"),
        ("constraint int_lin_eq([x], [x], 1);", "must be an array of constants"),
        ("constraint int_lin_eq([1, 2], [x], 1);", "must be equally long"),
        ("constraint swingletree_table_int([x, x], [1, 2, 3]);", "whole rows"),
        ("constraint swingletree_regular([x], 2, [1, 2], 1, [1]);", "only those states"),
        ("constraint swingletree_regular([x], 0, [], 1, []);", "a row of transitions for each state"),
        ("constraint swingletree_bin_packing([x], [-1], [x], 1);", "a weight of 0 or more"),
        ("constraint swingletree_disjunctive([x], []);", "must be equally long"),
        (
            "constraint swingletree_subcircuit([x], x);",
            "argument 2 of `swingletree_subcircuit` must be a constant",
        ),
        ("constraint int_eq(x, 1.5);", "argument 2 of `int_eq` must be an integer"),
        ("constraint int_eq(x, 9223372036854775808);", "does not fit in 64 bits"),
        (
            "constraint int_times(x, x, 9223372036854775807);",
            "`int_times` needs the value 9223372036854775807",
        ),
        ("constraint fzn_cumulative([x], [2147483648], [1], 1);", "2147483648, but this global takes only"),
        ("constraint int_lin_le([-9223372036854775808], [x], 1);", "`int_lin_le` needs the value"),
        ("var 9223372036854775800..9223372036854775801: big;", "`big` needs the value 9223372036854775800"),
        ("var float: ratio;", "`ratio` is a float variable"),
        ("var set of 1..3: bag;", "`bag` is a set variable"),
        ("array [1..9999999999] of var int: a;", "the value of `a` must be an array"),
        ("array [1..2] of var int: a = [x];", "the length of `a` must be 2, not 1"),
        ("array [1..1] of var int: a :: output_array([1..2]) = [x];", "ranges that cover its 1 items"),
        ("array [1..1] of int: a = [1]; constraint int_eq(x, a[0]);", "must be in 1..1, not 0"),
        ("var bool: b :: note(\"open;", "a string that ends"),
        ("var bool: \u{1b}b;", "found `\\u{1b}`"),
        ("solve satisfy; solve satisfy;", "nothing after the `solve` item"),
        (&deep, "more than 64 levels of nesting"),
    ];
    for (item, cause) in cases {
        let error =
            solve(format!("var 1..3: x;\n% two\n{item}\nsolve satisfy;"), "").unwrap_err().to_string();
        assert!(error.starts_with("line 3: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_sum_that_could_wrap_is_refused() {
    let file = "var 0..9000000000000000000: x; var 0..9000000000000000000: y;
        constraint int_lin_le([9000000000000000000, -8999999999999999999], [x, y], 5); solve satisfy;";
    assert!(
        solve(file, "").unwrap_err().to_string().starts_with("line 2: the sum in `int_lin_le` can reach")
    );
}

#[test]
fn a_long_array_cannot_be_used_without_end() {
    let array = format!("array [1..100000] of int: a = [{}];", "1,".repeat(100_000));
    let file = format!("{array}{}solve satisfy;", "constraint array_int_element(1, a, 1);".repeat(1000));
    assert!(read(file.as_bytes()).unwrap_err().to_string().contains("operands"));
}

#[test]
fn a_long_chain_of_aliases_leaves_one_variable() {
    let len = 20_000;
    let variables: String = (0..=len).map(|n| format!("var 0..{}: x{n};", len + 1)).collect();
    let links: String =
        (0..len).rev().map(|n| format!("constraint int_plus(x{n}, 1, x{});", n + 1)).collect();
    let file = format!("{variables} var int: y :: output_var = x{len}; {links} solve satisfy;");
    let output = solve(file, "-a -s").unwrap();
    assert!(output.starts_with("y = 20000;\n----------\ny = 20001;\n----------\n==========\n"), "{output}");
    assert!(output.contains("variables=1\n") && output.contains("propagators=0\n"));
}

#[test]
fn an_array_type_confines_its_items() {
    let file = "var 1..9: x :: output_var; array [1..1] of var {2, 12}: a = [x]; solve satisfy;";
    assert_eq!(solve(file, "-a").unwrap(), "x = 2;\n----------\n==========\n");
}

#[test]
fn unknown_annotations_are_warned_of_once() {
    let file = "var 1..2: x :: odd :: var_is_introduced; var 1..2: y :: odd;
        solve :: restart_often(9) :: int_search([x], impact, indomain_odd, complete) satisfy;";
    let model = read(file.as_bytes()).unwrap();
    let named: Vec<_> =
        model.warnings().iter().map(|w| (w.line, w.message.split('`').nth(1).unwrap())).collect();
    assert_eq!(named, [(1, "odd"), (2, "restart_often"), (2, "impact"), (2, "indomain_odd")]);
}

#[test]
fn nothing_is_proved_from_an_assumed_bound() {
    let file = "var int: x :: output_var; constraint int_le(5, x);";
    let model = read(format!("{file} solve satisfy;").as_bytes()).unwrap();
    assert!(compile(&model, CompileOptions::default()).unwrap().warning().unwrap().message.contains("`x`"));

    let highest = solve(format!("{file} solve maximize x;"), "").unwrap();
    assert!(
        highest.starts_with("x = 2147483647;\n----------\n% ") && !highest.contains("====="),
        "{highest}"
    );
    // Its solutions all lie past 32 bits, which no number of the model suggests.
    let beyond = "var int: x; var int: y; var 1..2: i; var bool: b; constraint int_lin_eq_reif([1, -70000], [x, y], 0, b);
        constraint array_var_bool_element(i, [b, b], true); constraint int_le(70000, y);";
    assert!(solve(format!("{beyond} solve satisfy;"), "").unwrap().ends_with("=====UNKNOWN=====\n"));
    // The assumed bound cuts off only worse values.
    assert_eq!(solve(format!("{file} solve minimize x;"), "").unwrap(), "x = 5;\n----------\n==========\n");
}

#[test]
fn deduced_bounds_allow_a_proof() {
    let file = "var -3..2: a; var int: i; var int: e; var int: p; var int: q; var int: r; var int: s; var int: m;
        var int: t :: output_var; constraint int_abs(m, t); constraint int_min(q, r, m); constraint int_mod(s, 5, r);
        constraint int_div(p, 2, q); constraint int_pow(a, 3, s); constraint int_times(a, e, p);
        constraint array_int_element(i, [4, 7], e); solve maximize t;";
    assert_eq!(solve(file, "").unwrap(), "t = 10;\n----------\n==========\n");
}
