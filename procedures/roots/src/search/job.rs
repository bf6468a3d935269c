//! One job of a search: its memory, its run, and what it leaves.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::time::Duration;

use bytemuck::Zeroable;
use swingletree::{Checkpoint, End, Error, Graph, Job, Result, Runtime};

use super::batch::Batch;
use super::found::{BoxList, BufferedRoots, Waiting};
use super::settings::{Ending, Limits, Settings, Start};
use crate::graph::procedures::{BoxSide, Env, Status};
use crate::graph::{Grid, Interval};

/// After a time limit or a signal, more bytes of waiting boxes than this would take too long to download.
/// The whole region is then pending.
const MOST_DOWNLOADED_AT_A_STOP: u64 = 8 << 20;

/// The checkpoint's note that keeps the boxes that a job has streamed.
const FOUND: &str = "roots.found";

/// A graph, with the equations in the form that it takes. Its total is the number of boxes that wait.
pub(super) trait Engine {
    type Graph: Graph<Output = BoxSide, Totals = i64>;
    /// The size of a waiting task.
    const BOX_BYTES: usize;

    /// A job that searches `region` for each problem of `env`, whose code and buffers of roots are still to be filled.
    fn begin<'r>(
        &self,
        runtime: &'r mut Runtime,
        env: Env,
        region: &[Interval],
    ) -> Result<Job<'r, Self::Graph>>;

    fn resume<'r>(&self, runtime: &'r mut Runtime, checkpoint: &Checkpoint) -> Result<Job<'r, Self::Graph>> {
        runtime.resume(checkpoint)
    }

    /// The part of the environment that all graphs have.
    fn common(env: &mut <Self::Graph as Graph>::Env) -> &mut Env;

    /// Boxes that cover those that wait in a paused job.
    fn waiting(&self, job: &mut Job<Self::Graph>, region: &[Interval]) -> Result<Waiting>;
}

/// What to search.
#[derive(Clone)]
pub(super) struct Plan<'a> {
    region: &'a [Interval],
    grid: Grid,
    start: Start<'a>,
    settings: Settings,
    is_saved: bool,
    time_limit: Option<Duration>,
}

/// The limit of a resumed job that has `found` so many boxes. One that it had reached starts afresh.
fn renewed(saved: u64, found: u64, allowed: u64) -> u64 {
    if found >= saved { found.saturating_add(allowed) } else { saved.max(allowed) }
}

impl<'a> Plan<'a> {
    pub(super) fn new(region: &'a [Interval], grid: Grid, start: Start<'a>, settings: &Settings) -> Self {
        Self { region, grid, start, settings: *settings, is_saved: true, time_limit: None }
    }

    /// Another search of one step, which leaves any checkpoint as it is.
    pub(super) fn rerun(&self, step: u32, settings: Settings) -> Self {
        Self { start: Start::Steps(step..step + 1), settings, is_saved: false, ..*self }
    }

    /// The same search for at most some time, which leaves any checkpoint as it is.
    pub(super) fn trial(&self, time: Duration) -> Self {
        Self { is_saved: false, time_limit: Some(time), ..self.clone() }
    }

    pub(super) fn region(&self) -> &'a [Interval] {
        self.region
    }

    pub(super) fn settings(&self) -> Settings {
        self.settings
    }

    pub(super) fn run(&self, runtime: &mut Runtime, engine: &impl Engine) -> Result<Batch> {
        runtime.scoped(|runtime| self.search(runtime, engine))
    }

    fn env(&self, runtime: &mut Runtime, steps: &Range<u32>) -> Result<Env> {
        let Settings { tolerance, limits } = self.settings;
        Ok(Env {
            grid: self.grid,
            tolerance,
            first_step: steps.start,
            problems: steps.len() as u32,
            streamed: runtime.buffer(2)?,
            limits: [limits.roots, limits.undecided],
            ..Env::zeroed()
        })
    }

    fn search<E: Engine>(&self, runtime: &mut Runtime, engine: &E) -> Result<Batch> {
        let lists = RefCell::new(match &self.start {
            Start::Steps(_) => [(); 3].map(|()| BoxList::new(self.region.len())),
            Start::Checkpoint(checkpoint) => checkpoint.required_note(FOUND)?,
        });
        let job = match &self.start {
            Start::Steps(steps) => {
                let env = self.env(runtime, steps)?;
                engine.begin(runtime, env, self.region)?
            }
            Start::Checkpoint(checkpoint) => {
                let job = engine.resume(runtime, checkpoint)?;
                let (mut env, [proved, undecided, _]) =
                    (job.env(), lists.borrow().each_ref().map(BoxList::len));
                let (limits, more) = (&mut E::common(&mut env).limits, self.settings.limits);
                *limits =
                    [renewed(limits[0], proved, more.roots), renewed(limits[1], undecided, more.undecided)];
                job.with_env(env)
            }
        };
        let env = *E::common(&mut job.env());
        let mut job =
            job.per_device(env.streamed).per_device(env.counts).per_device(env.roots).on_output(|side| {
                lists.borrow_mut()[usize::from(side.status)].receive(side);
                ControlFlow::Continue(())
            });
        if self.is_saved {
            job = job.resumable().note(FOUND, || lists.borrow().clone());
        }
        if let Some(time) = self.time_limit {
            job = job.time_limit(time);
        }
        let outcome = job.run()?;
        if outcome.end == End::Cancelled {
            // The waiting boxes are gone, so no answer could cover every root.
            return Err(Error::JobOver);
        }
        let waiting_bytes = outcome.totals.unsigned_abs() * E::BOX_BYTES as u64;
        let [proved, undecided, _] = lists.borrow().each_ref().map(BoxList::len);
        let is_at_limit =
            Limits { roots: env.limits[0], undecided: env.limits[1] }.are_reached(proved, undecided);
        let is_interrupted = outcome.end == End::TimeLimit || !is_at_limit;
        let waiting = if is_interrupted && env.problems == 1 && waiting_bytes > MOST_DOWNLOADED_AT_A_STOP {
            let mut whole = Waiting::new(self.region.len());
            whole.push(0..1, self.region);
            whole
        } else {
            engine.waiting(&mut job, self.region)?
        };
        drop(job);

        let (mut lists, (pending, unstarted)) = (lists.into_inner(), waiting.into_parts());
        lists[Status::Pending as usize] = pending;
        let early = if is_at_limit && !runtime.should_stop() { Ending::Limit } else { Ending::Stopped };
        let (steps, buffered) =
            (env.first_step..env.first_step + env.problems, BufferedRoots::download(runtime, &env)?);
        Ok(Batch::new(steps, early, self.region.to_vec(), buffered, lists, unstarted))
    }
}
