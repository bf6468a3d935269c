//! Carries one job through its launches on one device. Between two, every waiting task is plain data.

use std::mem::{replace, take};
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use swingletree_device::Order;
use swingletree_device::abi::{Launch, best_key, best_value, cause};
use tracing::{debug, info_span};

use super::capture;
use super::job_state::JobState;
use super::pool::{PoolDrain, PoolFill};
use super::running::{Command, RunningLaunch};
use super::sharing::Sharing;
use super::summary::Summary;
use super::watchdog::Watchdog;
use crate::any_graph::AnyGraph;
use crate::device::{DeviceContext, LaunchConfig, containers};
use crate::error::{Error, Result};
use crate::outcome::{End, Stats};
use crate::state::{HostQueue, JobImage, Records, Settings, TaskSet, Tasks};

const PREPARED: &str = "the device is prepared";

/// What one [`Driver::poll`] has to tell.
pub enum Event {
    /// It is at work, and has these outputs, if any.
    Working(Records),
    /// It has run out of tasks, a task has stopped it, or it has failed. `None` if the command stopped it.
    Stopped(Result<Option<End>>),
}

/// How far one driver is, since its totals and statistics were last taken.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sample {
    pub tasks: u64,
    pub backlog: u64,
    pub totals: Vec<u8>,
}

pub struct Driver<'r> {
    context: &'r mut DeviceContext,
    watchdog: &'r mut Watchdog,
    job: JobState,
    /// Of the launches since somebody last took them.
    totals: Vec<u8>,
    fill: PoolFill,
    running: Option<RunningLaunch>,
    drain: PoolDrain,
    /// Why the last launch ends the work. It is told after that launch's outputs.
    end: Option<Result<End>>,
    /// Since the first poll after a stop.
    busy_since: Option<Instant>,
}

impl<'r> Driver<'r> {
    pub fn new(
        context: &'r mut DeviceContext,
        watchdog: &'r mut Watchdog,
        graph: AnyGraph,
        settings: Settings,
    ) -> Self {
        Self {
            context,
            watchdog,
            job: JobState::new(graph, settings),
            totals: graph.empty_totals(),
            fill: PoolFill::default(),
            running: None,
            drain: PoolDrain::default(),
            end: None,
            busy_since: None,
        }
    }

    pub fn graph(&self) -> AnyGraph {
        self.job.graph
    }

    pub fn context(&mut self) -> &mut DeviceContext {
        self.context
    }

    pub fn context_and_stats(&mut self) -> (&mut DeviceContext, &mut Stats) {
        (self.context, &mut self.job.stats)
    }

    pub fn settings(&self) -> &Settings {
        &self.job.settings
    }

    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.job.settings
    }

    pub fn queue(&mut self) -> &mut HostQueue {
        &mut self.job.queue
    }

    pub fn parts(&mut self) -> &mut Arc<Vec<Tasks>> {
        &mut self.job.parts
    }

    pub fn phase(&self) -> u64 {
        self.job.phase
    }

    pub fn best(&self) -> i64 {
        self.job.best
    }

    pub fn lower_best(&mut self, value: i64) {
        self.job.best = self.job.best.min(value);
    }

    pub fn take_totals(&mut self) -> Vec<u8> {
        replace(&mut self.totals, self.job.graph.empty_totals())
    }

    pub fn take_stats(&mut self) -> Stats {
        take(&mut self.job.stats)
    }

    /// Whether it has no ready task, and no feeder. It may have deferred work.
    pub fn is_dry(&self) -> bool {
        self.drain.is_empty()
            && self.fill.is_empty()
            && self.job.queue.ready_procedures() == 0
            && !self.job.queue.is_fed()
    }

    /// Whether it was polled, and has not stopped since.
    pub fn is_busy(&self) -> bool {
        self.busy_since.is_some()
    }

    pub fn is_kernel_running(&self) -> bool {
        self.running.is_some()
    }

    /// Loads the kernel and finds its memory, unless that is done. Returns the number of workers.
    pub fn prepare(&mut self) -> Result<u32> {
        let tables = self.job.graph.table_bytes(&self.job.settings.env);
        // A new environment may have larger tables. The tasks and the joins then move to a new layout.
        if self.job.config.as_ref().is_some_and(|config| tables > config.layout.table_bytes().into()) {
            let image = self.capture()?;
            self.restore(image, None)?;
        }
        if self.job.config.is_none() {
            let (_span, started) =
                (info_span!("prepare", graph = self.job.graph.info().name).entered(), Instant::now());
            let program = self.job.graph.program(self.context.options().profile);
            let may_allocate = program.may_allocate(self.context.backend());
            self.job.allocators.allocate_heap(self.context, may_allocate, self.job.settings.heap_bytes)?;
            let held_frames =
                self.job.allocators.pending().map_or(0, |image| image.frames.bytes().len() as u64);
            let mut config =
                self.context.configure(program, &self.job.settings.scratch_lens, tables, held_frames)?;
            self.job.allocators.provide(self.context, &mut config)?;
            self.job.config = Some(config);
            self.job.stats.start += started.elapsed();
        }
        self.watchdog.resume_timer();
        Ok(self.job.config.as_ref().expect(PREPARED).workers)
    }

    /// Does a few milliseconds of work at most, on a prepared device. Until it has [stopped](Event::Stopped), a
    /// kernel may be running: then it may only be polled, sampled or [aborted](Self::abort).
    pub fn poll(&mut self, command: Command, takes_outputs: bool) -> Event {
        self.busy_since.get_or_insert_with(Instant::now);
        let event = self.advance(command, takes_outputs).unwrap_or_else(|error| Event::Stopped(Err(error)));
        if let Event::Stopped(_) = event {
            self.job.stats.run += self.busy_since.map(|since| since.elapsed()).unwrap_or_default();
            self.abort();
        }
        event
    }

    /// Cancels the kernel, if one is running.
    pub fn abort(&mut self) {
        self.busy_since = None;
        if let Some(running) = self.running.take() {
            running.abort(self.context);
        }
    }

    fn advance(&mut self, command: Command, takes_outputs: bool) -> Result<Event> {
        let config = self.job.config.as_ref().expect(PREPARED);
        if let Some(running) = &mut self.running {
            let outputs = running.poll(self.context, config, command, takes_outputs)?;
            return outputs.map_or_else(|| self.finish_launch(), Ok).map(Event::Working);
        }
        if let Some(end) = self.end.take() {
            return Ok(Event::Stopped(end.map(Some)));
        }
        if self.is_dry() {
            return match self.job.allocators.open_joins() {
                0 => Ok(Event::Stopped(Ok(Some(End::Complete)))),
                count => Err(Error::UnansweredJoins { count: count.into() }),
            };
        }
        if command != Command::Run {
            return Ok(Event::Stopped(Ok(None)));
        }
        if !self.drain.is_empty() {
            self.job.stats.bytes_copied += self.drain.advance(self.context, config, &mut self.job.queue)?;
        } else if self.fill_pool()? {
            self.start_launch()?;
        }
        Ok(Event::Working(Records::default()))
    }

    /// Uploads some tasks, to a pool that grows for them if it can. True once a launch can start.
    fn fill_pool(&mut self) -> Result<bool> {
        let config = self.job.config.as_mut().expect(PREPARED);
        if self.fill.is_empty() {
            self.job.allocators.make_room(
                self.context,
                config,
                self.job.queue.ready_chunks(&config.layout),
            )?;
        }
        let (bytes, is_full) =
            self.fill.advance(self.context, config, &mut self.job.queue, &mut self.job.phase)?;
        self.job.stats.bytes_copied += bytes;
        Ok(is_full)
    }

    #[allow(unsafe_code)]
    fn start_launch(&mut self) -> Result<()> {
        self.job.stats.overflow = self.job.stats.overflow.max(self.job.queue.ready_bytes());
        self.job.queue.check_limit(0, self.context.host_limit())?;
        let trace = self.profiling(DeviceContext::begin_trace)?;
        let config = self.job.config.as_ref().expect(PREPARED);
        self.job.allocators.begin_launch(self.context, config)?;
        self.watchdog.begin_launch();
        self.job.stats.launches += 1;
        let launch = Launch {
            heap: self.job.allocators.heap().describe(),
            first_phase: self.job.phase,
            best: best_key(self.job.best),
            initial_chunks: self.fill.finish() as u32,
            has_feeders: self.job.queue.is_fed().into(),
            host_has_tasks: (self.job.queue.ready_procedures() != 0).into(),
            trace,
            ..self.context.describe_launch(config)
        };
        // SAFETY: the memory is provided and cleared. Only a `Peer` polls a driver. It borrows the driver, and
        // so the context, until it is dropped, and then aborts any kernel.
        let running = unsafe {
            RunningLaunch::start(self.context, config, launch, &self.job.settings.env, &mut self.job.queue)?
        };
        self.running = Some(running);
        Ok(())
    }

    /// Takes note of what a launch did, and makes room for what made it pause. Returns its last outputs.
    fn finish_launch(&mut self) -> Result<Records> {
        let (running, config) =
            self.running.take().zip(self.job.config.as_mut()).expect("a kernel was running");
        let initial_chunks = running.initial_chunks();
        let (summary, outputs) = running.finish(self.context, config, &mut self.job.queue)?;
        debug!(causes = summary.causes(), "launch ended");
        let heap_peak = self.job.allocators.end_launch(self.context, summary.has(cause::HEAP_LOW))?;
        self.job.stats.heap_peak = self.job.stats.heap_peak.max(heap_peak);
        if summary.has(cause::FAILED) {
            self.end = Some(Err(summary.error(config, self.job.allocators.heap().blocks().bytes)));
            return Ok(outputs);
        }
        for report in summary.reports() {
            self.job.stats.tasks += report.tasks;
            self.job.stats.hand_overs += report.hand_overs;
            self.job.stats.spills += report.spills;
            self.job.allocators.count_joins(report.open_joins);
        }
        summary.totals().for_each(|totals| self.job.graph.merge(&mut self.totals, totals));
        self.job.stats.bytes_copied += summary.size();
        self.job.phase += summary.phase();
        self.job.best = self.job.best.min(best_value(summary.best()));
        let chunks = (initial_chunks + summary.fresh_chunks()).min(config.pool().last.into());
        if summary.has(cause::CONTAINER_LOW) && !summary.has(cause::CANCELLED) {
            containers::grow(self.context, config)?;
        }
        // A drain also puts the tasks in order, and frees the pool for growing. Without either need, they stay.
        let is_unordered = config.workers > 1
            && self.job.graph.info().procedures.iter().all(|info| info.order == Order::NewestFirst);
        if summary.causes() == cause::CONTAINER_LOW && is_unordered && chunks < config.initial_room() {
            self.fill = PoolFill::holding(chunks);
        } else if !summary.has(cause::FINAL) {
            self.drain.begin(chunks);
        }
        if summary.has(cause::POOL_LOW) {
            config.grow_pool();
        }
        if summary.has(cause::FRAMES_LOW) {
            config.grow_frames();
        }
        let paused = summary.has(cause::PAUSED_BY_TASK).then_some(End::Paused);
        self.end = summary.has(cause::CANCELLED).then_some(End::Cancelled).or(paused).map(Ok);
        self.profiling(DeviceContext::collect_trace).map(|()| outputs)
    }

    /// Does `work` if the job is profiled. Its time does not count as busy.
    fn profiling<T: Default>(
        &mut self,
        work: fn(&mut DeviceContext, &LaunchConfig) -> Result<T>,
    ) -> Result<T> {
        if !self.context.options().profile {
            return Ok(T::default());
        }
        let started = Instant::now();
        let result = work(self.context, self.job.config.as_ref().expect(PREPARED));
        let spent = started.elapsed();
        self.job.stats.profiling += spent;
        self.busy_since = self.busy_since.map(|since| since + spent);
        result
    }

    /// Lets the watchdog inspect a running kernel when that is due, and then also says how far the job is.
    pub fn sample(&mut self) -> Result<Option<Sample>> {
        let mut sample = self.watchdog.tick().then(|| Sample {
            tasks: self.job.stats.tasks,
            backlog: self.job.queue.ready_count(),
            totals: self.totals.clone(),
        });
        let Some((running, config)) = self.running.as_ref().zip(self.job.config.as_ref()) else {
            return Ok(sample);
        };
        if sample.is_some() || self.watchdog.is_snapshot_wanted() {
            let summary = Summary::peek(self.context, config)?;
            let (chunks, fed) = running.untaken(&summary);
            self.watchdog.inspect(config, &summary, self.job.queue.ready_count() + chunks + fed);
            if let Some(Sample { tasks, backlog, totals }) = &mut sample {
                let waiting = (0..self.job.graph.info().procedures.len()).map(|id| summary.waiting(id));
                *backlog = waiting
                    .fold(*backlog + chunks * u64::from(config.layout.stacks[0].batch), u64::saturating_add);
                *tasks = summary.reports().map(|report| report.tasks).fold(*tasks, u64::saturating_add);
                summary.totals().for_each(|more| self.job.graph.merge(totals, more));
            }
        }
        Ok(sample)
    }

    /// Takes a best value from other devices, also into a running kernel. Returns the best that is known here.
    pub fn exchange_best(&mut self, value: i64) -> Result<i64> {
        self.lower_best(value);
        if let Some(config) = self.job.config.as_ref().filter(|_| self.running.is_some()) {
            self.job.best = self.job.best.min(Summary::peek_best(self.context, config)?);
            self.context.link().offer_best(self.job.best);
        }
        Ok(self.job.best)
    }

    /// Brings every waiting task to the queue.
    pub fn drain_pool(&mut self) -> Result<()> {
        self.drain.begin(self.fill.finish());
        while let Some(config) = self.job.config.as_ref().filter(|_| !self.drain.is_empty()) {
            self.job.stats.bytes_copied += self.drain.advance(self.context, config, &mut self.job.queue)?;
        }
        Ok(())
    }

    /// Forgets the ready tasks, with their joins, their heap and their totals, and goes back to a `best` value.
    pub fn discard(&mut self, best: i64) {
        (self.fill, self.drain, self.job.phase, self.job.best) =
            (PoolFill::default(), PoolDrain::default(), 0, best);
        self.job.queue.take_ready(|_| true);
        self.job.allocators.clear();
        self.take_totals();
    }

    /// Whether any of its tasks may move to another device.
    pub fn can_share(&mut self) -> bool {
        self.sharing().is_possible()
    }

    pub fn sharing(&mut self) -> Sharing<'_> {
        Sharing::new(self.context, &mut self.job)
    }

    /// The job without its tasks, which is what another device starts from.
    pub fn capture_setup(&mut self) -> Result<JobImage> {
        capture::image(self.context, &self.job, TaskSet::default(), None)
    }

    pub fn capture(&mut self) -> Result<JobImage> {
        self.drain_pool()?;
        capture::capture(self.context, &mut self.job)
    }

    /// Goes on from `image`: on `other`, which then takes the place of the driver's device, or else on that
    /// device. A move that fails changes nothing.
    pub fn restore(&mut self, image: JobImage, mut other: Option<DeviceContext>) -> Result<()> {
        capture::restore(other.as_mut().unwrap_or(self.context), &mut self.job, image)?;
        if let Some(other) = other {
            *self.context = other;
        }
        Ok(())
    }
}

impl Drop for Driver<'_> {
    fn drop(&mut self) {
        self.job.allocators.heap().release(self.context);
        self.context.end_job();
    }
}
