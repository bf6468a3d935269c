//! Random jobs that use every feature, on runtimes with random settings. `scripts/stress` runs many.
//!
//! `STRESS_SEEDS=7..8` replays a seed, and `STRESS_SEEDS=0..100000` searches more.

mod job;
mod reader;
mod settings;

use std::ops::Range;
use std::path::Path;
use std::process::{self, Command};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, panic, thread};

use rayon::prelude::*;
use swingletree::{Backend, Checkpoint, Options, Runtime};
use swingletree_suite::graph::medley::Rich;

const SEEDS: &str = "STRESS_SEEDS";
/// Set for the second process on a GPU.
const IS_SECOND: &str = "STRESS_IS_SECOND";
const PATIENCE: Duration = Duration::from_secs(300);
/// A GPU's runtime takes longer to start than a job does to run.
const JOBS_PER_RUNTIME: u64 = 25;

fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(seeds) = env::var(SEEDS) else { return default };
    let (first, end) = seeds.split_once("..").expect("the seeds are a range, such as 0..100");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Runs a job for each seed, on a runtime that the first one sets up.
fn try_seeds(backend: Backend, seeds: Range<u64>) {
    let mut bench = job::Bench::new(settings::draw(backend, seeds.start));
    for seed in seeds.clone() {
        // A hung kernel cannot be stopped, so a hang ends the whole process.
        let (_running, ended) = mpsc::channel::<()>();
        thread::spawn(move || {
            if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                _ = std::io::Write::write_all(
                    &mut std::io::stderr(),
                    format!("seed {seed} hangs\n").as_bytes(),
                );
                process::exit(1);
            }
        });
        let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| bench.run(seed)));
        assert!(outcome.is_ok(), "replay it with {SEEDS}={}..{}", seeds.start, seed + 1);
    }
}

fn try_in_turn(backend: Backend, Range { start, end }: Range<u64>) {
    for first in (start..end).step_by(JOBS_PER_RUNTIME as usize) {
        try_seeds(backend, first..end.min(first + JOBS_PER_RUNTIME));
    }
}

#[test]
fn sim() {
    seeds(0..200).into_par_iter().for_each(|seed| try_seeds(Backend::Sim, seed..seed + 1));
}

#[test]
fn cpu() {
    try_in_turn(Backend::Cpu, seeds(0..200));
}

/// A second process takes half of the seeds, on the same card.
#[test]
#[ignore = "needs a GPU"]
fn cuda() {
    let _keeps_the_context = Runtime::with(Options::on(Backend::Cuda)).unwrap();
    let Range { start, end } = seeds(0..100);
    if env::var_os(IS_SECOND).is_some() {
        return try_in_turn(Backend::Cuda, start..end);
    }
    let middle = (start + (end - start).div_ceil(2 * JOBS_PER_RUNTIME) * JOBS_PER_RUNTIME).min(end);
    let mut second = Command::new(env::current_exe().unwrap());
    second.args(["--ignored", "cuda"]).env(IS_SECOND, "").env(SEEDS, format!("{middle}..{end}"));
    let mut second = second.spawn().unwrap();
    let own = panic::catch_unwind(|| try_in_turn(Backend::Cuda, start..middle));
    assert!(second.wait().unwrap().success() && own.is_ok());
}

/// It has joins, heap blocks, priorities and a later phase. Every release must finish it.
#[test]
fn a_stored_checkpoint_is_finished() {
    let stored =
        Checkpoint::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stress/medley.ckpt")).unwrap();
    for backend in [Backend::Cpu, Backend::Sim] {
        let mut runtime = Runtime::with(Options::on(backend)).unwrap();
        let mut job = runtime.resume::<Rich>(&stored).unwrap();
        let (setup, mut outputs) = (job.env(), Vec::new());
        let last = std::iter::repeat_with(|| job.run().unwrap()).find(|outcome| {
            outputs.extend(&outcome.outputs);
            outcome.is_complete()
        });
        drop(job);
        job::check(&mut runtime, setup, &last.unwrap(), outputs);
    }
}
