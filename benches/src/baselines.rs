//! Runs the baselines in CUDA C++.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The program that `baselines/` compiles to. It is empty if the build found no `nvcc`.
const PROGRAM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/baselines"));

/// The baseline's median time and its answer, or `None` if it is not built in. `main.cu` lists the commands.
pub fn run(command: &str, input: &[&[u8]]) -> Result<Option<(f64, u64)>> {
    if PROGRAM.is_empty() {
        eprintln!("no baseline: this program was built without nvcc");
        return Ok(None);
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("baselines");
    OpenOptions::new().create_new(true).write(true).mode(0o700).open(&path)?.write_all(PROGRAM)?;
    let mut child =
        Command::new(&path).args(command.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut pipe = child.stdin.take().context("no pipe to the baseline")?;
    input.iter().try_for_each(|bytes| pipe.write_all(bytes))?;
    drop(pipe);
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "the baseline failed");
    let line = String::from_utf8(output.stdout)?;
    let (seconds, answer) = line.trim().split_once(' ').context("the baseline gave no result")?;
    Ok(Some((seconds.parse()?, answer.parse()?)))
}
