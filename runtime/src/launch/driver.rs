//! Carries one job through its launches on one device. Between two, every waiting task is plain data.

use std::fmt::Display;
use std::mem::{replace, take};
use std::sync::Arc;
use std::time::Instant;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};
use swingletree_device::abi::{Launch, best_key, best_value, cause};
use tracing::{debug, info_span, warn};

use super::allocators::JobAllocators;
use super::packing::Packing;
use super::pool::{PoolDrain, PoolFill};
use super::running::{Command, RunningLaunch};
use super::summary::Summary;
use super::watchdog::Watchdog;
use crate::any_graph::AnyGraph;
use crate::backend::usable_memory;
use crate::device::{Area, DeviceContext, LaunchConfig};
use crate::error::{Error, Result};
use crate::outcome::{End, Stats};
use crate::state::{
    AllocatorImage, Fingerprint, HostQueue, JobImage, Records, Settings, Setup, TaskSet, Tasks,
};

/// Buffers are compared in pieces of this size, so that no second copy of them is needed.
const PIECE_BYTES: usize = 8 << 20;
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
    graph: AnyGraph,
    settings: Settings,
    parts: Arc<Vec<Tasks>>,
    queue: HostQueue,
    phase: u64,
    best: i64,
    /// Of the launches since somebody last took them.
    totals: Vec<u8>,
    stats: Stats,
    /// `None` until the job is prepared on this device.
    config: Option<LaunchConfig>,
    allocators: JobAllocators,
    fill: PoolFill,
    running: Option<RunningLaunch>,
    drain: PoolDrain,
    /// Why the last launch ends the work. It is told after that launch's outputs.
    end: Option<Result<End>>,
    /// Since the first poll after a stop.
    busy_since: Option<Instant>,
    has_warned: bool,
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
            graph,
            settings,
            parts: Arc::default(),
            queue: HostQueue::new(graph.info()),
            phase: 0,
            best: i64::MAX,
            totals: graph.empty_totals(),
            stats: Stats::default(),
            config: None,
            allocators: JobAllocators::default(),
            fill: PoolFill::default(),
            running: None,
            drain: PoolDrain::default(),
            end: None,
            busy_since: None,
            has_warned: false,
        }
    }

    pub fn graph(&self) -> AnyGraph {
        self.graph
    }

    pub fn context(&mut self) -> &mut DeviceContext {
        self.context
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    pub fn queue(&mut self) -> &mut HostQueue {
        &mut self.queue
    }

    pub fn parts(&mut self) -> &mut Arc<Vec<Tasks>> {
        &mut self.parts
    }

    pub fn phase(&self) -> u64 {
        self.phase
    }

    pub fn best(&self) -> i64 {
        self.best
    }

    pub fn lower_best(&mut self, value: i64) {
        self.best = self.best.min(value);
    }

    pub fn take_totals(&mut self) -> Vec<u8> {
        replace(&mut self.totals, self.graph.empty_totals())
    }

    pub fn take_stats(&mut self) -> Stats {
        take(&mut self.stats)
    }

    /// Whether it has no ready task, and no feeder. It may have deferred work.
    pub fn is_dry(&self) -> bool {
        self.drain.is_empty()
            && self.fill.is_empty()
            && self.queue.ready_procedures() == 0
            && !self.queue.is_fed()
    }

    /// Whether it was polled, and has not stopped since.
    pub fn is_busy(&self) -> bool {
        self.busy_since.is_some()
    }

    pub fn is_kernel_running(&self) -> bool {
        self.running.is_some()
    }

    // Running.

    /// Loads the kernel and finds its memory, unless that is done. Returns the number of workers.
    pub fn prepare(&mut self) -> Result<u32> {
        if self.config.is_none() {
            let (_span, started) =
                (info_span!("prepare", graph = self.graph.info().name).entered(), Instant::now());
            self.allocators.allocate_heap(self.context, self.settings.heap_bytes)?;
            let program = self.graph.program(self.context.options().profile);
            let held_frames = self.allocators.pending().map_or(0, |image| image.frames.bytes().len() as u64);
            let mut config = self.context.configure(program, &self.settings.scratch_lens, held_frames)?;
            self.allocators.provide(self.context, &mut config)?;
            self.config = Some(config);
            self.stats.start += started.elapsed();
        }
        self.watchdog.restart_timer();
        Ok(self.config.as_ref().expect(PREPARED).workers)
    }

    /// Does a few milliseconds of work at most, on a prepared device. Until it has [stopped](Event::Stopped), a
    /// kernel may be running: then it may only be polled, sampled or [aborted](Self::abort).
    pub fn poll(&mut self, command: Command, takes_outputs: bool) -> Event {
        self.busy_since.get_or_insert_with(Instant::now);
        let event = self.advance(command, takes_outputs).unwrap_or_else(|error| Event::Stopped(Err(error)));
        if let Event::Stopped(_) = event {
            self.stats.run += self.busy_since.map(|since| since.elapsed()).unwrap_or_default();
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
        let config = self.config.as_ref().expect(PREPARED);
        if let Some(running) = &mut self.running {
            let outputs = running.poll(self.context, config, command, takes_outputs)?;
            return outputs.map_or_else(|| self.finish_launch(), Ok).map(Event::Working);
        }
        if let Some(end) = self.end.take() {
            return Ok(Event::Stopped(end.map(Some)));
        }
        if self.is_dry() {
            return match self.allocators.open_joins() {
                0 => Ok(Event::Stopped(Ok(Some(End::Complete)))),
                count => Err(Error::UnansweredJoins { count: count.into() }),
            };
        }
        if command != Command::Run {
            return Ok(Event::Stopped(Ok(None)));
        }
        if !self.drain.is_empty() {
            self.stats.bytes_copied += self.drain.advance(self.context, config, &mut self.queue)?;
        } else if self.fill_pool()? {
            self.start_launch()?;
        }
        Ok(Event::Working(Records::default()))
    }

    /// Uploads some tasks, to a pool that grows for them if it can. True once a launch can start.
    fn fill_pool(&mut self) -> Result<bool> {
        let config = self.config.as_mut().expect(PREPARED);
        if self.fill.is_empty() {
            while self.queue.ready_chunks(&config.layout) > config.initial_room() && config.grow_pool() {}
            self.context.provide(config, self.allocators.is_on_device())?;
        }
        let (bytes, is_full) = self.fill.advance(self.context, config, &mut self.queue, &mut self.phase)?;
        self.stats.bytes_copied += bytes;
        Ok(is_full)
    }

    /// Checks the tasks that the pool had no room for against the host's limit.
    fn check_overflow(&mut self) -> Result<()> {
        self.stats.overflow = self.stats.overflow.max(self.queue.ready_bytes());
        let limit = self.context.options().host_memory.unwrap_or_else(|| usable_memory() / 4);
        if self.queue.ready_bytes() > limit {
            let (procedure, waiting) = self.queue.largest();
            return Err(Error::Backlog { procedure, waiting, limit: ByteSize(limit) });
        }
        Ok(())
    }

    #[allow(unsafe_code)]
    fn start_launch(&mut self) -> Result<()> {
        self.check_overflow()?;
        let trace = self.profiling(DeviceContext::begin_trace)?;
        let config = self.config.as_ref().expect(PREPARED);
        self.allocators.begin_launch(self.context, config)?;
        self.watchdog.begin_launch();
        self.stats.launches += 1;
        let launch = Launch {
            heap: self.allocators.heap().unwrap_or_default(),
            first_phase: self.phase,
            best: best_key(self.best),
            initial_chunks: self.fill.finish() as u32,
            has_feeders: self.queue.is_fed().into(),
            host_has_tasks: (self.queue.ready_procedures() != 0).into(),
            trace,
            ..self.context.describe_launch(config)
        };
        // SAFETY: the memory is provided and cleared. Only a `Peer` polls a driver. It borrows the driver, and
        // so the context, until it is dropped, and then aborts any kernel.
        let running = unsafe {
            RunningLaunch::start(self.context, config, launch, &self.settings.env, &mut self.queue)?
        };
        self.running = Some(running);
        Ok(())
    }

    /// Takes note of what a launch did, and makes room for what made it pause. Returns its last outputs.
    fn finish_launch(&mut self) -> Result<Records> {
        let (running, config) = self.running.take().zip(self.config.as_mut()).expect("a kernel was running");
        let initial_chunks = running.initial_chunks();
        let (summary, outputs) = running.finish(self.context, config, &mut self.queue)?;
        debug!(causes = summary.causes(), "launch ended");
        if summary.has(cause::FAILED) {
            self.end = Some(Err(summary.error(config, self.settings.heap_bytes)));
            return Ok(outputs);
        }
        for report in summary.reports() {
            self.stats.tasks += report.tasks;
            self.stats.hand_overs += report.hand_overs;
            self.stats.spills += report.spills;
            self.allocators.count_joins(report.open_joins);
        }
        summary.totals().for_each(|totals| self.graph.merge(&mut self.totals, totals));
        self.stats.bytes_copied += summary.size();
        self.phase += summary.phase();
        self.best = self.best.min(best_value(summary.best()));
        if !summary.has(cause::FINAL) {
            self.drain.begin((initial_chunks + summary.fresh_chunks()).min(config.pool().last.into()));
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
        let result = work(self.context, self.config.as_ref().expect(PREPARED));
        let spent = started.elapsed();
        self.stats.profiling += spent;
        self.busy_since = self.busy_since.map(|since| since + spent);
        result
    }

    /// Lets the watchdog inspect a running kernel when that is due, and then also says how far the job is.
    pub fn sample(&mut self) -> Result<Option<Sample>> {
        let mut sample = self.watchdog.tick().then(|| Sample {
            tasks: self.stats.tasks,
            backlog: self.queue.ready_count(),
            totals: self.totals.clone(),
        });
        let Some((running, config)) = self.running.as_ref().zip(self.config.as_ref()) else {
            return Ok(sample);
        };
        if sample.is_some() || self.watchdog.is_snapshot_wanted() {
            let summary = Summary::peek(self.context, config)?;
            let (chunks, fed) = running.untaken(&summary);
            self.watchdog.inspect(config, &summary, self.queue.ready_count() + chunks + fed);
            if let Some(Sample { tasks, backlog, totals }) = &mut sample {
                let waiting = (0..self.graph.info().procedures.len()).map(|id| summary.waiting(id));
                *backlog = waiting
                    .fold(*backlog + chunks * u64::from(config.layout.stacks[0].batch), u64::saturating_add);
                *tasks = summary.reports().map(|report| report.tasks).fold(*tasks, u64::saturating_add);
                summary.totals().for_each(|more| self.graph.merge(totals, more));
            }
        }
        Ok(sample)
    }

    /// Takes a best value from other devices, also into a running kernel. Returns the best that is known here.
    pub fn exchange_best(&mut self, value: i64) -> Result<i64> {
        self.lower_best(value);
        if let Some(config) = self.config.as_ref().filter(|_| self.running.is_some()) {
            self.best = self.best.min(Summary::peek_best(self.context, config)?);
            self.context.link().offer_best(self.best);
        }
        Ok(self.best)
    }

    /// Brings every waiting task to the queue.
    pub fn drain_pool(&mut self) -> Result<()> {
        self.drain.begin(self.fill.finish());
        while let Some(config) = self.config.as_ref().filter(|_| !self.drain.is_empty()) {
            self.stats.bytes_copied += self.drain.advance(self.context, config, &mut self.queue)?;
        }
        Ok(())
    }

    /// Forgets the ready tasks, with their joins, their heap and their totals, and goes back to a `best` value.
    pub fn discard(&mut self, best: i64) {
        (self.fill, self.drain, self.phase, self.best) = (PoolFill::default(), PoolDrain::default(), 0, best);
        self.queue.take_ready(|_| true);
        self.allocators.clear();
        self.take_totals();
    }

    // Sharing tasks with other devices.

    /// Whether tasks leave with their heap blocks, and the heap stays behind.
    pub fn packs(&self) -> bool {
        let is_self_contained = self.graph.info().procedures.iter().all(|info| info.self_contained);
        self.settings.heap_bytes != 0 && is_self_contained && self.allocators.pending().is_none()
    }

    /// Whether any of its tasks may move. A phase would have to end on all devices at once.
    pub fn can_share(&self) -> bool {
        let graph_info = self.graph.info();
        graph_info.phases.is_empty()
            && graph_info.procedures.iter().any(|info| info.self_contained)
            && (self.settings.heap_bytes == 0 || self.packs())
    }

    /// Takes out the ready tasks that may move. After an error they are all still here.
    pub fn unload(&mut self) -> Result<TaskSet> {
        self.drain_pool()?;
        if !self.packs() {
            return Ok(TaskSet {
                plain: self.queue.take_ready(|info| info.self_contained),
                ..TaskSet::default()
            });
        }
        let tasks = self.pack()?;
        self.queue.take_ready(|_| true);
        self.allocators.clear();
        Ok(tasks)
    }

    /// A copy of the ready tasks, with their heap blocks.
    fn pack(&mut self) -> Result<TaskSet> {
        let has_handles = self.queue.ready_procedures() != 0 || self.buffers_may_hold_handles();
        let state = if has_handles { self.allocators.download_state(self.context)? } else { None };
        let packing =
            Packing::new(self.graph, &self.settings.env, self.allocators.heap().unwrap_or_default());
        packing.pack(self.context, self.queue.copy_ready(), state.as_deref())
    }

    /// Makes some packed tasks ready. No task that is ready may own a heap block.
    pub fn unpack(&mut self) -> Result<()> {
        let (keeps_heap, config) = (self.buffers_may_hold_handles(), self.config.as_ref().expect(PREPARED));
        let kept = if keeps_heap { self.allocators.download(self.context, Some(config))? } else { None };
        let mut heap = kept.map(|image| image.heap).filter(|heap| heap.live_bytes() != 0).unwrap_or_default();
        let packing =
            Packing::new(self.graph, &self.settings.env, self.allocators.heap().unwrap_or_default());
        packing.unpack(self.queue.packed(), &mut heap)?.into_iter().for_each(|tasks| self.queue.add(tasks));
        for &offset in &self.settings.local {
            let bytes = self.context.arena(Area::Buffers).size_at(offset).unwrap_or(0);
            self.context.zero(Area::Buffers, offset, bytes)?;
        }
        self.stats.bytes_copied += heap.bytes().len() as u64;
        self.allocators.upload(self.context, config, AllocatorImage { heap, ..AllocatorImage::default() })
    }

    /// Whether the array at `offset` of the buffers must be the same on all devices.
    fn is_shared(&self, offset: u64) -> bool {
        let Settings { local, per_device, .. } = &self.settings;
        let is_heap = self.allocators.heap().is_some_and(|heap| heap.address == offset);
        !is_heap && !local.contains(&offset) && !per_device.contains(&offset)
    }

    fn buffers_may_hold_handles(&mut self) -> bool {
        let arrays = self.context.arena(Area::Buffers).arrays();
        arrays.iter().any(|array| array.bytes >= 16 && self.is_shared(array.start.offset()))
    }

    /// Whether a buffer that must be the same on all devices differs from its copy in `setup`.
    pub fn has_written(&mut self, setup: &Setup) -> Result<bool> {
        for array in &setup.buffers {
            let contents = if self.is_shared(array.offset()) { &array.contents[..] } else { &[] };
            for (offset, copy) in (array.offset()..).step_by(PIECE_BYTES).zip(contents.chunks(PIECE_BYTES)) {
                if self.context.read(Area::Buffers, offset, copy.len())? != copy {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Says why the job's tasks stay on this device, unless it has said so before.
    pub fn warn_once(&mut self, reason: impl Display) {
        if !replace(&mut self.has_warned, true) {
            warn!("{reason}");
        }
    }

    // Saving and restoring.

    /// The job without its tasks, which is what another device starts from.
    pub fn capture_setup(&mut self) -> Result<JobImage> {
        self.image(TaskSet::default(), None)
    }

    /// A copy of the whole job, but for the numbers of its unfinished parts.
    pub fn capture(&mut self) -> Result<JobImage> {
        self.drain_pool()?;
        self.queue.receive_fed();
        let (mut tasks, allocators) = match self.packs().then(|| self.try_pack()).transpose()?.flatten() {
            Some(tasks) => (tasks, None),
            None => {
                let allocators = self.allocators.download(self.context, self.config.as_ref())?;
                (TaskSet { plain: self.queue.copy_ready(), ..TaskSet::default() }, allocators)
            }
        };
        tasks.packed.extend_from_slice(self.queue.packed());
        self.image(tasks, allocators)
    }

    /// Like [`pack`](Self::pack), for a caller that can keep the whole heap instead.
    fn try_pack(&mut self) -> Result<Option<TaskSet>> {
        match self.pack() {
            Err(reason @ Error::Unpackable { .. }) => {
                self.warn_once(format_args!("the whole heap is kept: {reason}"));
                Ok(None)
            }
            tasks => tasks.map(Some),
        }
    }

    fn image(&mut self, tasks: TaskSet, allocators: Option<AllocatorImage>) -> Result<JobImage> {
        let heap = self.allocators.heap().map(|heap| heap.address);
        let blank: Vec<_> = self.settings.local.iter().copied().chain(heap).collect();
        let (inputs, mut buffers) = self.context.save_arrays(&blank)?;
        // A heap that is kept must keep its place among the buffers too.
        buffers.retain(|array| allocators.is_some() || heap != Some(array.offset()));
        let (fingerprint, settings) = (Fingerprint::of(self.graph.info()), self.settings.clone());
        let setup =
            Arc::new(Setup { fingerprint, settings, inputs, buffers, parts: Arc::clone(&self.parts) });
        Ok(JobImage { setup, tasks, allocators, phase: self.phase, best: self.best })
    }

    /// Goes on from `image`: on `other`, which then takes the place of the driver's device, or else on that
    /// device. A move that fails changes nothing.
    pub fn restore(&mut self, image: JobImage, mut other: Option<DeviceContext>) -> Result<()> {
        let JobImage { setup, tasks, allocators, phase, best } = image;
        other.as_mut().unwrap_or(self.context).replace_arrays(&setup.inputs, &setup.buffers)?;
        if let Some(other) = other {
            *self.context = other;
        }
        self.allocators = JobAllocators::from_image(allocators, setup.settings.heap_bytes);
        (self.settings, self.parts) = (setup.settings.clone(), Arc::clone(&setup.parts));
        (self.config, self.phase, self.best) = (None, phase, best);
        self.queue.take_ready(|_| true);
        self.queue.take_deferred();
        self.queue.add_set(tasks);
        Ok(())
    }
}

impl Drop for Driver<'_> {
    fn drop(&mut self) {
        if let Some(heap) = self.allocators.heap() {
            self.context.arena(Area::Buffers).release(heap.address);
        }
    }
}
