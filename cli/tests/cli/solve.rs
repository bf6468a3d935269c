//! `swingletree solve`, from the command line and under MiniZinc.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::io::ioctl_fionread;
use serde_json::{Value, json};

use crate::checkpoints::run_in;
use crate::command::{Run, command, signal};

const PAIRS: &str = "var 1..4: x :: output_var; var 1..4: y :: output_var; constraint int_lt(x, y);";
/// It has a solution at once, and needs 2^31 rounds to refute each better one.
const ENDLESS: &str = "var bool: b :: output_var; var 0..1: gain; var 0..2000000000: x; var 0..2000000000: y;
    constraint bool2int(b, gain); constraint int_lt_imp(x, y, b); constraint int_lt_imp(y, x, b);
    solve :: bool_search([b], input_order, indomain_min, complete) maximize gain;";

fn start(model: &str, flags: &str) -> Child {
    let mut child = command(&format!("solve - {flags}")).spawn().unwrap();
    // A time limit may end it before it reads.
    _ = child.stdin.take().unwrap().write_all(model.as_bytes());
    child
}

/// The exit code, standard output and standard error.
fn solve(model: &str, flags: &str) -> (i32, String, String) {
    Run::ending(start(model, flags)).parts()
}

fn count(output: &str) -> usize {
    output.lines().filter(|line| *line == "----------").count()
}

#[test]
fn the_flags_choose_the_solutions() {
    let search = "solve :: int_search([x, y], input_order, indomain_min, complete)";
    let cases = [
        ("satisfy", "-b cpu", 1, false),
        ("satisfy", "-b cpu -a -f -r -7", 6, true),
        ("satisfy", "-b sim -a --placement global", 6, true),
        ("satisfy", "-b cpu -n 4 -t 0 --node-limit 0", 4, false),
        ("maximize x", "-b cpu -p 0", 1, true),
        ("maximize x", "-b cpu -p 1", 1, true),
        ("maximize x", "-b cpu -p 1 -i", 3, true),
        ("maximize x", "-b cpu -p 1 -a -v --node-limit 3", 1, false),
    ];
    for (goal, flags, solutions, is_proved) in cases {
        let (code, out, _) = solve(&format!("{PAIRS} {search} {goal};"), flags);
        assert_eq!((code, count(&out), out.ends_with("==========\n")), (0, solutions, is_proved), "{flags}");
    }
}

#[test]
fn json_is_one_object() {
    let cases = [
        (
            "solve maximize x;",
            "",
            true,
            json!({"status": "optimal", "objective": 3, "solution": {"x": 3, "y": 4}}),
        ),
        (
            "solve satisfy;",
            "-a -s",
            true,
            json!({"status": "all", "solutions": "6", "nodes": "11", "objective": null}),
        ),
        ("solve satisfy;", "", true, json!({"status": "satisfied", "solutions": "1"})),
        (
            "constraint int_le(y, x); solve satisfy;",
            "",
            true,
            json!({"status": "unsatisfiable", "solution": null}),
        ),
        ("solve satisfy;", "--node-limit 1", false, json!({"status": "unknown", "nodes": "1"})),
        ("solve satisfy;", "--time-limit 0", false, json!({"status": "unknown", "solutions": "0"})),
    ];
    for (rest, flags, complete, expected) in cases {
        let (code, out, _) = solve(&format!("{PAIRS} {rest}"), &format!("--json -b cpu {flags}"));
        let object: Value = serde_json::from_str(&out).unwrap();
        assert_eq!(
            (code, &object["workload"], &object["complete"]),
            (0, &json!("solve"), &json!(complete)),
            "{out}"
        );
        for (name, value) in expected.as_object().unwrap() {
            assert_eq!(object["result"].get(name), Some(value), "{out}");
        }
    }
}

#[test]
fn bad_input_names_the_file_the_line_and_the_cause() {
    let (code, out, error) = solve("var 1..3: x;\nconstraint frob(x);\nsolve satisfy;", "-b cpu");
    assert_eq!((code, &*out), (2, "=====ERROR=====\n"));
    assert!(error.starts_with("error: standard input: line 2: the constraint `frob`"), "{error}");

    let (code, out, warning) = solve("var 1..1: x :: output_var :: odd; solve satisfy;", "-b cpu");
    assert_eq!((code, &*out), (0, "x = 1;\n----------\n"));
    assert!(warning.starts_with("warning: standard input: line 1: "), "{warning}");
}

#[test]
fn a_time_limit_gives_the_best_so_far_and_no_proof() {
    let (code, out, _) = solve(ENDLESS, "-b cpu -t 1000");
    assert_eq!((code, &*out), (0, "b = false;\n----------\n"));
}

#[test]
fn solutions_stream_out_until_a_signal() {
    let mut child = start(ENDLESS, "-b cpu -i -s");
    let (mut out, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    out.read_line(&mut text).unwrap();
    assert_eq!(text, "b = false;\n");
    signal("INT", child.id());
    out.read_to_string(&mut text).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(text.ends_with("%%%mzn-stat-end\n") && !text.contains("====="), "{text}");
}

/// Reads nothing until `child` has ended. Any `stop` signal is sent once the output has begun and paused.
pub fn ending_unread(mut child: Child, mut stop: Option<&str>) -> Run {
    let (started, mut waiting) = (Instant::now(), 0);
    while child.try_wait().unwrap().is_none() {
        if started.elapsed() > Duration::from_secs(120) {
            child.kill().unwrap();
            panic!("a full pipe kept it from stopping");
        }
        thread::sleep(Duration::from_millis(100));
        let before = std::mem::replace(&mut waiting, ioctl_fionread(child.stdout.as_ref().unwrap()).unwrap());
        if let Some(name) = stop.take_if(|_| waiting > 50_000 && waiting == before) {
            signal(name, child.id());
        }
    }
    Run::ending(child)
}

/// A model whose solutions are all numbers of so many digits.
fn digits(count: usize) -> String {
    (0..count).map(|place| format!("var 0..9: d{place} :: output_var;")).collect::<String>()
        + "solve satisfy;"
}

#[test]
fn a_reader_that_takes_nothing_cannot_defeat_a_stop() {
    for (flags, stop) in [("-t 300", None), ("", Some("INT"))] {
        let run = ending_unread(start(&digits(15), &format!("-a -b cpu {flags}")), stop);
        assert_eq!(run.code, 0, "{}", run.err);
        assert!(stop.is_none() || run.out.ends_with("----------\n") && run.err.contains("the rest is lost"));
    }
}

#[test]
fn a_checkpoint_keeps_the_solutions_that_were_not_read() {
    // With `-n`, the search is likely to end while its output waits.
    for (flags, solutions) in [("-a", 100_000), ("-n 3000", 3000)] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("model"), digits(5)).unwrap();
        let start = |words: &str| command(&format!("{words} -b cpu")).current_dir(folder.path()).spawn();
        let runs = [
            ending_unread(start(&format!("solve model {flags} --checkpoint saved")).unwrap(), Some("TERM")),
            ending_unread(start("resume saved --time-limit 0.3").unwrap(), None),
            run_in(folder.path(), "resume saved -b cpu"),
        ];
        assert!(runs[0].err.contains("a resumed run prints the rest"), "{}", runs[0].err);
        assert_eq!(runs[2].out.ends_with("==========\n"), flags == "-a");
        let printed: Vec<_> = runs
            .iter()
            .flat_map(|run| run.out.split_inclusive("----------\n"))
            .filter(|solution| solution.starts_with("d0 = ") && solution.lines().count() == 6)
            .collect();
        assert_eq!(
            (printed.len(), HashSet::<_>::from_iter(&printed).len()),
            (solutions, solutions),
            "{flags}"
        );
    }
}

const GLOBALS: &str = r#"
include "globals.mzn";
array [0..2] of var 0..4: x;
array [1..2] of var bool: b;
var set of 1..2: s;
constraint all_different(x);
constraint cumulative(array1d(x), [2, 2, 1], [1, 2, 2], 3);
constraint table([x[0], x[1]], [| 0, 1 | 1, 3 | 2, 2 | 4, 0 | 3, 1 |]);
constraint table(b, [| true, false | false, true |]);
constraint b[1] <-> all_different([x[0] + 1, x[1], x[2]]);
constraint card(s) = 1 /\ max(x) > 2 /\ pow(x[2], 2) < 10;
output ["\(x) \(b) \(1 in s)\n"];
"#;

/// Each is solved by itself, for `x` in `0..3` with the indices `0..3`. Beside it is a part of what our library makes of it.
const MORE_GLOBALS: [(&str, &str); 17] = [
    ("disjunctive([x[0], 2 * x[1], x[2]], [2, 1, x[3] + 1])", "disjunctive"),
    ("disjunctive_strict([x[0], x[1], x[2]], [2, 1, x[3]])", "_le_reif("),
    ("diffn([x[0], x[1], 1], [x[2], 0, x[3]], [2, 3, x[0]], [2, x[3], 2])", "fzn_cumulative"),
    ("lex_less([x[0], x[1]], [x[2], x[3]])", "_reif("),
    ("lex_less([x[0], x[1]], [x[2], x[3], 0]) /\\ lex_lesseq([x[3], x[1], 0], [x[0], x[2]])", "_reif("),
    ("lex_lesseq([x[0] > 1, x[1] > 0], [x[2] > 1, x[3] > 2])", "_reif("),
    ("lex_greater([x[0] > 1, x[1] > 0], [x[2] > 1, x[3] > 2])", "_reif("),
    (
        "bin_packing_capa([7000000000, 3000000000], x, array1d(0..3, [w * 1000000000 | w in 1..4]))",
        "int_lin_eq",
    ),
    ("circuit(x)", "subcircuit"),
    ("subcircuit(x)", "subcircuit"),
    ("regular([v + 1 | v in x], 2, 4, [| 1, 2, 0, 1 | 2, 0, 1, 1 |], 1, {2})", "regular"),
    ("bin_packing(3, x, array1d(0..3, [2, 2, 1, 1]))", "bin_packing"),
    ("bin_packing_capa([3, 1, 2], x, array1d(0..3, [2, 1, 1, 1]))", "bin_packing"),
    ("bin_packing_load(array1d(0..1, [x[0] + 2, 3]), x, array1d(0..3, [2, 2, 1, 1]))", "bin_packing"),
    ("global_cardinality(x, [3, 0], [x[1], 1])", "bin_packing"),
    ("global_cardinality(x, [1, 2, 0, 3], [0, 1, 1, 0], [2, 1, 4, 1])", "bin_packing"),
    (
        "global_cardinality_closed(x, [1, 2], [1, 0], [3, 2]) /\\ global_cardinality(x, [1, 99], [2, 0])",
        "bin_packing",
    ),
];

#[test]
#[ignore = "needs minizinc"]
fn the_library_of_globals_agrees_with_the_standard_one() {
    let folder = home_with_solver();
    let home = folder.path();
    for (constraint, native) in MORE_GLOBALS {
        let model = format!("include \"globals.mzn\"; array [0..3] of var 0..3: x; constraint {constraint};");
        fs::write(home.join("m.mzn"), model).unwrap();
        let solutions = |flags: &str| {
            minizinc(home, &format!("--solver swingletree -c m.mzn{flags}"));
            let flat = fs::read_to_string(home.join("m.fzn")).unwrap();
            let found: HashSet<_> = solve(&flat, "-a -b cpu").1.lines().map(str::to_owned).collect();
            (flat.lines().any(|line| line.starts_with("constraint") && line.contains(native)), found)
        };
        let ((is_native, ours), (_, standard)) = (solutions(""), solutions(" -G std"));
        assert!(is_native && ours == standard && ours.len() > 2, "{constraint}: {ours:?}, not {standard:?}");
    }
}

#[test]
#[ignore = "needs minizinc"]
fn minizinc_may_count_items_without_bounds_beside_a_long_value() {
    let folder = home_with_solver();
    let home = folder.path();
    let model = "include \"globals.mzn\"; array [1..3] of var int: x; array [1..2] of var 0..3: c;
        var 0..10000000000: long; constraint global_cardinality(x, [1, 2], c) /\\ long = 4000000000 * c[1];
        solve maximize long;";
    fs::write(home.join("m.mzn"), model).unwrap();
    assert!(minizinc(home, "--solver swingletree --backend cpu m.mzn").contains("long = 8000000000;"));
}

fn home_with_solver() -> tempfile::TempDir {
    let home = tempfile::tempdir().unwrap();
    assert_eq!(Run::of(command("solve --register").env("HOME", home.path())).code, 0);
    home
}

fn minizinc(home: &Path, arguments: &str) -> String {
    let mut command = Command::new("minizinc");
    // A solver on that path would be taken for the one in `home`.
    command.env_remove("MZN_SOLVER_PATH");
    let output = command.current_dir(home).env("HOME", home).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs minizinc"]
fn minizinc_finds_the_solver_and_agrees_with_gecode() {
    let folder = home_with_solver();
    let home = folder.path();
    fs::write(home.join("all.mzn"), format!("{GLOBALS} solve satisfy;")).unwrap();
    fs::write(home.join("best.mzn"), format!("{GLOBALS} solve maximize 100 * x[0] + 10 * x[2] + (1 in s);"))
        .unwrap();

    minizinc(home, "-c --solver swingletree all.mzn");
    let flat = fs::read_to_string(home.join("all.fzn")).unwrap();
    for name in ["fzn_all_different_int", "fzn_cumulative", "swingletree_table_int", "swingletree_table_bool"]
    {
        assert!(flat.contains(&format!("constraint {name}(")), "{name}");
    }

    let sorted = |arguments: &str| {
        let mut lines: Vec<_> = minizinc(home, arguments).lines().map(str::to_owned).collect();
        lines.sort();
        lines
    };
    for model in ["-a all.mzn", "best.mzn"] {
        let expected = sorted(&format!("--solver gecode -G std {model}"));
        assert!(expected.len() >= 3);
        for flags in
            ["--backend cpu -p 2 -f -r 5 --time-limit 60000", "--backend sim -p 0 --node-limit 100000"]
        {
            assert_eq!(sorted(&format!("--solver swingletree {flags} {model}")), expected, "{flags}");
        }
    }
    assert!(
        minizinc(home, "--solver swingletree --backend cpu -s -i best.mzn").contains("%%%mzn-stat: nodes=")
    );
}
