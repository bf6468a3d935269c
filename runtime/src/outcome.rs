//! What a job gives back.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use swingletree_device::Graph;

use crate::error::{Error, Result};
use crate::options::Backend;

/// Why [`Job::run`](crate::Job::run) returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum End {
    /// Every task has run.
    Complete,
    /// A task or the host cancelled the job, and its waiting tasks are gone.
    Cancelled,
    /// A [`Remote`](crate::Remote) or a [task](crate::Task::pause) paused the job. It can go on.
    Paused,
    /// The job's time limit or the runtime's deadline has passed. It can go on.
    TimeLimit,
}

/// The result of a job so far.
#[non_exhaustive]
pub struct Outcome<G: Graph> {
    /// Unless this is [`End::Complete`], the other fields are partial.
    pub end: End,
    /// Everything that the tasks accumulated.
    pub totals: G::Totals,
    /// What they emitted in this run, unless a handler took it.
    pub outputs: Vec<G::Output>,
    /// The shared best value.
    pub best: i64,
    /// What the job cost.
    pub stats: Stats,
}

impl<G: Graph> Outcome<G> {
    /// Whether every task has run.
    pub fn is_complete(&self) -> bool {
        self.end == End::Complete
    }

    /// For a caller to whom a partial result would be a wrong one.
    ///
    /// # Errors
    /// [`Error::Incomplete`], unless every task has run.
    pub fn complete(self) -> Result<Self> {
        let why = match self.end {
            End::Complete => return Ok(self),
            End::Cancelled => "was cancelled",
            End::Paused => "was paused",
            End::TimeLimit => "reached its time limit",
        };
        Err(Error::Incomplete { graph: G::INFO.name, why })
    }
}

impl<G: Graph> fmt::Debug for Outcome<G> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Outcome")
            .field("end", &self.end)
            .field("stats", &self.stats)
            .finish_non_exhaustive()
    }
}

/// What a job cost, or all the jobs of a runtime.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    /// The tasks that ran. Each index of a range is one.
    pub tasks: u64,
    /// How often an idle worker was given work.
    pub hand_overs: u64,
    /// How often a stack's oldest tasks moved to the pool.
    pub spills: u64,
    /// Kernel launches: one, and another after each pause.
    pub launches: u64,
    /// The bytes copied to and from the device.
    pub bytes_copied: u64,
    /// The most bytes of tasks that had overflowed to the host.
    pub overflow: u64,
    /// The most bytes of the heap that were in use on one device, with the free blocks among them. Blocks are merged
    /// only when the heap runs short, so a smaller [`Job::heap`](crate::Job::heap) may lower it.
    pub heap_peak: u64,
    /// The time taken to start the device, load kernels and allocate the scheduler's memory.
    pub start: Duration,
    /// The time from submitting the first task until the result was back.
    pub run: Duration,
    /// The time taken to clear, fetch and add up the profile, which `run` leaves out.
    pub profiling: Duration,
}

impl Stats {
    pub(crate) fn add(&mut self, other: &Self) {
        self.tasks += other.tasks;
        self.hand_overs += other.hand_overs;
        self.spills += other.spills;
        self.launches += other.launches;
        self.bytes_copied += other.bytes_copied;
        self.overflow = self.overflow.max(other.overflow);
        self.heap_peak = self.heap_peak.max(other.heap_peak);
        self.start += other.start;
        self.run += other.run;
        self.profiling += other.profiling;
    }
}

/// One device of a runtime, and its share of all jobs so far.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeviceStats {
    /// Such as `NVIDIA H100`.
    pub name: String,
    /// What runs its tasks.
    pub backend: Backend,
    /// The most bytes that the runtime uses on it.
    pub memory: u64,
    /// The tasks that it ran.
    pub tasks: u64,
    /// How long it had tasks.
    pub busy: Duration,
    /// How often another device gave it some.
    pub hand_overs: u64,
}

/// How far a running job is. The counts lag by about a millisecond.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// How long the job has run.
    pub elapsed: Duration,
    /// The tasks that have run.
    pub tasks: u64,
    /// About how many wait. A range counts once.
    pub backlog: u64,
    /// The fraction that is done, if the job has an [`estimate`](crate::Job::estimate).
    pub done: Option<f64>,
}
