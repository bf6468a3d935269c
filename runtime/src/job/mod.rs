//! One run of a graph: its first tasks, its settings, and the launches that carry it out.

mod backlog;
mod driver;
mod flight;
mod link;
mod outcome;
mod parked;
mod recording;
mod remote;
mod summary;
mod watch;

use std::marker::PhantomData;
use std::ops::{ControlFlow, Range};
use std::sync::mpsc;
use std::time::Duration;

use swingletree_device::layout::Needs;

use self::backlog::Tasks;
use self::driver::{Driver, Observer};
pub use self::outcome::{End, Outcome, Progress, Stats};
pub use self::remote::{Feeder, Remote};
pub(crate) use self::watch::Alarm;
pub use self::watch::{ProcedureSnapshot, Snapshot};
use crate::executor::Program;
use crate::{Graph, Lists, Procedure, Result, Runtime, Totals};

/// A run of the graph `G`. Give it tasks and settings, then [`run`](Self::run) it.
#[must_use = "a job does nothing until it is run"]
pub struct Job<'r, G: Graph> {
    driver: Driver<'r>,
    env: G::Env,
    results: Results<'r, G>,
    sender: Option<mpsc::Sender<Tasks>>,
}

type OutputHandler<'r, Output> = Box<dyn FnMut(Output) -> ControlFlow<()> + 'r>;
type Estimator<'r, Totals> = Box<dyn Fn(&Totals) -> f64 + 'r>;

/// The typed end of what a launch gives back.
struct Results<'r, G: Graph> {
    totals: G::Totals,
    outputs: Vec<G::Output>,
    on_output: Option<OutputHandler<'r, G::Output>>,
    estimate: Option<Estimator<'r, G::Totals>>,
}

impl<'r, G: Graph> Job<'r, G> {
    pub(crate) fn new(runtime: &'r mut Runtime, env: G::Env) -> Self {
        let results = Results { totals: Totals::EMPTY, outputs: Vec::new(), on_output: None, estimate: None };
        let program = Program::of::<G>(runtime.options.profile);
        Self { driver: Driver::new(runtime, program, bytemuck::bytes_of(&env)), env, results, sender: None }
    }

    /// Adds a task of `P` for each payload. Workers take them roughly in this order.
    pub fn spawn<P: Procedure<Graph = G>>(mut self, payloads: impl IntoIterator<Item = P::Payload>) -> Self
    where
        G: Lists<P>,
    {
        () = Needs::<P>::NO_RANGE;
        self.driver.backlog.add(Tasks::single::<P>(payloads, &self.env, self.driver.phase));
        self
    }

    /// Adds a task of `P`, which has [`Kind::Range`](crate::Kind::Range), for each index of `range`.
    pub fn spawn_range<P: Procedure<Graph = G>>(mut self, payload: P::Payload, range: Range<u64>) -> Self
    where
        G: Lists<P>,
    {
        () = Needs::<P>::RANGE;
        self.driver.backlog.add(Tasks::range::<P>(payload, range, &self.env, self.driver.phase));
        self
    }

    /// Sets the number of cells in the scratch of `P`, whose `Scratch` is `[T]`.
    ///
    /// # Panics
    /// If the job has been run.
    pub fn scratch<P: Procedure<Graph = G>>(mut self, len: usize) -> Self
    where
        G: Lists<P>,
    {
        () = Needs::<P>::UNSIZED_SCRATCH;
        self.driver.settings().scratch_lens[<G as Lists<P>>::ID as usize] = len;
        self
    }

    /// Gives the tasks a heap of `bytes` bytes, at most 32 GiB. It lasts as long as the job.
    ///
    /// # Panics
    /// If the job has been run.
    pub fn heap(mut self, bytes: u64) -> Self {
        self.driver.settings().heap_bytes = bytes.min(32 << 30) / 16 * 16;
        self
    }

    /// Lowers the value that [`Task::best`](crate::Task::best) starts at.
    pub fn best(mut self, value: i64) -> Self {
        self.driver.best = self.driver.best.min(value);
        self
    }

    /// Ends each [`run`](Self::run) after `limit`, with [`End::TimeLimit`].
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.driver.time_limit = Some(limit);
        self
    }

    /// Calls `handler` with each output while the job runs, instead of collecting them in
    /// [`Outcome::outputs`]. If it breaks, the job is cancelled and it is not called again.
    pub fn on_output(mut self, handler: impl FnMut(G::Output) -> ControlFlow<()> + 'r) -> Self {
        self.results.on_output = Some(Box::new(handler));
        self
    }

    /// Says which fraction of the job is done, given the totals so far, for [`Progress::done`].
    pub fn estimate(mut self, fraction: impl Fn(&G::Totals) -> f64 + 'r) -> Self {
        self.results.estimate = Some(Box::new(fraction));
        self
    }

    /// A handle with which any thread adds tasks while the job runs. The job does not end until
    /// all its feeders are dropped.
    pub fn feeder(&mut self) -> Feeder<G> {
        let sender = self.sender.get_or_insert_with(|| {
            let (sender, receiver) = mpsc::channel();
            self.driver.feeds.push(receiver);
            sender
        });
        Feeder { sender: sender.clone(), env: self.env, graph: PhantomData }
    }

    /// Runs until no task is left, or until the job is stopped. After a pause or a time limit,
    /// another call goes on from there.
    ///
    /// # Errors
    /// If a procedure panics, memory runs out, or the device fails.
    pub fn run(&mut self) -> Result<Outcome<G>> {
        self.sender = None;
        let end = self.driver.run(&mut self.results)?;
        let outputs = std::mem::take(&mut self.results.outputs);
        Ok(Outcome {
            end,
            totals: self.results.totals,
            outputs,
            best: self.driver.best,
            stats: self.driver.stats.clone(),
        })
    }

    /// The payloads of the tasks of `P` that wait in a paused job. A range counts once.
    ///
    /// # Errors
    /// If the device fails.
    pub fn pending<P: Procedure<Graph = G>>(&mut self) -> Result<Vec<P::Payload>>
    where
        G: Lists<P>,
    {
        self.driver.collect_parked()?;
        Ok(self.driver.backlog.payloads(<G as Lists<P>>::ID))
    }

    /// Like [`pending`](Self::pending), with the indices that have not run. `P` has
    /// [`Kind::Range`](crate::Kind::Range).
    ///
    /// # Errors
    /// If the device fails.
    pub fn pending_ranges<P: Procedure<Graph = G>>(&mut self) -> Result<Vec<(P::Payload, Range<u64>)>>
    where
        G: Lists<P>,
    {
        () = Needs::<P>::RANGE;
        self.driver.collect_parked()?;
        Ok(self.driver.backlog.ranges(<G as Lists<P>>::ID))
    }
}

impl<G: Graph> Results<'_, G> {
    fn merged<'a>(&self, partial: impl Iterator<Item = &'a [u8]>) -> G::Totals {
        partial.map(bytemuck::pod_read_unaligned).fold(self.totals, Totals::merge)
    }
}

impl<G: Graph> Observer for Results<'_, G> {
    fn output(&mut self, bytes: &[u8]) -> ControlFlow<()> {
        let output = bytemuck::pod_read_unaligned(bytes);
        match &mut self.on_output {
            Some(handler) => handler(output),
            None => {
                self.outputs.push(output);
                ControlFlow::Continue(())
            }
        }
    }

    fn merge(&mut self, partial: &mut dyn Iterator<Item = &[u8]>) {
        self.totals = self.merged(partial);
    }

    fn estimate(&self, partial: &mut dyn Iterator<Item = &[u8]>) -> Option<f64> {
        self.estimate.as_ref().map(|estimate| estimate(&self.merged(partial)).clamp(0.0, 1.0))
    }
}
