//! `swingletree roots`, as a user runs it.

use std::fs;

use serde_json::{Value, json};

use crate::command::{Run, command};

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
fn bad_input_is_named() {
    let cases: [(&[&str], &str); 7] = [
        (&["x +* 1", "--box", "x=0..1"], "column 4"),
        (&["x - 1"], "need `--box`"),
        (&["x; x", "--box", "x=0..1"], "not square"),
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
