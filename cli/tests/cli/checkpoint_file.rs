//! A saved run is not lost to a second run, a failed write or a closed terminal, and is not shown to others.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use swingletree::{Backend, Checkpoint, Error, Options, Runtime};
use swingletree_queens::{Problem, Size};

use crate::checkpoints::{await_file, run_in};
use crate::command::{Run, await_log, command, program, signal};

const BRIEFLY: &str = "-b cpu --threads 1 --time-limit 0.02";

fn save_a_run(folder: &Path, name: &str) -> Vec<u8> {
    run_in(folder, &format!("queens 24 {BRIEFLY} --json --checkpoint {name}")).json(3);
    fs::read(folder.join(name)).unwrap()
}

/// The program, started by a shell that first runs `setup`.
fn after(setup: &str, folder: &Path, arguments: &str) -> Command {
    let mut shell = Command::new("env");
    // The tests themselves may run under `nohup`.
    shell
        .args(["--default-signal=HUP", "sh", "-c"])
        .arg(format!("{setup}; exec \"$0\" {arguments}"))
        .arg(program());
    shell.current_dir(folder).env_remove("RUST_LOG").stdout(Stdio::piped()).stderr(Stdio::piped());
    shell
}

/// A run that would take years, once its job has begun.
fn endless(setup: &str, folder: &Path, options: &str) -> Child {
    let arguments = format!("queens 24 -b cpu --threads 1 -v --time-limit 120 --checkpoint saved {options}");
    let mut child = after(setup, folder, &arguments).spawn().unwrap();
    await_log(&mut child, "upload");
    child
}

#[test]
fn a_fresh_run_does_not_replace_a_saved_one() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, _) = (folder.path(), save_a_run(folder.path(), "other"));
    let saved = save_a_run(folder, "saved");
    for again in ["queens 24", "queens 4", "resume other"] {
        let run = run_in(folder, &format!("{again} {BRIEFLY} --checkpoint saved"));
        run.assert_one_line(2, "`swingletree resume saved`, or remove the file");
        assert_eq!(fs::read(folder.join("saved")).unwrap(), saved);
    }
    let resumed = run_in(folder, &format!("resume saved {BRIEFLY} --checkpoint ./saved"));
    assert!(resumed.code == 3 && resumed.err.starts_with("resuming `swingletree queens 24 "), "{resumed:?}");
    let object = run_in(folder, &format!("resume saved {BRIEFLY} --json")).json(3);
    assert!(object["resumed"].as_str().unwrap().starts_with("swingletree queens 24 "));

    // A damaged one may be all that is left of a run. An empty file is what `mktemp` makes.
    fs::write(folder.join("saved"), &saved[..saved.len() - 1]).unwrap();
    run_in(folder, &format!("queens 24 {BRIEFLY} --checkpoint saved")).assert_one_line(2, "remove the file");
    fs::write(folder.join("saved"), "").unwrap();
    assert!(!save_a_run(folder, "saved").is_empty());
}

#[test]
fn a_program_replaces_only_the_checkpoint_that_it_has_read() {
    let folder = tempfile::tempdir().unwrap();
    let (file, problem) = (folder.path().join("saved"), Problem::new(Size::new(24).unwrap()));
    let start = |limit| {
        let mut options = Options::on(Backend::Cpu);
        (options.threads, options.checkpoint) = (Some(1), Some(file.clone()));
        options.deadline = Some(Instant::now() + Duration::from_millis(limit));
        Runtime::with(options).unwrap()
    };
    problem.count(&mut start(0)).unwrap();
    let first = fs::read(&file).unwrap();

    let mut fresh = start(120_000);
    assert!(matches!(problem.count(&mut fresh), Err(Error::BadCheckpoint { .. })));
    assert!(fresh.stats().run < Duration::from_secs(120), "it was refused only at its time limit");
    assert!(matches!(fresh.save_notes(), Err(Error::BadCheckpoint { .. })));
    assert_eq!(fs::read(&file).unwrap(), first);
    drop(fresh);

    let checkpoint = Checkpoint::read(&file).unwrap();
    problem.resume(&mut start(20), &checkpoint).unwrap();
    assert_ne!(fs::read(&file).unwrap(), first);
    let outdated = problem.resume(&mut start(20), &checkpoint);
    assert!(matches!(outdated, Err(Error::BadCheckpoint { .. })));
}

#[test]
fn a_second_run_is_locked_out_until_the_first_dies() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, mut first) = (folder.path(), endless(":", folder.path(), ""));
    symlink("saved", folder.join("link")).unwrap();
    let assert_locked = || {
        for second in ["queens 24 --checkpoint saved", "queens 24 --checkpoint link", "resume saved"] {
            run_in(folder, &format!("{second} {BRIEFLY}")).assert_one_line(2, "another run is using it");
        }
    };
    assert_locked();
    signal("USR1", first.id());
    await_file(&folder.join("saved"));
    assert_locked();
    first.kill().unwrap();
    first.wait().unwrap();
    run_in(folder, &format!("resume saved {BRIEFLY} --json")).json(3);
    assert_eq!(folder.read_dir().unwrap().count(), 2);
}

#[test]
fn a_checkpoint_is_private_and_keeps_its_mode_and_its_link() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, real) = (folder.path(), folder.path().join("store/real"));
    fs::create_dir(folder.join("store")).unwrap();
    symlink("store/real", folder.join("link")).unwrap();
    let mode = || fs::metadata(&real).unwrap().permissions().mode() & 0o777;
    let first = save_a_run(folder, "link");
    assert_eq!(mode(), 0o600);

    fs::set_permissions(&real, Permissions::from_mode(0o664)).unwrap();
    run_in(folder, &format!("resume link {BRIEFLY} --json")).json(3);
    assert_eq!(mode(), 0o664);
    assert!(folder.join("link").is_symlink() && fs::read(&real).unwrap() != first);

    symlink("cycle", folder.join("cycle")).unwrap();
    run_in(folder, "queens 4 -b cpu --checkpoint cycle").assert_one_line(2, "symbolic links");
}

#[test]
fn a_failed_write_leaves_the_last_checkpoint_whole() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, whole) = (folder.path(), save_a_run(folder.path(), "saved"));
    // No file may grow, as on a full disk.
    Run::of(&mut after("trap '' XFSZ; ulimit -f 0", folder, &format!("resume saved {BRIEFLY} --json")))
        .assert_one_line(1, "cannot write the checkpoint saved");
    assert_eq!(fs::read(folder.join("saved")).unwrap(), whole);
    assert_eq!(folder.read_dir().unwrap().count(), 1);
}

#[test]
fn sighup_saves_a_run_whose_output_is_gone() {
    let folder = tempfile::tempdir().unwrap();
    let mut child = endless(":", folder.path(), "--profile profile");
    drop((child.stdout.take(), child.stderr.take()));
    signal("HUP", child.id());
    signal("HUP", child.id());
    assert!(child.wait().unwrap().code().is_some());
    swingletree_profile::Summary::load(folder.path().join("profile")).unwrap();
    Run::of(command(&format!("resume saved {BRIEFLY} --json")).current_dir(&folder)).json(3);
}

#[test]
fn sighup_stays_ignored_under_nohup() {
    let folder = tempfile::tempdir().unwrap();
    let (mut child, saved) = (endless("trap '' HUP", folder.path(), ""), folder.path().join("saved"));
    signal("HUP", child.id());
    // A run that had stopped would write one checkpoint at most.
    for _ in 0..3 {
        signal("USR1", child.id());
        await_file(&saved);
        fs::remove_file(&saved).unwrap();
    }
    assert!(child.try_wait().unwrap().is_none());
    signal("TERM", child.id());
    assert_eq!(Run::ending(child).code, 3);
}
