//! `swingletree count`, as a script would use it.

use std::io::Write;
use std::process::Child;

use serde_json::{Value, json};
use swingletree::{Backend, Runtime};
use swingletree_count::{Cnf, Plan};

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
fn a_weighted_count_is_a_fraction_when_asked_for() {
    let text = format!("{PATH}c p weight 2 1/3 0\nc p weight -2 0.25 0\n");
    assert!(count(&text, &[]).1.ends_with("c s exact double prec-sci 1.58333333333333e0\n"));
    assert!(count(&text, &["--exact"]).1.ends_with("c s exact arb frac 19/12\n"));
    let object: Value = serde_json::from_str(&count(&text, &["--exact", "--json"]).1).unwrap();
    assert_eq!(
        object["result"],
        json!({ "kind": "wmc", "count": "1.58333333333333e0", "fraction": "19/12", "width": 1 })
    );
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

#[test]
fn a_short_file_is_refused_with_the_option_that_counts_it() {
    let short = "p cnf 3 9\n1 2 0\n2 3 0\n";
    let (code, out, errors) = count(short, &[]);
    assert_eq!((code, &*out), (2, ""));
    assert!(errors.contains("cut short; `--allow-missing-clauses` counts it"), "{errors}");

    let (code, out, errors) = count(short, &["--allow-missing-clauses"]);
    assert!(code == 0 && out.ends_with("int 5\n"), "{out}");
    assert!(errors.contains("warning: standard input: line 1: the header declares 9 clauses"), "{errors}");
}

/// Writes what the first release did for `text`, which it read as `reading`, and resumes that.
fn resume_first_release(text: &str, reading: Option<&str>) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let mut options = swingletree::Options::on(Backend::Cpu);
    options.checkpoint = Some(folder.path().join("saved"));
    let mut runtime = Runtime::with(options).unwrap();
    runtime.note("command.arguments", &vec!["swingletree", "count", "input"]);
    runtime.note("command.formula", &text);
    if let Some(reading) = reading {
        let plan = Plan::new(&Cnf::read(reading.as_bytes()).unwrap(), &Default::default()).unwrap();
        assert!(plan.count(&mut runtime).unwrap().is_some());
    }
    runtime.save_notes().unwrap();
    drop(runtime);
    Run::of(command("resume saved -b cpu").current_dir(folder.path()))
}

#[test]
fn a_checkpoint_of_the_first_release_is_finished_by_one_reading() {
    for (more, expected, warning) in [
        ("", 5, None),
        ("c ind 1 2 0\n", 3, None),
        ("c ind 1 2 0\nc MUST MULTIPLY BY 7\n", 21, None),
        ("c MUST MULTIPLY BY 7\n%\n-2 0\n", 5, Some("may be wrong: the `%` on line 5")),
        ("c t amc-complex\nc ind 1 0\n", 5, Some("may be wrong: line 4: expected the task")),
    ] {
        for reading in [Some(PATH), None] {
            let run = resume_first_release(&format!("{PATH}{more}"), reading);
            assert!(run.code == 0 && run.out.ends_with(&format!(" int {expected}\n")), "{more:?}: {run:?}");
            assert_eq!(run.err.contains(warning.unwrap_or("may be wrong")), warning.is_some(), "{run:?}");
            assert_eq!(run.err.contains("starts again"), reading.is_some() && expected != 5, "{run:?}");
        }
    }
}

#[test]
fn a_stop_and_a_resume_do_not_change_how_a_file_is_read() {
    // Long enough for the time limit to come before the end of the file.
    let comments = "c\n".repeat(500_000);
    for (ending, options, expected) in [
        ("p cnf 2 9\n1 2 0\n", "", (2, None)),
        ("p cnf 2 9\n1 2 0\n", "--allow-missing-clauses", (0, Some("c s exact arb int 3"))),
        ("p cnf 2 1\n1 2 0\nc MUST MULTIPLY BY 7\n", "", (0, Some("c s exact arb int 21"))),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let run = |arguments: &str| Run::of(command(arguments).current_dir(folder.path()));
        std::fs::write(folder.path().join("input"), format!("{comments}{ending}")).unwrap();
        let mut last = run(&format!("count input -b cpu --time-limit 0 --checkpoint saved {options}"));
        if last.code == 3 {
            last = run("resume saved -b cpu");
        }
        assert_eq!((last.code, last.out.lines().last()), expected, "{last:?}");
    }
}

#[test]
fn input_that_has_not_ended_is_not_saved() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("saved");
    let mut child = start(&["--time-limit", "0.05", "-b", "cpu", "--checkpoint", saved.to_str().unwrap()]);
    let _never_closed = child.stdin.take();
    assert_eq!((Run::ending(child).code, saved.exists()), (3, false));
}
