//! Carries tasks through launches on one device. Between two, every waiting task is plain data.

use std::sync::mpsc::Receiver;
use std::time::Instant;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};
use swingletree_device::abi::{Fault, Region, best_value, cause};
use swingletree_device::limits::{MAX_PROCEDURES, WARP};
use tracing::{debug, info_span};

use super::backlog::{Backlog, Tasks};
use super::flight::{Flight, Sample};
use super::parked::Parked;
use super::summary::Summary;
use super::ties::Ties;
use crate::executor::Program;
use crate::profile::Recording;
use crate::site::{Access, Site};
use crate::workspace::Fit;
use crate::{AnyGraph, Backend, End, Error, Result, Stats};

/// What is wanted of a running driver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Steer {
    Go,
    Pause,
    /// Pause, so that another device can have some of the tasks.
    Share,
    Cancel,
}

/// Whoever runs a driver.
pub trait Observer {
    /// Asked before each step between launches, and all the time while one is `flying`.
    fn steer(&mut self, flying: bool) -> Steer;
    fn output(&mut self, bytes: &[u8]);
    /// False to make the tasks wait with their outputs.
    fn takes_outputs(&self) -> bool;
    /// The best value of all devices, if there are others.
    fn shared_best(&mut self) -> Option<&mut i64>;
    fn wants_sample(&mut self) -> bool;
    fn sample(&mut self, sample: Sample);
}

/// What is fixed once a job has run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    pub env: Vec<u8>,
    pub scratch_lens: [usize; MAX_PROCEDURES],
    pub heap_bytes: u64,
    /// The offsets of the buffers of which each device has its own.
    pub local: Vec<u64>,
}

pub struct Driver<'r> {
    pub site: &'r mut Site,
    pub graph: AnyGraph,
    pub program: Program,
    pub settings: Settings,
    /// The offsets of the buffers that each device may change by itself.
    pub per_device: Vec<u64>,
    pub(super) has_warned: bool,
    pub backlog: Backlog,
    pub feeds: Vec<Receiver<Tasks>>,
    pub phase: u64,
    pub best: i64,
    /// Of the launches since somebody last took them.
    pub totals: Vec<u8>,
    pub stats: Stats,
    /// `None` before the first run on this device.
    pub(super) fit: Option<Fit>,
    /// As an offset into the buffers.
    pub(super) heap: Option<Region>,
    pub(super) parked: Parked,
    /// The chunks that are in the pool already, if a stop came in the middle of a submission.
    pub(super) submitted: u64,
    pub(super) open_joins: u32,
    /// Whether the device holds this job's frames and heap. If not, the next launch starts them empty.
    pub(super) has_ties: bool,
    /// Frames and a heap that have come from elsewhere, until the device is prepared.
    pub(super) arriving: Option<Ties>,
}

impl<'r> Driver<'r> {
    pub fn new(site: &'r mut Site, graph: AnyGraph, settings: Settings) -> Self {
        Self {
            program: (graph.program)(site.options.profile),
            site,
            graph,
            settings,
            per_device: Vec::new(),
            has_warned: false,
            backlog: Backlog::new(graph.graph_info),
            feeds: Vec::new(),
            phase: 0,
            best: i64::MAX,
            totals: (graph.empty_totals)(),
            stats: Stats::default(),
            fit: None,
            heap: None,
            parked: Parked::default(),
            submitted: 0,
            open_joins: 0,
            has_ties: false,
            arriving: None,
        }
    }

    /// Whether it has no task, and the host will feed it none.
    pub fn is_dry(&self) -> bool {
        self.parked.is_empty() && self.submitted == 0 && self.backlog.is_empty() && self.feeds.is_empty()
    }

    pub fn take_totals(&mut self) -> Vec<u8> {
        std::mem::replace(&mut self.totals, (self.graph.empty_totals)())
    }

    /// Lays the graph out for this device, loads its kernel and finds its memory. Returns the workers.
    pub fn prepare(&mut self) -> Result<u32> {
        if let Some(fit) = &self.fit {
            return Ok(fit.workers);
        }
        let (_span, started) =
            (info_span!("prepare", graph = self.graph.graph_info.name).entered(), Instant::now());
        let (site, bytes) = (&mut *self.site, self.settings.heap_bytes);
        if bytes != 0 && self.heap.is_none() {
            self.heap = Some(Region { address: site.allocate(Access::Write, bytes)?.offset(), bytes });
        }
        let (backend, options, memory) =
            (site.executor.device().backend, &site.options, site.scheduler_memory());
        let tiny = options.tiny_stacks || backend == Backend::Sim;
        let mut target = site.executor.device().target;
        target = if tiny { target.with_tiny_stacks() } else { target };
        target.most_warps = options.block_threads.map_or(target.most_warps, |threads| threads / WARP);
        let layout = site.layouts.plan(self.graph.graph_info, target, &self.settings.scratch_lens)?;
        let resident = site.executor.load(&self.program, &layout)?;
        let given = if backend == Backend::Cpu { options.threads } else { options.blocks };
        let blocks = given.unwrap_or(resident / site.sharers).clamp(1, 1 << 16);
        let held = self.arriving.as_ref().map_or(0, Ties::frame_bytes);
        let mut fit = Fit::new(layout, site.executor.device(), blocks, memory, held, options.pool, tiny)?;
        debug!(
            fit.blocks,
            threads = layout.block.warps * target.lanes,
            layout.block.shared_bytes,
            fit.pool_bytes
        );
        match self.arriving.take() {
            Some(ties) => self.restore_ties(&mut fit, ties)?,
            None => site.workspace.provide(&mut *site.executor, &fit, 0)?,
        }
        self.stats.start += started.elapsed();
        Ok(self.fit.insert(fit).workers)
    }

    /// Runs until it is dry or a task stops it. `None` if the observer stopped it first.
    pub fn run(&mut self, observer: &mut dyn Observer) -> Result<Option<End>> {
        self.prepare()?;
        let (started, profiling) = (Instant::now(), self.stats.profiling);
        let mut fit = self.fit.take().expect("it is prepared");
        let end = self.launch_until_stopped(&mut fit, observer);
        self.stats.run += started.elapsed() - (self.stats.profiling - profiling);
        self.fit = Some(fit);
        end
    }

    fn launch_until_stopped(&mut self, fit: &mut Fit, observer: &mut dyn Observer) -> Result<Option<End>> {
        while !self.is_dry() {
            if observer.steer(false) != Steer::Go {
                return Ok(None);
            }
            if !self.parked.is_empty() {
                self.stats.bytes_copied += self.parked.advance(self.site, &fit.layout, &mut self.backlog)?;
                continue;
            }
            let Some(mut grid) = self.submit(fit, observer)? else { return Ok(None) };
            let recording = self.begin_recording(fit)?;
            grid.launch.trace = recording.as_ref().map(Recording::trace).unwrap_or_default();
            let seeds = grid.launch.initial_chunks;
            let summary = Flight { fit, observer }.fly(self, grid)?;
            self.land(fit, &summary, seeds)?;
            self.collect_recording(fit, recording)?;
            if summary.causes() & cause::CANCELLED != 0 {
                return Ok(Some(End::Cancelled));
            }
            if summary.causes() & cause::PAUSED_BY_TASK != 0 {
                return Ok(Some(End::Paused));
            }
        }
        match self.open_joins {
            0 => Ok(Some(End::Complete)),
            count => Err(Error::UnansweredJoins { count: count.into() }),
        }
    }

    /// Takes note of what a launch did, and makes room for what made it pause.
    fn land(&mut self, fit: &mut Fit, summary: &Summary, seeds: u32) -> Result<()> {
        let causes = summary.causes();
        debug!(causes, "launch ended");
        if causes & cause::FAILED != 0 {
            return Err(self.explain(fit, summary));
        }
        for report in summary.reports() {
            self.stats.tasks += report.tasks;
            self.stats.hand_overs += report.hand_overs;
            self.stats.spills += report.spills;
            self.open_joins = self.open_joins.wrapping_add(report.open_joins);
        }
        summary.totals().for_each(|totals| (self.graph.merge)(&mut self.totals, totals));
        self.stats.bytes_copied += summary.bytes.len() as u64;
        self.phase += summary.phase();
        self.best = self.best.min(best_value(summary.best()));
        if causes & cause::FINAL == 0 {
            self.parked.on_device =
                (u64::from(seeds) + summary.fresh_chunks()).min(fit.pool(&self.site.workspace).last.into());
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
            () if is(Fault::Mismatch) => Error::KernelMismatch { graph: self.program.graph_info.name },
            () if is(Fault::Diverged) && failure.message.is_empty() => {
                Error::Diverged { procedure, detail: "some returned while the others were in one".to_owned() }
            }
            () if is(Fault::Diverged) => Error::Diverged { procedure, detail: failure.message },
            () => {
                Error::Panic { procedure, file: failure.file, line: failure.line, message: failure.message }
            }
        }
    }

    /// Brings every waiting task to the backlog.
    pub fn collect_parked(&mut self) -> Result<()> {
        self.parked.on_device += std::mem::take(&mut self.submitted);
        while let Some(fit) = self.fit.as_ref().filter(|_| !self.parked.is_empty()) {
            self.stats.bytes_copied += self.parked.advance(self.site, &fit.layout, &mut self.backlog)?;
        }
        Ok(())
    }

    /// Forgets the waiting tasks, with their joins, their heap and their totals.
    pub fn discard(&mut self) {
        (self.backlog, self.parked) = (Backlog::new(self.graph.graph_info), Parked::default());
        (self.submitted, self.open_joins, self.phase, self.has_ties) = (0, 0, 0, false);
        self.take_totals();
    }
}

impl Drop for Driver<'_> {
    fn drop(&mut self) {
        if let Some(heap) = self.heap {
            self.site.buffers.release(heap.address);
        }
    }
}
