//! What scripts depend on: the JSON, the exit codes, and which stream gets what.
//!
//! These hold with and without the `cuda` feature, and with and without a GPU.

use std::io::{Read, Write};
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::command::{Run, await_log, command, run, signal};

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

fn check_json(backend: &str) {
    let object = run(&format!("queens 8 --plain --json -b {backend}")).json(0);
    assert_eq!(
        keys(&object),
        [
            "workload", "backend", "devices", "shares", "complete", "result", "fallback", "warnings",
            "resumed", "tasks", "seconds"
        ]
    );
    assert_eq!([&object["workload"], &object["backend"]], ["queens", backend]);
    assert_eq!([&object["complete"], &object["warnings"]], [&json!(true), &json!([])]);
    assert_eq!(object["result"], json!({ "solutions": "92", "nodes": "2056" }));
    assert!(object["devices"][0].is_string());
    assert!(object["tasks"].as_str().unwrap().parse::<u64>().unwrap() > 0);
    assert_eq!(keys(&object["seconds"]), ["start", "prepare", "run", "total"]);
    let seconds = |name: &str| object["seconds"][name].as_f64().unwrap();
    assert!(seconds("run") > 0.0 && seconds("start") + seconds("run") <= seconds("total"));

    let object = run(&format!("uts --geometric 4 1 --root-seed 19 --json -b {backend}")).json(0);
    assert_eq!(object["result"], json!({ "nodes": "6", "leaves": "5", "depth": "1" }));
}

#[test]
fn json_is_one_object_with_counts_as_strings() {
    check_json("cpu");
    check_json("sim");
}

#[test]
#[ignore = "needs a GPU"]
fn json_on_cuda() {
    check_json("cuda");
}

#[test]
fn results_go_to_standard_output_and_the_back_end_is_named() {
    let run = run("queens 6 --show 1 -b cpu --threads 3");
    assert_eq!(
        (run.code, run.out.lines().last(), run.out.matches('Q').count()),
        (0, Some("solutions: 4"), 6)
    );
    assert!(run.err.contains("on cpu (CPU, 3 threads)"), "{run:?}");
}

#[test]
fn a_fallback_to_the_cpu_is_never_silent() {
    let run = run("queens 8");
    assert_eq!((run.code, run.out.as_str()), (0, "solutions: 92\n"));
    assert_ne!(run.err.contains("using the CPU, because"), run.err.contains("on cuda"), "{run:?}");
}

#[test]
fn bad_input_gets_one_line() {
    for (arguments, cause) in [
        ("queens 0", "1 to 32"),
        ("queens 33", "1 to 32"),
        ("queens -1", "1 to 32"),
        ("queens eight", "1 to 32"),
        ("queens 8 --time-limit -1", "seconds"),
        ("queens 8 --time-limit nan", "seconds"),
        ("queens 8 --threads 0", "--threads"),
        ("queens 8 --memory plenty", "--memory"),
        ("uts T2", "T1XL"),
        ("uts --binomial 10 2 2 -b cpu", "probability"),
        ("graph queens --capability 60", "75"),
    ] {
        run(arguments).assert_one_line(2, cause);
    }
}

#[test]
fn bad_usage_exits_with_2_and_help_with_0() {
    for (arguments, code) in
        [("", 2), ("kings 8", 2), ("queens", 2), ("uts", 2), ("queens 8 -b tpu", 2), ("--help", 0)]
    {
        let run = run(arguments);
        assert_eq!(
            (run.code, run.out.is_empty(), run.err.is_empty()),
            (code, code == 2, code == 0),
            "{run:?}"
        );
    }
}

#[test]
fn a_missing_device_is_an_error_and_no_fallback() {
    run("queens 8 --devices 999").assert_one_line(1, "GPU");
    let has_cuda = run("doctor").out.contains("back ends: cuda");
    for (variable, value, cause) in
        [("CUDA_VISIBLE_DEVICES", "", "GPU"), ("CUDA_LAUNCH_BLOCKING", "1", "unset it")]
    {
        let refused = Run::of(command("queens 8 --backend cuda").env(variable, value));
        refused.assert_one_line(1, if has_cuda { cause } else { "--features cuda" });
    }
}

#[test]
fn too_little_memory_names_the_option() {
    run("queens 8 -b cpu --memory 1KiB").assert_one_line(1, "--memory");
}

#[test]
fn a_time_limit_gives_a_partial_result() {
    // Standard error may say that the GPU did not come.
    let stopped = run("queens 24 --time-limit 0.1 --json");
    let object: Value = serde_json::from_str(&stopped.out).unwrap();
    assert_eq!((stopped.code, &object["complete"]), (3, &json!(false)));
    assert!(object["result"]["solutions"].is_string());
    let run = run("uts T3XXL --time-limit 0.1 -b cpu");
    assert!(
        run.code == 3 && run.out.starts_with("nodes: at least ") && run.err.contains("stopped early"),
        "{run:?}"
    );
}

#[test]
fn a_signal_gives_a_partial_result() {
    for name in ["INT", "TERM"] {
        let mut child = command("queens 24 --json -v").spawn().unwrap();
        await_log(&mut child, "upload");
        signal(name, child.id());
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(3));
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["complete"], false);
    }
}

#[test]
fn a_warning_goes_to_standard_error_and_into_the_json() {
    let run = Run::of(command("queens 6 -b cpu --json").env("RUST_LOG", "a=loud"));
    let object: Value = serde_json::from_str(&run.out).unwrap();
    let [warning] = &object["warnings"].as_array().unwrap()[..] else { panic!("{run:?}") };
    assert!(warning.as_str().unwrap().starts_with("RUST_LOG is ignored: "));
    assert_eq!(run.err, format!("warning: {}\n", warning.as_str().unwrap()));
}

/// Like [`Run::ending`], with the program's standard input left open and empty.
fn ending_without_input(mut child: Child) -> Run {
    let _input = child.stdin.take();
    Run::ending(child)
}

#[test]
fn a_time_limit_ends_the_wait_for_input() {
    let folder = tempfile::tempdir().unwrap();
    assert!(Command::new("mkfifo").arg(folder.path().join("fifo")).status().unwrap().success());
    for (workload, limit, code) in
        [("roots", "--time-limit 0.05", 3), ("count", "--time-limit 0.05", 3), ("solve", "-t 50", 0)]
    {
        for rest in ["-", "fifo", "- --checkpoint saved", "fifo --checkpoint saved"] {
            let mut waiting = command(&format!("{workload} -b cpu --json {limit} {rest}"));
            let run = ending_without_input(waiting.current_dir(&folder).spawn().unwrap());
            assert_eq!(run.json(code)["complete"], false, "{workload} {rest}");
            assert_eq!(folder.path().read_dir().unwrap().count(), 1, "{workload} {rest}");
        }
    }
}

#[test]
fn a_signal_ends_the_wait_for_input() {
    let folder = tempfile::tempdir().unwrap();
    for (workload, name, code) in [("roots", "INT", 3), ("count", "TERM", 3), ("solve", "INT", 0)] {
        let mut waiting = command(&format!("{workload} - -b cpu --json --checkpoint saved"));
        let mut child = waiting.current_dir(&folder).spawn().unwrap();
        // This is more than a pipe holds, so the program has begun to read.
        child.stdin.as_mut().unwrap().write_all(&[b'\n'; 100_000]).unwrap();
        signal(name, child.id());
        assert_eq!(ending_without_input(child).json(code)["complete"], false);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    // The boards are more than a pipe holds.
    let mut child = command("queens 11 --show 2000 -b cpu").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
}

#[test]
fn graph_prints_a_table_or_dot() {
    for (workload, procedure) in [("queens", "Place"), ("uts", "Geometric")] {
        let table = run(&format!("graph {workload} --capability 75"));
        assert_eq!(table.code, 0);
        assert!([procedure, "7.5", "shared memory"].iter().all(|text| table.out.contains(text)), "{table:?}");
        let dot = run(&format!("graph {workload} --dot")).out;
        assert!(dot.starts_with("digraph ") && dot.ends_with("}\n") && dot.contains(procedure), "{dot}");
    }
}

#[test]
fn doctor_finds_a_working_gpu_or_names_a_fix() {
    let run = run("doctor");
    let works =
        |device: &str| run.out.lines().any(|line| line.starts_with(device) && line.ends_with("works"));
    assert!(run.code == 0 && works("cpu: ") && run.out.contains("driver: "), "{run:?}");
    assert!(works("gpu 0: ") || run.out.contains("fix: "), "{run:?}");
}

#[test]
fn logs_show_each_stage_on_standard_error() {
    for run in
        [run("queens 8 -b cpu -v"), Run::of(command("queens 8 -b cpu").env("RUST_LOG", "swingletree=info"))]
    {
        assert_eq!(run.out, "solutions: 92\n");
        assert!(["start", "upload", "run", "download"].iter().all(|span| run.err.contains(span)), "{run:?}");
    }
    assert_eq!(run("queens 8 -b cpu").err.lines().count(), 1);
}
