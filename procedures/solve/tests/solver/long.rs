//! Values of 64 bits, in domains too large for brute force.

use swingletree::{Backend, Checkpoint, Runtime};
use swingletree_solve::{Reporter, SearchOptions, Start, Status, compile, read};

use crate::support::{runtime, solve, solve_on};

/// Models with `x` as their only output, and its one value or its best.
const CASES: [(&str, i64); 13] = [
    ("var 0..9223372032559808512: x :: output_var; solve maximize x;", 9223372032559808512),
    ("var -9223372032559808512..5: x :: output_var; solve minimize x;", -9223372032559808512),
    (
        "var 1..100000: a; var 1..100000: b; var 0..10000000000: x :: output_var; constraint int_times(a, b, x);
        constraint int_lin_le([1, 1], [a, b], 199001); solve maximize x;",
        99_500 * 99_501,
    ),
    (
        "var 1..100000: a; var 1..100000: b; var 0..10000000000: x :: output_var; constraint int_times(a, b, x);
        constraint int_lin_le([-1, -1], [a, b], -10); solve minimize x;",
        9,
    ),
    (
        "var 0..10000000000000: a; var 0..10000000000000: b; var 0..20000000000000: x :: output_var;
        constraint int_lin_le([1, 1], [a, b], 10000000000001); constraint int_plus(a, b, x); solve maximize x;",
        10_000_000_000_001,
    ),
    (
        "var 2..1000000: x :: output_var; var 1000001..9000000000: y; constraint int_times(x, y, 999985999949);
        solve satisfy;",
        999_983,
    ),
    (
        "var 0..4000000000: x :: output_var; constraint int_times(x, x, 9000000114000000361); solve satisfy;",
        3_000_000_019,
    ),
    ("var int: x :: output_var; constraint int_pow(-3, 39, x); solve satisfy;", -4052555153018976267),
    (
        "var {2147483649, 4294967000}: y; var int: x :: output_var; constraint int_mod(4200000000, y, x);
        solve minimize x;",
        2_052_516_351,
    ),
    ("var -99..99: x :: output_var; constraint int_pow(2, x, 4611686018427387904); solve satisfy;", 62),
    (
        "var int: x :: output_var; constraint int_div(x, 1000000007, -5000000000); constraint int_mod(x, 1000000007, -12);
        solve satisfy;",
        -5_000_000_035_000_000_012,
    ),
    (
        "var int: x :: output_var; var bool: b; constraint int_lt_reif(3000000000, x, b); constraint bool_eq(b, true);
        constraint int_le(0, x); solve minimize x;",
        3_000_000_001,
    ),
    // The weights order the three terms, so the last digit of the objective matters.
    (
        "var 0..9: a; var 0..9: b; var 0..9: c; var int: x :: output_var; constraint int_lin_le([3, 2, 2], [a, b, c], 29);
        constraint int_lin_le([1, -1], [b, a], -8);
        constraint int_lin_eq([100000000000000000, 1000000000, 1], [b, a, c], x); solve maximize x;",
        100_000_009_000_000_000,
    ),
];

fn finds_each_value(mut runtime: Runtime) {
    for (file, value) in CASES {
        let output = solve_on(&mut runtime, file, "--node-limit 3000000").unwrap();
        let proof = if file.ends_with("satisfy;") { "" } else { "==========\n" };
        assert_eq!(output, format!("x = {value};\n----------\n{proof}"), "{file}");
    }
}

#[test]
fn large_domains_on_the_cpu() {
    finds_each_value(runtime(Backend::Cpu, |options| options.threads = Some(2)));
}

#[test]
#[ignore = "needs a GPU"]
fn large_domains_on_cuda() {
    finds_each_value(runtime(Backend::Cuda, |_| {}));
}

#[test]
fn annotations_order_the_whole_value() {
    let first = |annotation: &str| {
        let file = "var -70000000001..70000000001: x :: output_var; var 1..2: y :: output_var;";
        solve(format!("{file} solve :: {annotation} satisfy;"), "-n 3")
            .unwrap()
            .replace("\n----------\n", " ")
            .replace('\n', " ")
    };
    assert_eq!(
        first("int_search([x, y], input_order, indomain_max, complete)"),
        "x = 70000000001; y = 2; x = 70000000001; y = 1; x = 70000000000; y = 2; "
    );
    assert!(first("warm_start([x], [-12345678901])").starts_with("x = -12345678901;"));
}

#[test]
fn a_variable_that_nothing_mentions_is_not_searched() {
    let file = "var 0..4000000000000: unused; var 1..1: x :: output_var; solve satisfy;";
    assert_eq!(solve(file, "-a").unwrap(), "x = 1;\n----------\n==========\n");
}

#[test]
fn a_checkpoint_keeps_the_digits() {
    let folder = tempfile::tempdir().unwrap();
    let (path, (file, best)) = (folder.path().join("saved"), CASES[2]);
    let model = read(file.as_bytes()).unwrap();
    let plan = compile(&model, Default::default()).unwrap();
    let mut options = SearchOptions::default();
    options.node_limit = Some(5);
    let mut saving = runtime(Backend::Cpu, |options| options.checkpoint = Some(path.clone()));
    let mut reporter = Reporter::new(&model, &plan, Default::default(), std::io::sink());
    reporter.search(&mut saving, Start::Plan(&plan), options).unwrap();

    let checkpoint = Checkpoint::read(&path).unwrap();
    let mut reporter = Reporter::resume(&model, &checkpoint, Default::default(), std::io::sink()).unwrap();
    let (ending, _) = reporter
        .search(&mut runtime(Backend::Cpu, |_| {}), Start::Checkpoint(&checkpoint), Default::default())
        .unwrap();
    assert_eq!((reporter.finish(ending, None).unwrap(), reporter.objective()), (Status::Optimal, Some(best)));
}
