//! `swingletree roots`, as a user runs it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::checkpoints::run_in;
use crate::command::{Run, command};
use crate::solve::ending_unread;

const CHAIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../procedures/roots/tests/data/chain.mbx");

/// The exit code, standard output and standard error.
fn roots(arguments: &[&str]) -> (i32, String, String) {
    Run::of(command("roots -b cpu --threads 2").args(arguments)).parts()
}

fn object(arguments: &[&str]) -> (i32, Value) {
    let (code, out, _) = roots(&[arguments, &["--json"]].concat());
    (code, serde_json::from_str(&out).unwrap())
}

#[test]
fn equations_may_start_with_a_minus() {
    let (code, out, _) = roots(&["-x^2 + 2", "--box", "x=0..2"]);
    assert_eq!(code, 0);
    assert!(out.starts_with("unique     x = [1.41421356237"), "{out}");
    assert!(out.ends_with("\n1 unique, 0 boundary, 0 undecided, 0 pending\n"), "{out}");
}

#[test]
fn a_file_is_solved() {
    let (code, answer) = object(&[CHAIN]);
    assert_eq!((code, &answer["complete"], &answer["result"]["undecided"]), (0, &json!(true), &json!([])));
    let length = |list: &Value| list.as_array().unwrap().len();
    assert_eq!(length(&answer["result"]["unique"][0]), length(&answer["result"]["variables"]));
}

#[test]
fn a_sweep_writes_csv_or_json_and_a_plot() {
    let plot = concat!(env!("CARGO_TARGET_TMPDIR"), "/sweep.svg");
    let sweep = ["x - t", "--box", "x=0.5..9", "--sweep", "t=0..3", "--steps", "3"];
    let (code, out, _) = roots(&[&sweep[..], &["--plot", plot]].concat());
    assert_eq!((code, out.as_str()), (0, "step,t,class,x_low,x_high\n1,1,unique,1,1\n2,2,unique,2,2\n"));
    assert!(fs::read_to_string(plot).unwrap().starts_with("<svg"));
    let result = &object(&sweep).1["result"];
    assert_eq!(
        (&result["unique"], &result["steps"]["unique"]),
        (&json!([[[1.0, 1.0]], [[2.0, 2.0]]]), &json!([1, 2]))
    );
}

#[test]
fn limits_leave_pending_boxes() {
    let (code, out, notes) = roots(&["x = y; y = x", "--box", "x=0..1 y=0..1", "--max-undecided", "50"]);
    assert!(code == 3 && out.contains("\npending  ") && notes.contains("limit of 50 undecided"), "{notes}");
    let (code, answer) = object(&["x", "--box", "x=-1..1", "--time-limit", "0"]);
    assert_eq!(
        (code, &answer["complete"], &answer["result"]["pending"]),
        (3, &json!(false), &json!([[[-1.0, 1.0]]]))
    );
}

#[test]
fn undecided_boxes_are_named_and_only_a_curve_is_called_one() {
    let (code, out, _) = roots(&["(x - 1)^2/x", "--box", "x=-1..2"]);
    assert!(code == 0 && out.contains("(pole?)\n") && out.contains("(multiple?)\n"), "{out}");
    let result = &object(&["atan(x) = pi/2", "--box", "x=0..oo"]).1["result"];
    assert_eq!((&result["kinds"], &result["undecided"][0][0][1]), (&json!(["unbounded"]), &json!(f64::MAX)));
    for (equations, ranges, is_curve) in
        [("x = y; y = x", "x=0..1 y=0..1", true), ("sin(x)^2", "x=1..1e3", false)]
    {
        let (code, _, notes) = roots(&[equations, "--box", ranges, "--max-undecided", "5"]);
        assert_eq!((code, notes.contains("curve")), (3, is_curve), "{notes}");
    }
}

#[test]
fn bad_input_is_named() {
    let cases: [(&[&str], &str); 8] = [
        (&["x +* 1", "--box", "x=0..1"], "column 4"),
        (&["x", "--box", "x=0..1", "--sweep", "t=0..1"], "no equation depends on `t`"),
        (&["x - 1"], "need `--box`"),
        (&["x + y", "--box", "x=0..1 y=0..1"], "not square"),
        (&["x", "--box", "x=0..1", "--tolerance", "0"], "1e-15 to 1"),
        (&["x", "--box", "x=0..1", "--steps", "5"], "--sweep"),
        (&["x; y; z", "--box", "x=0..1 y=0..1 z=0..1", "--plot", "unused.svg"], "two axes"),
        (&["x", "--box", "x=0..1", "--plot", "no/such/folder.svg"], "cannot write"),
    ];
    for (arguments, expected) in cases {
        let (code, out, message) = roots(arguments);
        assert!(code == 2 && out.is_empty() && message.contains(expected), "{arguments:?}: {message}");
    }
}

#[test]
fn a_plot_replaces_only_a_plot() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let (model, drawing) = ("Variables x in [0, 1]; Constraints x = 0.5; end", "<svg>\n</svg>");
    fs::write(path("m.mbx"), model).unwrap();
    fs::write(path("drawing.svg"), drawing).unwrap();
    fs::hard_link(path("m.mbx"), path("hard.svg")).unwrap();
    symlink("m.mbx", path("soft.svg")).unwrap();
    symlink("saved", path("dangling.svg")).unwrap();
    let cases = [
        ("m.mbx", "would be lost"),
        ("hard.svg", "would be lost"),
        ("soft.svg", "would be lost"),
        ("drawing.svg", "would be lost"),
        ("./saved --checkpoint saved", "the checkpoint goes there"),
        ("dangling.svg --checkpoint saved", "the checkpoint goes there"),
        ("profile/report.html --profile profile", "the profile goes there"),
    ];
    for (flags, cause) in cases {
        run_in(folder.path(), &format!("roots m.mbx -b cpu --plot {flags}")).assert_one_line(2, cause);
    }
    let mut redirected = command("roots m.mbx -b cpu --plot out");
    redirected.current_dir(folder.path()).stdout(File::create(path("out")).unwrap());
    Run::of(&mut redirected).assert_one_line(2, "standard output goes there");
    assert_eq!(
        ["m.mbx", "drawing.svg"].map(|name| fs::read_to_string(path(name)).unwrap()),
        [model, drawing]
    );
    assert!(!path("saved").exists());

    let plots = ["m.mbx", "x^2=2 --box x=0..9"].map(|problem| {
        assert_eq!(run_in(folder.path(), &format!("roots {problem} -b cpu --plot new.svg")).code, 0);
        fs::read(path("new.svg")).unwrap()
    });
    assert_ne!(plots[0], plots[1]);
}

/// Checks that the outputs of several runs have, between them, `roots` rows for each step, and no more.
fn assert_each_row_once(outputs: &[String], steps: usize, roots: usize) {
    assert!(outputs.iter().all(|out| out.starts_with("step,t,") && out.ends_with('\n')));
    let rows: Vec<_> = outputs.iter().flat_map(|out| out.lines().skip(1)).collect();
    assert_eq!(rows.len(), steps * roots);
    for (index, row) in rows.into_iter().enumerate() {
        let fields: Vec<_> = row.split(',').collect();
        assert_eq!((fields[0], fields[2], fields.len()), (&*(index / roots).to_string(), "unique", 5));
    }
}

#[test]
fn a_sweep_that_stops_at_a_limit_repeats_no_row() {
    let folder = tempfile::tempdir().unwrap();
    let sweep = "roots sin(x)=t --box x=-1..627 --sweep t=0..0.5 --steps 3 --max-roots 50";
    let mut run = run_in(folder.path(), &format!("{sweep} --checkpoint saved -b cpu --threads 1"));
    let mut outputs = Vec::new();
    while run.code == 3 && outputs.len() < 20 {
        outputs.push(run.out);
        run = run_in(folder.path(), "resume saved -b cpu --threads 1");
    }
    assert!(run.code == 0 && !outputs.is_empty(), "{run:?}");
    outputs.push(run.out);
    assert_each_row_once(&outputs, 3, 200);
}

#[test]
fn each_resume_finds_as_many_roots_again() {
    for problem in ["sin(x) --box x=1..1e9", "sin(x);y --box x=1..1e9,y=-1..1"] {
        let folder = tempfile::tempdir().unwrap();
        let first = format!("roots {problem} --max-roots 500 --checkpoint saved");
        let found = [&first, "resume saved", "resume saved"].map(|words| {
            let run = run_in(folder.path(), &format!("{words} -b cpu --threads 1 --json"));
            let object: Value = serde_json::from_str(&run.out).unwrap();
            assert!(run.code == 3 && object["warnings"].to_string().contains("500 roots"), "{}", run.err);
            object["result"]["unique"].as_array().unwrap().len()
        });
        assert!(found[0] >= 500 && found[1] >= found[0] + 490 && found[2] >= found[1] + 490, "{found:?}");
    }
}

#[test]
fn a_sweep_that_nobody_reads_stops_and_loses_no_row() {
    // The first ends within one job, and the second needs two.
    for steps in [5000, 70_000] {
        let folder = tempfile::tempdir().unwrap();
        let sweep = format!("roots 3*x=t --box x=-1..1 --sweep t=0..1 --steps {steps} --checkpoint saved");
        let start = |words: &str| command(&format!("{words} -b cpu")).current_dir(folder.path()).spawn();
        let signalled = ending_unread(start(&sweep).unwrap(), Some("TERM"));
        assert!(signalled.code == 3 && signalled.err.contains("not being read"), "{}", signalled.err);
        run_in(folder.path(), "resume saved -b cpu --json").assert_one_line(2, "without `--json`");
        let timed = ending_unread(start("resume saved --time-limit 0.3").unwrap(), None);
        let stopped = run_in(folder.path(), "resume saved -b cpu --time-limit 0");
        let last = run_in(folder.path(), "resume saved -b cpu");
        assert_eq!((timed.code, last.code), (3, 0));
        assert_each_row_once(&[signalled.out, timed.out, stopped.out, last.out], steps, 1);
    }
}

#[test]
fn a_sweep_into_a_closed_pipe_succeeds() {
    let mut child = command("roots x=t --box x=0..1 --sweep t=0..1 --steps 1000000 -b cpu").spawn().unwrap();
    let header = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(header, "step,t,class,x_low,x_high");
    assert_eq!(Run::ending(child).parts(), (0, String::new(), String::new()));
}
