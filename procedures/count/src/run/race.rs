//! Runs the device's search on a formula while the host's threads search it too. Which is faster cannot be
//! foreseen: the device visits some tens of times more nodes, but learns no clauses and follows no decomposition.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use swingletree::{Backend, Checkpoint, End, Error, Job, Runtime};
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

const PROGRESS_SLICE: Duration = Duration::from_millis(250);
/// A checkpoint has the number of the search under this name, if its job is that search.
const NOTE: &str = "count.raced";

/// How often a thread that waits for the search looks whether it should go on.
pub(super) const TICK: Duration = Duration::from_millis(2);

/// A checkpoint that holds the device's search.
#[derive(Clone)]
pub(super) struct SavedRace {
    search: usize,
    checkpoint: Arc<Checkpoint>,
}

impl SavedRace {
    pub fn read(checkpoint: &Checkpoint) -> swingletree::Result<Option<Self>> {
        let search = checkpoint.note(NOTE)?.filter(|_| checkpoint.has_job());
        Ok(search.map(|search| Self { search, checkpoint: Arc::new(checkpoint.clone()) }))
    }

    pub fn is_of(&self, search: usize) -> bool {
        self.search == search
    }
}

impl fmt::Debug for SavedRace {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("SavedRace").field("search", &self.search).finish_non_exhaustive()
    }
}

pub(super) struct Race<'a> {
    /// Its number among the program's searches.
    pub search: usize,
    /// Of the same search.
    pub saved: Option<SavedRace>,
    pub packed: &'a Packed,
    pub pool: &'a Pool,
    /// The most bytes for the cache.
    pub memory: u64,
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
            let outcome = runtime.scoped(|runtime| self.run_job(runtime, report, note));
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

    fn job<'r>(&self, runtime: &'r mut Runtime) -> swingletree::Result<Job<'r, Search>> {
        runtime.note(NOTE, &self.search);
        if let Some(saved) = &self.saved {
            return runtime.resume(&saved.checkpoint);
        }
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
        Ok(job.spawn::<Start>([()]).resumable())
    }

    fn run_job(
        &self,
        runtime: &mut Runtime,
        mut report: impl FnMut(Progress),
        (name, note): (&str, impl FnMut() -> Vec<Agenda>),
    ) -> Result<Option<Number>, Halt> {
        let (is_kept, began) = (runtime.keeps_checkpoints(), Instant::now());
        let mut job = self.job(runtime)?.note(name, note).estimate(|searched| searched.done);
        loop {
            // Each return to the host writes a checkpoint if any are kept, so then they get ever rarer.
            let slice = if is_kept { began.elapsed().max(FAIR_TRIAL) } else { PROGRESS_SLICE };
            job = job.time_limit(slice);
            let started = Instant::now();
            let outcome = job.run()?;
            let Searched { decisions, done } = outcome.totals;
            report(Progress { done, decisions, ..Progress::default() });
            if let Some(&count) = outcome.outputs.first() {
                return Ok(number(count, job.env().numbers()));
            }
            match outcome.end {
                End::Cancelled | End::Complete => return Ok(None),
                End::TimeLimit if started.elapsed() >= slice => {}
                // The runtime's deadline, or a pause.
                _ => return Err(Halt::Saved),
            }
            if began.elapsed() >= FAIR_TRIAL && done < HOPEFUL_SHARE.min(self.pool.progress().done) {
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
