//! Real MPI ranks, on this machine.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::checkpoints::await_file;
use crate::command::{Run, command, program, signal};
use crate::devices::busy_devices;
use crate::questions::QUESTIONS;

fn mpirun(ranks: u32, folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new("mpirun");
    command.args([
        "--allow-run-as-root",
        "--oversubscribe",
        "--bind-to",
        "none",
        "--mca",
        "btl",
        "self,vader",
    ]);
    command.args(["--timeout", "300", "-n", &ranks.to_string()]).arg(program());
    command.args(arguments.split(' ')).args(["-b", "cpu", "--threads", "1", "--json"]).current_dir(folder);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[test]
#[ignore = "needs mpirun, and the feature mpi"]
fn every_workload_is_right_on_one_two_and_five() {
    for question in &QUESTIONS {
        for ranks in [1, 2, 5] {
            let object = Run::of(&mut mpirun(ranks, question.folder().path(), question.arguments)).json(0);
            question.check(&object);
            assert_eq!(object["devices"].as_array().unwrap().len(), ranks as usize);
            assert_eq!(busy_devices(&object) > 1, ranks > 1, "{}", question.name);
        }
    }
}

#[test]
#[ignore = "needs mpirun, and the feature mpi"]
fn a_dead_rank_fails_the_job_and_any_number_resume_it() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = "queens 16 --plain --checkpoint saved --checkpoint-every 0.05";
    let launcher = mpirun(3, folder.path(), arguments).spawn().unwrap();
    await_file(&folder.path().join("saved"));
    let ranks = fs::read_to_string(format!("/proc/{0}/task/{0}/children", launcher.id())).unwrap();
    signal("KILL", ranks.split_whitespace().last().unwrap().parse().unwrap());
    let failed = Run::ending(launcher);
    assert!(failed.code != 0 && !failed.out.contains("\"complete\":true"), "{failed:?}");

    let object = Run::of(&mut mpirun(2, folder.path(), "resume saved")).json(0);
    assert_eq!([&object["result"]["solutions"], &object["result"]["nodes"]], ["14772512", "1141190302"]);
}

#[test]
#[ignore = "needs mpirun, and the feature mpi"]
fn a_stop_saves_the_work_of_all() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = "queens 16 --plain --checkpoint saved --time-limit 1";
    assert_eq!(Run::of(&mut mpirun(3, folder.path(), arguments)).code, 3);
    let object = Run::of(command("resume saved -b cpu --json").current_dir(folder.path())).json(0);
    assert_eq!(object["result"]["nodes"], "1141190302");
}

#[test]
#[ignore = "needs mpirun, and the feature mpi"]
fn bad_input_is_named_once() {
    let run = Run::of(&mut mpirun(3, Path::new("."), "count missing.cnf"));
    assert_eq!((run.code, run.err.matches("cannot read missing.cnf").count()), (2, 1), "{run:?}");
}
