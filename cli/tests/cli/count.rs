//! `swingletree count`, as a script would use it.

use std::io::Write;
use std::process::Child;

use serde_json::{Value, json};

use crate::command::{Run, command};

const PATH: &str = "p cnf 3 2\n1 2 0\n2 3 0\n";

fn start(options: &[&str]) -> Child {
    command("count -").args(options).spawn().unwrap()
}

/// The exit code, standard output and standard error.
fn count(text: &str, options: &[&str]) -> (i32, String, String) {
    let mut child = start(options);
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    Run::ending(child).parts()
}

#[test]
fn prints_the_competitions_lines() {
    let (code, out, _) = count(PATH, &[]);
    let expected = "s SATISFIABLE\nc s type mc\nc s log10-estimate 0.698970004336019\nc s exact arb int 5\n";
    assert_eq!((code, &*out), (0, expected));
}

#[test]
fn the_json_names_the_back_end() {
    for backend in ["cpu", "sim"] {
        let object: Value = serde_json::from_str(&count(PATH, &["--json", "-b", backend]).1).unwrap();
        assert_eq!(object["backend"], backend);
        assert_eq!(object["result"], json!({ "kind": "mc", "count": "5", "width": 1 }));
    }
}

#[test]
fn a_malformed_file_gets_its_line_and_no_answer() {
    let (code, out, errors) = count("p cnf 3 2\n1 2 0\n2 4 0\n", &[]);
    assert_eq!((code, &*out), (2, ""));
    assert!(errors.starts_with("error: standard input: line 3: variable 4"), "{errors}");
}

#[test]
fn a_time_limit_stops_a_preparation_that_would_never_end() {
    let mut child = start(&["--time-limit", "0.05", "-b", "cpu"]);
    let _never_closed = child.stdin.take();
    let (code, out, _) = Run::ending(child).parts();
    assert_eq!((code, &*out), (3, "s UNKNOWN\n"));
}

#[test]
fn a_given_decomposition_is_checked_and_followed() {
    let folder = tempfile::tempdir().unwrap();
    let with = |decomposition: &str| {
        let path = folder.path().join("path.td");
        std::fs::write(&path, decomposition).unwrap();
        count(PATH, &["--td", path.to_str().unwrap(), "--json", "-b", "cpu"])
    };
    let (code, out, _) = with("c a path\r\ns td 2 2 3\r\nb 1 1 2\r\nb 2 2 3\r\n1 2\r\n");
    let object: Value = serde_json::from_str(&out).unwrap();
    assert_eq!((code, &object["result"]), (0, &json!({ "kind": "mc", "count": "5", "width": 1 })));

    let (code, out, errors) = with("s td 2 2 3\nb 1 1 2\nb 2 1 3\n1 2\n");
    assert_eq!((code, &*out), (2, ""));
    assert!(errors.contains("path.td") && errors.contains("2 and 3"), "{errors}");
}
