//! Starting the program, and what it leaves.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;

pub fn program() -> PathBuf {
    // In a bundle, the program is beside the tests.
    let beside = std::env::current_exe().unwrap().with_file_name("swingletree");
    if beside.exists() { beside } else { env!("CARGO_BIN_EXE_swingletree").into() }
}

/// The program with these words as its first arguments, and a pipe for each stream.
pub fn command(arguments: &str) -> Command {
    let mut command = Command::new(program());
    command.args(arguments.split_whitespace()).env_remove("RUST_LOG");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn run(arguments: &str) -> Run {
    Run::of(&mut command(arguments))
}

/// Waits for a line of a `-v` log. The log stays open, since the program goes on writing it.
pub fn await_log(child: &mut Child, text: &str) {
    let mut log = BufReader::with_capacity(1, child.stderr.as_mut().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains(text)));
}

pub fn signal(name: &str, process: u32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap().success());
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Self::ending(command.spawn().unwrap())
    }

    pub fn ending(child: Child) -> Self {
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: status.code().unwrap_or_else(|| panic!("{status}: {err}")), out, err }
    }

    pub fn parts(self) -> (i32, String, String) {
        (self.code, self.out, self.err)
    }

    #[track_caller]
    pub fn json(&self, code: i32) -> Value {
        assert_eq!((self.code, self.out.lines().count(), self.err.as_str()), (code, 1, ""), "{self:?}");
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    pub fn assert_one_line(&self, code: i32, cause: &str) {
        assert_eq!((self.code, self.out.as_str(), self.err.lines().count()), (code, "", 1), "{self:?}");
        assert!(self.err.starts_with("error: ") && self.err.contains(cause), "{self:?}");
    }
}
