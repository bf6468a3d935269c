//! What brute force cannot see: the order of the search, and how much is deduced without any.

use swingletree::Backend;
use swingletree_solve::Placement;

use crate::support::random::listed;
use crate::support::{count, plan, runtime, solutions, solve};

fn values(output: &str) -> Vec<i64> {
    output.lines().filter_map(|line| line.split_once(" = ")?.1.strip_suffix(';')?.parse().ok()).collect()
}

#[test]
fn values_come_in_the_annotated_order() {
    let order = |choice: &str| {
        let prefix = if choice.starts_with("out") { "" } else { "indomain_" };
        let search = format!("int_search([x], input_order, {prefix}{choice}, complete)");
        values(
            &solve(format!("var {{-3, 0, 1, 5, 40}}: x :: output_var; solve :: {search} satisfy;"), "-a")
                .unwrap(),
        )
    };
    assert_eq!(order("min"), [-3, 0, 1, 5, 40]);
    assert_eq!(order("split"), [-3, 0, 1, 5, 40]);
    assert_eq!(order("max"), [40, 5, 1, 0, -3]);
    assert_eq!(order("reverse_split"), [40, 5, 1, 0, -3]);
    assert_eq!(order("median"), [1, 0, 5, -3, 40]);
    assert_eq!(order("middle"), [5, 1, 0, -3, 40]);
    assert_eq!(order("interval"), [-3, 0, 1, 5, 40]);
    assert_eq!(order("outdomain_min"), [40, 5, 1, 0, -3]);
    assert_eq!(order("outdomain_max"), [-3, 0, 1, 5, 40]);
    assert_eq!(order("outdomain_median"), [40, -3, 5, 0, 1]);
}

#[test]
fn a_warm_start_is_tried_first_and_loses_nothing() {
    let file = "var 0..9: x :: output_var; var 0..9000: y :: output_var; var 1..2: z :: output_var;
        constraint int_lin_le([1, 1], [x, y], 12); constraint int_le(y, 9);
        solve :: warm_start_array([warm_start([x, y], [4, 7]), warm_start([z], [5])])
        :: int_search([z], input_order, indomain_max, complete) satisfy;";
    let output = solve(file, "-a").unwrap();
    assert_eq!((&values(&output)[..3], count(&output)), (&[4, 7, 2][..], 158));
}

#[test]
fn the_annotated_variable_goes_first() {
    // Only the variable that is chosen first can keep its least value.
    let domains = ["3..6", "{4, 9}", "2..8", "1..4", "{5, 6, 20}"];
    let mut file = String::new();
    for (n, domain) in domains.iter().enumerate() {
        let least = &domain.trim_start_matches('{')[..1];
        file += &format!("var {domain}: x{n}; var bool: b{n}; constraint int_eq_reif(x{n}, {least}, b{n});");
    }
    file += "var 0..4: first :: output_var; constraint bool_lin_le([1, 1, 1, 1, 1], [b0, b1, b2, b3, b4], 1);
        constraint bool_lin_eq([1, 2, 3, 4], [b1, b2, b3, b4], first);";
    // These put `x3` in the most constraints, and rule out nothing that matters.
    file += "var 0..9: y; var 0..9: z; constraint int_ne(x3, y); constraint int_ne(x3, z);";
    let choices = ["input_order", "first_fail", "anti_first_fail", "smallest", "largest"];
    for (first, choice) in
        (0..).zip(choices).chain([(1, "max_regret"), (3, "occurrence"), (1, "most_constrained")])
    {
        let search =
            format!("seq_search([int_search([x0, x1, x2, x3, x4], {choice}, indomain_min, complete)])");
        assert_eq!(
            values(&solve(format!("{file} solve :: {search} satisfy;"), "").unwrap()),
            [first],
            "{choice}"
        );
    }
}

#[test]
fn all_different_reasons_about_more_than_pairs() {
    let cases = [
        // Two items fill the two least values.
        (["1..2", "1..2", "1..3", "1..9"], "x2 = 3;"),
        // The same, in another window.
        (["{1, 40}", "{1, 40}", "{1, 40, 41}", "{1, 40, 41, 98, 99}"], "x2 = 41;"),
        // The same, in a permutation.
        (["1..2", "1..2", "1..4", "1..4"], "x2 = 3;"),
        // Every value is needed, and only one item can take this one.
        (["{1, 3, 4}", "{1, 3, 4}", "1..4", "{1, 3, 4}"], "x2 = 2;"),
    ];
    for (domains, deduced) in cases {
        let declare = |(n, domain)| format!("var {domain}: x{n} :: output_var;");
        let variables: String = domains.iter().enumerate().map(declare).collect();
        // A search that tried any other value of `x2` would fail.
        let rest = "constraint fzn_all_different_int([x0, x1, x2, x3]);
            solve :: int_search([x2], input_order, indomain_min, complete) satisfy;";
        let output = solve(variables + rest, "-a -s").unwrap();
        assert!(output.contains(deduced) && output.contains(" failures=0\n"), "{output}");
    }
}

/// The nodes and the propagations of listing every solution: with all_different, and with its pairs.
fn efforts(n: usize, rest: &str) -> [(u64, u64); 2] {
    let variables: String = (0..n).map(|at| format!("var 1..{n}: x{at} :: output_var;")).collect();
    let items = listed((0..n).map(|at| format!("x{at}")));
    let pairs = (0..n).flat_map(|a| (0..a).map(move |b| format!("constraint int_ne(x{a}, x{b});")));
    let goal = format!("solve :: int_search([{items}], first_fail, indomain_min, complete) satisfy;");
    let mut runtime = runtime(Backend::Cpu, |options| options.threads = Some(1));
    let [whole, apart] =
        [format!("constraint fzn_all_different_int([{items}]);"), pairs.collect()].map(|differ| {
            solutions(&mut runtime, &plan(&format!("{variables}{differ}{rest}{goal}")), Placement::Warp)
        });
    assert!(!whole.0.is_empty() && whole.0 == apart.0);
    [whole, apart].map(|(_, statistics)| (statistics.nodes, statistics.propagations))
}

#[test]
fn all_different_is_throttled_where_it_finds_no_more_than_pairs() {
    let [whole, apart] = efforts(7, "");
    assert_eq!(whole.0, apart.0);
    assert!(whole.1 - apart.1 < whole.0 / 16, "{whole:?} against {apart:?}");
}

#[test]
fn all_different_goes_on_where_it_saves_nodes() {
    let apart = |a: i32, b: i32| {
        [a - b, b - a].map(|step| format!("constraint int_lin_ne([1, -1], [x{a}, x{b}], {step});")).concat()
    };
    let diagonals: String = (0..10).flat_map(|a| (0..a).map(move |b| apart(a, b))).collect();
    let [whole, apart] = efforts(10, &diagonals);
    assert!(whole.0 < apart.0 * 9 / 10, "{whole:?} against {apart:?}");
}

#[test]
fn all_different_needs_no_variable_for_a_difference() {
    let effort = |printed: &str| {
        let file = format!(
            "var 1..4: a :: output_var; var 1..4: b :: output_var; var 1..4: c :: output_var; var -3..3: d {printed};
            var -3..3: e; constraint int_plus(a, d, b); constraint int_plus(b, e, c);
            constraint fzn_all_different_int([d, e]); solve satisfy;"
        );
        let output = solve(file, "-a -s").unwrap();
        (count(&output), output.contains(" variables=3\n") && output.contains(" propagators=1\n"))
    };
    // Eight of the 64 have `a + c = 2b`.
    assert_eq!([effort(""), effort(":: output_var")], [(56, true), (56, false)]);
}

#[test]
fn edge_finding_sees_more_than_pairs() {
    // Any two of the first three fit in any order, and so does the last with any one of them.
    for (domain, choice, first) in [("0..9", "min", 6), ("-9..5", "max", -1)] {
        let file = format!(
            "var 0..4: a; var 0..4: b; var 0..4: c; var {domain}: last :: output_var;
            constraint swingletree_disjunctive([a, b, c, last], [2, 2, 2, 1]);
            solve :: int_search([last], input_order, indomain_{choice}, complete) satisfy;"
        );
        let output = solve(file, "-s").unwrap();
        assert!(
            output.starts_with(&format!("last = {first};")) && output.contains(" failures=0\n"),
            "{output}"
        );
    }
}

#[test]
fn propagation_alone_decides_these() {
    let cases = [
        "constraint int_times(x, y, 81); constraint int_le(0, z); constraint int_le(z, 0);",
        "constraint int_div(x, 4, y); constraint int_le(2, y); constraint int_mod(x, 4, 1); constraint int_eq(z, 0);",
        "constraint int_pow(2, x, 64); constraint int_pow(y, 3, 27); constraint int_abs(z, 0);",
        "constraint array_int_element(x, [4, 7, 5], y); constraint set_in(y, {3, 5, 8}); constraint int_max(z, 2, 6);",
        "constraint fzn_all_different_int([x, y, z, 2]); constraint int_le(x, 0); constraint int_le(y, 1); constraint int_le(z, 3);",
        "constraint swingletree_table_int([x, y, z], [1, 2, 3, 2, 5, 4, 3, 7, 5]); constraint set_in(y, {1, 5, 9});",
        "constraint fzn_cumulative([0, x, y, 9], [7, 1, 1, z], [2, 1, 2, 3], 2); constraint int_lt(x, y); constraint int_le(y, 8);",
        "constraint int_lin_eq([10, 3, 1], [x, y, z], 25) :: domain; constraint set_in(z, {0, 1, 5}); constraint int_le(y, 4);",
    ];
    for constraints in cases {
        let variables = "var 0..9: x :: output_var; var 0..9: y :: output_var; var 0..9: z :: output_var;";
        let output = solve(format!("{variables} {constraints} solve satisfy;"), "-a -s").unwrap();
        assert!(count(&output) == 1 && output.contains(" nodes=1\n"), "{constraints}\n{output}");
    }
}
