//! Runs the device's search on a formula while the host's threads search it too. Which is faster cannot be
//! foreseen: the device visits some tens of times more nodes, but learns no clauses and follows no decomposition.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use swingletree::{Backend, End, Error, Runtime};
use tracing::{info, warn};

use super::launch::Halt;
use crate::compile::Packed;
use crate::graph::search::{Branch, Entry, Problem, Search, Searched, Semiring, Start, Value, scratch_words};
use crate::number::Number;
use crate::search::{Agenda, Pool, Progress};

/// If the device is behind the host after this long, and has done less than that share, it leaves the race and is
/// free for the host's tables.
const FAIR_TRIAL: Duration = Duration::from_secs(10);
const HOPEFUL_SHARE: f64 = 0.01;
/// The cache is cleared for each search. That takes a GPU some milliseconds for the first size.
const GPU_CACHE_BYTES: u64 = 8 << 30;
const SIMULATOR_CACHE_BYTES: u64 = 1 << 20;

/// How often a thread that waits for the search looks whether it should go on.
pub(super) const TICK: Duration = Duration::from_millis(2);

pub(super) struct Race<'a> {
    pub packed: &'a Packed,
    pub pool: &'a Pool,
    /// The most bytes for the cache.
    pub memory: u64,
    /// The job returns to the host this often. Each return writes a checkpoint, if any are kept.
    pub slice: Duration,
}

impl Race<'_> {
    /// Returns when either side has the count, or the device gives up. `report` gets the device's progress, and
    /// `note` gives a checkpoint what is left of the host's search.
    pub fn run(
        &self,
        runtime: &mut Runtime,
        report: impl FnMut(Progress),
        note: (&str, impl FnMut() -> Vec<Agenda>),
    ) -> Result<(), Halt> {
        let (remote, is_over) = (runtime.remote(), AtomicBool::new(false));
        let outcome = std::thread::scope(|scope| {
            let watcher = scope.spawn(|| {
                while !is_over.load(Relaxed) && !self.pool.is_stopped() {
                    self.pool.wait(TICK);
                }
                self.pool.is_stopped().then(|| remote.cancel()).is_some()
            });
            let outcome = runtime.scoped(|runtime| self.search(runtime, report, note));
            is_over.store(true, Relaxed);
            // The cancellation may have come too late for this job, and must not reach the next.
            if watcher.join().expect("it does not panic") {
                remote.uncancel();
            }
            outcome
        });
        match outcome {
            Ok(Some(count)) => {
                info!("the device's search finished first");
                self.pool.finish(count);
            }
            Ok(None) => info!("the device has left the search to the host"),
            Err(Halt::Failed(error @ Error::OutOfMemory { .. })) => warn!("the host searches alone: {error}"),
            Err(halt) => return Err(halt),
        }
        Ok(())
    }

    fn search(
        &self,
        runtime: &mut Runtime,
        mut report: impl FnMut(Progress),
        (name, note): (&str, impl FnMut() -> Vec<Agenda>),
    ) -> Result<Option<Number>, Halt> {
        let Packed { clauses, weights, first_existential, end } = self.packed;
        let most = if runtime.backend() == Backend::Cuda { GPU_CACHE_BYTES } else { SIMULATOR_CACHE_BYTES };
        let entries = self.memory.min(most) as usize / size_of::<Entry>();
        let problem = Problem {
            clauses: runtime.input(clauses)?,
            weights: runtime.input(weights)?,
            cache: runtime.buffer(1 << entries.max(1).ilog2())?,
            seeds: rand::random(),
            first_existential: *first_existential,
            end: *end,
        };
        let job = runtime.job::<Search>(problem).local(problem.cache).scratch::<Branch>(scratch_words(*end));
        let mut job = job.spawn::<Start>([()]).time_limit(self.slice).note(name, note);
        let mut elapsed = Duration::ZERO;
        loop {
            let started = Instant::now();
            let outcome = job.run()?;
            let Searched { decisions, done } = outcome.totals;
            report(Progress { done, decisions, ..Progress::default() });
            elapsed += started.elapsed();
            if let Some(&count) = outcome.outputs.first() {
                return Ok(number(count, problem.numbers()));
            }
            match outcome.end {
                End::Cancelled => return Ok(None),
                End::TimeLimit if started.elapsed() >= self.slice => {}
                // A pause, or the runtime's deadline.
                _ => return Err(Halt::Stopped),
            }
            if elapsed >= FAIR_TRIAL && done < HOPEFUL_SHARE.min(self.pool.progress().done) {
                return Ok(None);
            }
        }
    }
}

/// `None` if it has overflowed.
fn number(count: Value, numbers: Semiring) -> Option<Number> {
    match numbers {
        Semiring::Integers => bytemuck::cast::<_, u128>(count).try_into().ok().map(Number::Small),
        Semiring::Floats => Some(Number::Float(bytemuck::cast(count))),
    }
}
