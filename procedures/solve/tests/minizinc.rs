//! The solver configuration and the library of globals.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use swingletree_solve::register;

#[test]
fn registering_writes_the_configuration_and_the_whole_library() {
    let folder = tempfile::tempdir().unwrap();
    let executable = r#"/opt/"odd" \name/swingletree"#;
    let path = register(&folder.path().join("solvers"), Path::new(executable)).unwrap();
    let configuration: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    assert_eq!(configuration["executable"], serde_json::json!([executable, "solve"]));
    let library = path.with_file_name(configuration["mznlib"].as_str().unwrap());
    for entry in
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("mznlib")).unwrap().map(Result::unwrap)
    {
        assert_eq!(fs::read(library.join(entry.file_name())).unwrap(), fs::read(entry.path()).unwrap());
    }
    assert!(register(&path, Path::new(executable)).unwrap_err().to_string().starts_with("cannot write"));
}

const MODEL: &str = r#"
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
solve satisfy;
"#;

#[test]
#[ignore = "needs MiniZinc and Gecode"]
fn globals_arrive_whole_and_agree_with_gecode() {
    let folder = tempfile::tempdir().unwrap();
    register(folder.path(), &std::env::current_exe().unwrap()).unwrap();
    fs::write(folder.path().join("model.mzn"), MODEL).unwrap();
    let minizinc = |arguments: &str| {
        let mut command = Command::new("minizinc");
        command.current_dir(folder.path()).env("MZN_SOLVER_PATH", folder.path());
        let output = command.args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    minizinc("-c --solver swingletree model.mzn");
    let flat = fs::read_to_string(folder.path().join("model.fzn")).unwrap();
    for name in [
        "fzn_all_different_int",
        "fzn_cumulative",
        "swingletree_table_int",
        "swingletree_table_bool",
        "array_int_maximum",
    ] {
        assert!(flat.contains(&format!("constraint {name}(")), "{name}");
    }
    let expected = support::count(&minizinc("--solver gecode -G std -a model.mzn"));
    assert!(expected > 0);
    assert_eq!(support::count(&support::solve(flat, "-a").unwrap()), expected);
}
