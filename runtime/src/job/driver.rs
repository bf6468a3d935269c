//! Carries a job through its launches. Between two, every waiting task is plain data on the host.

use std::ops::ControlFlow;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use swingletree_device::abi::{Fault, Launch, MAX_SHARDS, Region, best_key, best_value, cause};
use swingletree_device::layout::{MAX_PHASES, MAX_PROCEDURES, WARP};
use swingletree_device::tape::Tape;
use tracing::{debug, info_span};

use super::backlog::{Backlog, Tasks};
use super::flight::{Flight, Landing};
use super::parked::{Parked, piece};
use super::summary::Summary;
use crate::executor::{Grid, Program, physical_memory};
use crate::profile::Recording;
use crate::workspace::{ControlMap, Fit};
use crate::{Backend, End, Error, Result, Runtime, Stats};

/// The typed side of a job. Totals and outputs reach it as bytes.
pub trait Observer {
    fn output(&mut self, bytes: &[u8]) -> ControlFlow<()>;
    fn merge(&mut self, partial: &mut dyn Iterator<Item = &[u8]>);
    /// The fraction that is done, with these totals of the running launch.
    fn estimate(&self, partial: &mut dyn Iterator<Item = &[u8]>) -> Option<f64>;
}

/// What is fixed once a job has run.
#[derive(Default)]
pub struct Settings {
    pub scratch_lens: [usize; MAX_PROCEDURES],
    pub heap_bytes: u64,
}

pub struct Driver<'r> {
    pub runtime: &'r mut Runtime,
    pub program: Program,
    env: Vec<u128>,
    settings: Settings,
    heap: Option<Region>,
    pub backlog: Backlog,
    pub feeds: Vec<Receiver<Tasks>>,
    pub time_limit: Option<Duration>,
    pub phase: u64,
    pub best: i64,
    pub stats: Stats,
    /// When progress was last reported. Launches may be shorter than the time between reports.
    pub reported: Option<Instant>,
    /// `None` before the first run.
    fit: Option<Fit>,
    parked: Parked,
    /// The chunks that are in the pool already, if a stop came in the middle of a submission.
    submitted: u64,
    open_joins: u32,
    over: bool,
}

impl<'r> Driver<'r> {
    pub fn new(runtime: &'r mut Runtime, program: Program, env_bytes: &[u8]) -> Self {
        let mut env = vec![0; env_bytes.len().div_ceil(16) + 1];
        bytemuck::cast_slice_mut(&mut env)[..env_bytes.len()].copy_from_slice(env_bytes);
        Self {
            runtime,
            program,
            env,
            settings: Settings::default(),
            heap: None,
            backlog: Backlog::new(program.outline),
            feeds: Vec::new(),
            time_limit: None,
            phase: 0,
            best: i64::MAX,
            stats: Stats::default(),
            reported: None,
            fit: None,
            parked: Parked::default(),
            submitted: 0,
            open_joins: 0,
            over: false,
        }
    }

    pub fn settings(&mut self) -> &mut Settings {
        assert!(self.fit.is_none(), "a job's scratch and heap are set before it is run");
        &mut self.settings
    }

    pub fn run(&mut self, observer: &mut dyn Observer) -> Result<End> {
        if std::mem::replace(&mut self.over, true) {
            return Err(Error::JobOver);
        }
        let (mut spent, started) = (Stats::default(), Instant::now());
        let mut fit = self.fit.take().map_or_else(|| self.prepare(), Ok)?;
        spent.start = started.elapsed();
        let end = self.launch_until_stopped(&mut fit, observer, &mut spent);
        spent.run = started.elapsed() - spent.start - spent.profiling;
        self.stats.add(&spent);
        self.runtime.stats.add(&spent);
        self.fit = Some(fit);
        self.over = matches!(end, Err(_) | Ok(End::Cancelled));
        end
    }

    /// Lays the graph out for this device, loads its kernel and finds its memory.
    fn prepare(&mut self) -> Result<Fit> {
        let _span = info_span!("prepare", graph = self.program.outline.name).entered();
        let bytes = self.settings.heap_bytes;
        if bytes != 0 {
            self.heap = Some(Region { address: self.runtime.allocate_heap(bytes)?, bytes });
        }
        let (backend, runtime) = (self.runtime.backend(), &mut *self.runtime);
        let (options, memory) = (&runtime.options, runtime.scheduler_memory());
        let tiny = options.tiny_stacks || backend == Backend::Sim;
        let mut target = runtime.executor.device().target;
        target = if tiny { target.with_tiny_stacks() } else { target };
        target.most_warps = options.block_threads.map_or(target.most_warps, |threads| threads / WARP);
        let layout = runtime.layouts.plan(self.program.outline, target, &self.settings.scratch_lens)?;
        let resident = runtime.executor.load(&self.program, &layout)?;
        let blocks = options.blocks.filter(|_| backend != Backend::Cpu).unwrap_or(resident).clamp(1, 1 << 16);
        let fit = Fit::new(layout, target.lanes, blocks, memory, options.pool, tiny)?;
        debug!(
            fit.blocks,
            threads = layout.block.warps * target.lanes,
            layout.block.shared_bytes,
            fit.pool_bytes
        );
        runtime.workspace.provide(&mut *runtime.executor, &fit, 0)?;
        Ok(fit)
    }

    fn launch_until_stopped(
        &mut self,
        fit: &mut Fit,
        observer: &mut dyn Observer,
        spent: &mut Stats,
    ) -> Result<End> {
        let (started, limit) =
            (Instant::now(), self.time_limit.and_then(|limit| Instant::now().checked_add(limit)));
        let deadline = limit.into_iter().chain(self.runtime.options.deadline).min();
        loop {
            if self.runtime.remote.take_cancel() {
                return Ok(End::Cancelled);
            }
            if self.parked.is_empty() && self.backlog.is_empty() && self.feeds.is_empty() {
                return if self.open_joins == 0 {
                    Ok(End::Complete)
                } else {
                    Err(Error::UnansweredJoins { count: self.open_joins.into() })
                };
            }
            if self.runtime.remote.pause_pending() {
                return Ok(End::Paused);
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(End::TimeLimit);
            }
            if !self.parked.is_empty() {
                spent.bytes_copied += self.parked.advance(self.runtime, &fit.layout, &mut self.backlog)?;
                continue;
            }
            let recording = self.begin_recording(fit, spent)?;
            let Some(mut grid) = self.submit(fit, deadline, spent)? else { continue };
            grid.launch.tape = recording.as_ref().map(Recording::tape).unwrap_or_default();
            let (seeds, tasks) = (grid.launch.seeds, self.stats.tasks + spent.tasks);
            let flight = Flight { fit, deadline, began: started - self.stats.run, tasks_before: tasks };
            let Landing { summary, cancelled } = flight.fly(self, grid, observer)?;
            self.land(fit, &summary, seeds, spent)?;
            self.collect_recording(fit, recording, spent)?;
            observer.merge(&mut summary.totals());
            if cancelled || summary.causes() & cause::CANCELLED != 0 {
                return Ok(End::Cancelled);
            }
            if summary.causes() & cause::HALTED != 0 {
                return Ok(End::Paused);
            }
        }
    }

    /// Puts as much of the backlog in the pool as leaves it room to work in. `None` if the job
    /// is to stop before that is done.
    fn submit(
        &mut self,
        fit: &mut Fit,
        deadline: Option<Instant>,
        spent: &mut Stats,
    ) -> Result<Option<Grid>> {
        let (runtime, outline) = (&mut *self.runtime, self.program.outline);
        let room =
            |fit: &Fit, runtime: &Runtime| u64::from(fit.pool(&runtime.workspace).comfortable / 2).max(1);
        let mut seeds = std::mem::take(&mut self.submitted);
        while seeds == 0 && self.backlog.chunks(&fit.layout) > room(fit, runtime) && fit.grow_pool() {}
        let (first, workspace) = (self.stats.launches + spent.launches == 0, &mut runtime.workspace);
        let kept_frames = if first { 0 } else { workspace.frames.bytes().min(fit.frame_bytes) };
        workspace.provide(&mut *runtime.executor, fit, kept_frames)?;

        let room = room(fit, runtime);
        let mut active = u32::MAX;
        if seeds + self.backlog.chunks(&fit.layout) > room {
            while seeds == 0 && outline.active(self.phase) & self.backlog.waiting() == 0 {
                self.phase += 1;
            }
            active = outline.active(self.phase);
        }
        let (_span, chunk_bytes) = (info_span!("upload").entered(), u64::from(fit.layout.block.chunk_bytes));
        let is_large = self.backlog.chunks(&fit.layout) > piece(&fit.layout);
        let (most, before) = (if is_large { piece(&fit.layout) } else { room }, seeds);
        while seeds == 0 || seeds < room && self.backlog.waiting() & active != 0 {
            if seeds != before
                && (runtime.remote.stop_pending() || deadline.is_some_and(|time| Instant::now() >= time))
            {
                self.submitted = seeds;
                return Ok(None);
            }
            let mut chunks = self.backlog.pack(&fit.layout, active, most.min(room - seeds), fit.workers);
            // An empty seed makes one worker wait for the host's tasks.
            chunks.resize(chunks.len().max(chunk_bytes as usize), 0);
            runtime.executor.upload(&runtime.workspace.pool, seeds * chunk_bytes, &chunks)?;
            seeds += chunks.len() as u64 / chunk_bytes;
            spent.bytes_copied += chunks.len() as u64;
        }
        spent.overflow = spent.overflow.max(self.backlog.bytes());
        let limit = runtime
            .options
            .host_memory
            .unwrap_or_else(|| if self.backlog.is_empty() { 0 } else { physical_memory() / 4 });
        if self.backlog.bytes() > limit {
            let (procedure, waiting) = self.backlog.largest();
            return Err(Error::Backlog { procedure, waiting, limit: ByteSize(limit) });
        }
        let durable = first && (fit.frame_bytes != 0 || self.heap.is_some());
        let from = if durable { 0 } else { ControlMap::TRANSIENT };
        runtime.executor.zero(&runtime.workspace.control, from, fit.control.end - from)?;
        spent.launches += 1;
        let launch = self.describe_launch(fit, seeds as u32);
        Ok(Some(Grid {
            program: self.program,
            launch,
            layout: fit.layout,
            env: self.env.clone(),
            blocks: fit.blocks,
        }))
    }

    fn describe_launch(&self, fit: &Fit, seeds: u32) -> Launch {
        let (runtime, outline) = (&*self.runtime, self.program.outline);
        let (control, link) = (runtime.workspace.control.address(), runtime.workspace.link.address());
        let mut phases = [0; MAX_PHASES];
        phases[..outline.phases.len()].copy_from_slice(outline.phases);
        Launch {
            fingerprint: outline.fingerprint(),
            control: control + fit.control.control,
            durable: control,
            stations: control + fit.control.stations,
            mailboxes: control + fit.control.mailboxes,
            reports: control + fit.control.reports,
            deep_stacks: runtime.workspace.deep_stacks.address(),
            link,
            inbox: link + fit.link.inbox,
            output_stamps: link + fit.link.stamps,
            output_values: link + fit.link.values,
            inputs: runtime.inputs.region(),
            buffers: runtime.buffers.region(),
            heap: self.heap.unwrap_or_default(),
            pool: fit.pool(&runtime.workspace),
            frames: fit.frames(&runtime.workspace),
            first_phase: self.phase,
            best: best_key(self.best),
            workers: fit.workers,
            seeds,
            output_slots: fit.link.slots,
            shards: (fit.workers / 4).next_power_of_two().min(MAX_SHARDS as u32),
            fed: (!self.feeds.is_empty()).into(),
            partial: (!self.backlog.is_empty()).into(),
            block: fit.layout.block,
            phases,
            tape: Tape::default(),
        }
    }

    /// Takes note of what a launch did, and makes room for what made it pause.
    fn land(&mut self, fit: &mut Fit, summary: &Summary, seeds: u32, spent: &mut Stats) -> Result<()> {
        let causes = summary.causes();
        debug!(causes, "launch ended");
        if causes & cause::FAILED != 0 {
            return Err(self.explain(fit, summary));
        }
        for report in summary.reports() {
            spent.tasks += report.tasks;
            spent.hand_overs += report.hand_overs;
            spent.spills += report.spills;
            self.open_joins = self.open_joins.wrapping_add(report.open_joins);
        }
        spent.bytes_copied += summary.bytes.len() as u64;
        self.phase += summary.phase();
        self.best = self.best.min(best_value(summary.best()));
        if causes & cause::FINAL == 0 {
            self.parked.on_device = (u64::from(seeds) + summary.fresh_chunks())
                .min(fit.pool(&self.runtime.workspace).last.into());
        }
        if causes & cause::POOL_LOW != 0 {
            fit.grow_pool();
        }
        if causes & cause::FRAMES_LOW != 0 {
            fit.grow_frames();
        }
        Ok(())
    }

    fn explain(&self, fit: &Fit, summary: &Summary) -> Error {
        let failure = summary.failure();
        let (procedure, is) = (failure.procedure, |fault: Fault| failure.fault == fault as u32);
        match () {
            () if is(Fault::PoolFull) => Error::PoolFull { procedure, pool: ByteSize(fit.pool_bytes) },
            () if is(Fault::FramesFull) => {
                Error::TooManyJoins { procedure, frames: ByteSize(fit.frame_bytes) }
            }
            () if is(Fault::HeapFull) => {
                Error::HeapFull { procedure, heap: ByteSize(self.settings.heap_bytes) }
            }
            () if is(Fault::Mismatch) => Error::KernelMismatch { graph: self.program.outline.name },
            () if is(Fault::Diverged) => Error::Diverged { procedure, detail: failure.message },
            () => {
                Error::Panic { procedure, file: failure.file, line: failure.line, message: failure.message }
            }
        }
    }

    pub fn collect_parked(&mut self) -> Result<()> {
        self.parked.on_device += std::mem::take(&mut self.submitted);
        while let Some(fit) = self.fit.as_ref().filter(|_| !self.parked.is_empty()) {
            self.parked.advance(self.runtime, &fit.layout, &mut self.backlog)?;
        }
        Ok(())
    }
}

impl Drop for Driver<'_> {
    fn drop(&mut self) {
        if let Some(heap) = self.heap {
            self.runtime.buffers.release(heap.address);
        }
    }
}
