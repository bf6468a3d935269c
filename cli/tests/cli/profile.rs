//! `--profile` and `compare`, as a user runs them.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::command::{Run, command};

fn swingletree(folder: &Path, arguments: &str) -> (i32, String, String) {
    Run::of(command(arguments).current_dir(folder)).parts()
}

#[test]
fn two_runs_are_profiled_and_compared() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments| swingletree(folder.path(), arguments);
    let (code, out, errors) = run("queens 8 -b cpu --profile a/new");
    assert_eq!((code, out.as_str()), (0, "solutions: 92\n"));
    assert!(errors.contains("of the threads' time") && errors.contains("Finish<true>"), "{errors}");

    let (code, out, errors) = run("queens 7 -b sim --profile b --json");
    assert_eq!((code, errors.as_str()), (0, ""));
    let summary = fs::read_to_string(folder.path().join("b/summary.json")).unwrap();
    let [answer, summary] = [out, summary].map(|text| serde_json::from_str::<Value>(&text).unwrap());
    assert!(answer["tasks"].is_string() && answer["tasks"] == summary["tasks"]);
    assert!(["trace.json", "report.html"].iter().all(|name| folder.path().join("b").join(name).is_file()));

    let (code, out, _) = run("compare a/new b");
    assert!(code == 0 && out.contains("B: queens 7 -b sim") && out.contains("Queens::Finish<true>"), "{out}");
    for (arguments, named) in
        [("compare a b", "summary.json"), ("queens 8 --profile b/trace.json", "b/trace.json")]
    {
        let (code, out, errors) = run(arguments);
        assert!(code == 2 && out.is_empty() && errors.contains(named), "{errors}");
    }
}

#[test]
fn a_foreign_file_in_the_folder_is_refused_before_the_run() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("report.html"), "mine").unwrap();
    Run::of(command("queens 24 -b cpu --time-limit 5 --profile .").current_dir(&folder))
        .assert_one_line(2, "report.html is not part of a profile");
    assert_eq!(fs::read(folder.path().join("report.html")).unwrap(), b"mine");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_run_that_is_stopped_early_is_profiled_too() {
    let folder = tempfile::tempdir().unwrap();
    for limit in ["0", "0.2"] {
        let arguments = format!("queens 24 -b cpu --time-limit {limit} --profile {limit} --json");
        let (code, out, _) = swingletree(folder.path(), &arguments);
        let summary = swingletree_profile::Summary::load(folder.path().join(limit)).unwrap();
        assert_eq!(code, 3);
        assert_eq!(serde_json::from_str::<Value>(&out).unwrap()["tasks"], summary.tasks.0.to_string());
    }
}

#[test]
fn count_solve_and_roots_are_profiled() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.cnf"), "p cnf 3 2\n1 2 0\n2 3 0\n").unwrap();
    fs::write(folder.path().join("a.fzn"), "var 1..3: x :: output_var; solve satisfy;").unwrap();
    for (command, procedure) in
        [("count a.cnf", "Fill"), ("solve -a a.fzn", "ByBasicWarp"), ("roots x^2=2 --box x=0..2", "Narrow")]
    {
        let (code, out, _) = swingletree(folder.path(), &format!("{command} -b cpu --json --profile p"));
        let summary = swingletree_profile::Summary::load(folder.path().join("p")).unwrap();
        assert_eq!(code, 0, "{command}");
        assert_eq!(serde_json::from_str::<Value>(&out).unwrap()["tasks"], summary.tasks.0.to_string());
        assert!(summary.procedures.iter().any(|ran| ran.name.starts_with(procedure) && ran.tasks.0 > 0));
    }
}
