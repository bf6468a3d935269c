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

/// Stands between the program and MPI. It can deny threads, and it fails a rank that enters the last barrier
/// while a message of its own may be under way, or if any message is never received.
const STRICT_MPI: &str = r#"
#include <mpi.h>
#include <stdlib.h>

static int unconfirmed[64], balance;

int MPI_Init_thread(int *count, char ***arguments, int required, int *provided) {
  int status = PMPI_Init_thread(count, arguments, required, provided);
  if (getenv("DENY_THREADS")) *provided = MPI_THREAD_SINGLE;
  return status;
}

int MPI_Isend(const void *data, int n, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request *request) {
  unconfirmed[to] = 1, balance++;
  return PMPI_Isend(data, n, type, to, tag, comm, request);
}

int MPI_Issend(const void *data, int n, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request *request) {
  unconfirmed[to] = 0, balance++;
  return PMPI_Issend(data, n, type, to, tag, comm, request);
}

int MPI_Mrecv(void *data, int n, MPI_Datatype type, MPI_Message *message, MPI_Status *status) {
  balance--;
  return PMPI_Mrecv(data, n, type, message, status);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request) {
  for (int rank = 0; rank < 64; rank++)
    if (unconfirmed[rank]) PMPI_Abort(comm, 71);
  return PMPI_Ibarrier(comm, request);
}

int MPI_Finalize(void) {
  PMPI_Allreduce(MPI_IN_PLACE, &balance, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (balance) PMPI_Abort(MPI_COMM_WORLD, 72);
  return PMPI_Finalize();
}
"#;

fn strict_mpirun(ranks: u32, folder: &Path, arguments: &str) -> Command {
    fs::write(folder.join("strict.c"), STRICT_MPI).unwrap();
    let mut compiler = Command::new("mpicc");
    compiler.args(["-shared", "-fPIC", "-o", "strict.so", "strict.c"]).current_dir(folder);
    assert!(compiler.status().unwrap().success());
    let mut command = mpirun(ranks, folder, arguments);
    command.env("LD_PRELOAD", folder.join("strict.so"));
    command
}

#[test]
#[ignore = "needs mpirun, and the feature mpi"]
fn every_message_has_arrived_before_mpi_ends() {
    let folder = tempfile::tempdir().unwrap();
    let object = Run::of(&mut strict_mpirun(4, folder.path(), "queens 13")).json(0);
    assert_eq!(object["result"]["solutions"], "73712");
}

#[test]
#[ignore = "needs mpirun, and the feature mpi"]
fn an_mpi_without_threads_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let run = Run::of(strict_mpirun(2, folder.path(), "queens 8").env("DENY_THREADS", "1"));
    assert!(run.code == 1 && run.out.is_empty() && run.err.contains("does not allow threads"), "{run:?}");
}

#[test]
#[ignore = "needs mpirun, and the feature mpi"]
fn a_rank_of_another_launcher_does_not_run_the_job_alone() {
    // What MPICH's launcher sets means nothing to Open MPI.
    let run = Run::of(command("queens 8 -b cpu").env("PMI_SIZE", "4").env("PMI_RANK", "1"));
    assert!(run.code == 1 && run.out.is_empty() && run.err.contains("started 4 ranks"), "{run:?}");
}
