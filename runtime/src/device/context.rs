//! One device's back end and memory. Every copy to or from the device goes through here.

use std::ptr;
use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use bytesize::ByteSize;
use swingletree_device::abi::trace::TraceBuffer;
use swingletree_device::abi::{Launch, Pool};
use swingletree_device::limits::{MAX_PROCEDURES, WARP};
use tracing::{info, info_span};

use super::arena::Arena;
use super::config::LaunchConfig;
use super::layouts::Layouts;
use super::link::HostLink;
use super::tracer::{Tracer, trace_budget};
use super::workspace::Workspace;
use crate::backend::{self, Allocation, Executor, Program};
use crate::error::{Error, Result};
use crate::options::{Backend, Device, Options};
use crate::outcome::DeviceStats;
use crate::profile::Profile;
use crate::state::{ARRAY_OFFSETS, HEAP_OFFSET};

/// One of a device's allocations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Area {
    /// The arena of the user's inputs, and that of the buffers and the heap.
    Inputs,
    Buffers,
    /// These three are the [`Workspace`]'s.
    Control,
    Pool,
    Frames,
}

pub struct DeviceContext {
    options: Options,
    /// Its place among the runtime's devices.
    number: u32,
    /// How many of those are this same GPU or CPU.
    sharers: u32,
    start_time: Duration,
    workspace: Workspace,
    link: HostLink,
    layouts: Layouts,
    inputs: Arena,
    buffers: Arena,
    is_heap_charged: bool,
    tracer: Tracer,
    profile: Option<Profile>,
    executor: Box<dyn Executor>,
}

impl DeviceContext {
    pub fn start(device: Device, options: Options, number: u32, sharers: u32) -> Result<Self> {
        let (_span, started) = (info_span!("start", number).entered(), Instant::now());
        let executor = backend::start(device, number, sharers, &options)?;
        info!(backend = %executor.info().backend, device = executor.info().name);
        Ok(Self {
            profile: options.profile.then(Profile::default),
            options,
            number,
            sharers,
            start_time: started.elapsed(),
            workspace: Workspace::default(),
            link: HostLink::default(),
            layouts: Layouts::default(),
            inputs: Arena::default(),
            buffers: Arena::default(),
            is_heap_charged: true,
            tracer: Tracer::default(),
            executor,
        })
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn device(&self) -> Device {
        self.executor.info().device
    }

    pub fn backend(&self) -> Backend {
        self.executor.info().backend
    }

    pub fn start_time(&self) -> Duration {
        self.start_time
    }

    /// The device, before it has run anything.
    pub fn new_stats(&self) -> DeviceStats {
        let (name, backend, memory) =
            (self.executor.info().name.clone(), self.backend(), self.memory_limit());
        DeviceStats { name, backend, memory, tasks: 0, busy: Duration::ZERO, hand_overs: 0 }
    }

    /// How long a launch may last before it is asked to pause.
    pub fn launch_limit(&self) -> Option<Duration> {
        let for_others = self.executor.info().needs_short_launches.then_some(Duration::from_millis(250));
        // A trace buffer covers a little more than this.
        let for_trace = self.options.profile.then_some(Duration::from_secs(3600));
        self.options.slice.or(for_others).into_iter().chain(for_trace).min()
    }

    pub fn memory_limit(&self) -> u64 {
        self.executor.info().memory.min(ARRAY_OFFSETS.end / 2)
    }

    /// The most bytes of tasks that may wait on the host.
    pub fn host_limit(&self) -> u64 {
        self.options.host_memory.unwrap_or_else(|| backend::usable_memory() / 4)
    }

    /// What the memory limit leaves for the scheduler.
    pub fn scheduler_memory(&self) -> u64 {
        let trace = if self.options.profile { trace_budget(self.memory_limit()) } else { 0 };
        let arrays = self.inputs.bytes() + self.buffers.bytes() - self.heap_bytes();
        self.memory_limit().saturating_sub(arrays + self.charged_heap() + trace)
    }

    /// What the memory limit leaves beside the scheduler too.
    pub fn unused_memory(&self) -> u64 {
        self.scheduler_memory().saturating_sub(self.workspace.bytes())
    }

    fn heap_bytes(&self) -> u64 {
        self.buffers.segment(HEAP_OFFSET).map_or(0, |segment| segment.memory.bytes())
    }

    /// The bytes of the heap that count against the limit.
    pub fn charged_heap(&self) -> u64 {
        if self.is_heap_charged { self.heap_bytes() } else { 0 }
    }

    pub fn charge_heap(&mut self, is_charged: bool) {
        self.is_heap_charged = is_charged;
    }

    /// Checks that the limit has room for `bytes` more.
    pub fn require(&self, purpose: &'static str, bytes: u64) -> Result<()> {
        if bytes > self.unused_memory() { Err(self.out_of_memory(purpose, bytes)) } else { Ok(()) }
    }

    pub fn out_of_memory(&self, purpose: &'static str, bytes: u64) -> Error {
        Error::OutOfMemory { purpose, needed: ByteSize(bytes), limit: ByteSize(self.memory_limit()) }
    }

    /// The allocation that `offset` of `area` is in, and how far in it is.
    fn locate(&mut self, area: Area, offset: u64) -> (&mut dyn Executor, &Allocation, u64) {
        let (memory, offset) = match area {
            Area::Inputs => self.inputs.locate(offset),
            Area::Buffers => self.buffers.locate(offset),
            Area::Control => (&self.workspace.control, offset),
            Area::Pool => (&self.workspace.pool, offset),
            Area::Frames => (&self.workspace.frames, offset),
        };
        (&mut *self.executor, memory, offset)
    }

    /// `area` is one of the workspace's.
    pub fn size(&mut self, area: Area) -> u64 {
        self.locate(area, 0).1.bytes()
    }

    /// Here and below, `offset` is ignored if there are no bytes.
    pub fn upload(&mut self, area: Area, offset: u64, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let (executor, memory, offset) = self.locate(area, offset);
        executor.upload(memory, offset, bytes)
    }

    pub fn download(&mut self, area: Area, offset: u64, bytes: &mut [u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let (executor, memory, offset) = self.locate(area, offset);
        executor.download(memory, offset, bytes)
    }

    /// Like [`download`](Self::download), into a new vector.
    pub fn read(&mut self, area: Area, offset: u64, len: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        self.download(area, offset, &mut bytes).map(|()| bytes)
    }

    pub fn zero(&mut self, area: Area, offset: u64, bytes: u64) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let (executor, memory, offset) = self.locate(area, offset);
        executor.zero(memory, offset, bytes)
    }

    /// Reads the control memory while a launch runs.
    pub fn peek(&mut self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.executor.peek(&self.workspace.control, offset, bytes)
    }

    /// `area` is that of the inputs or of the buffers.
    pub fn arena(&mut self, area: Area) -> &mut Arena {
        if area == Area::Inputs { &mut self.inputs } else { &mut self.buffers }
    }

    /// The device's pointer to `offset` of a live array. It holds until the array is freed.
    pub fn address_of(&mut self, area: Area, offset: u64) -> u64 {
        let (_, memory, offset) = self.locate(area, offset);
        memory.address() + offset
    }

    /// The back end, with the arenas of the inputs and of the buffers.
    pub fn arenas(&mut self) -> (&mut dyn Executor, [&mut Arena; 2]) {
        (&mut *self.executor, [&mut self.inputs, &mut self.buffers])
    }

    /// Frees a job's memory. The executor keeps it a little longer, for the next job.
    pub fn end_job(&mut self) {
        (self.workspace, self.is_heap_charged) = (Workspace::default(), true);
        self.buffers.release(HEAP_OFFSET);
        self.tracer.stop_sampling();
    }

    /// For a pool without tasks. The next [`provide`](Self::provide) makes a new one.
    pub fn free_pool(&mut self) {
        self.workspace.pool = Allocation::default();
    }

    /// Lays a graph out for this device, loads its kernel and sizes its launches. The job brings
    /// `held_frames` bytes of join frames.
    pub fn configure(
        &mut self,
        program: Program,
        scratch_lens: &[usize; MAX_PROCEDURES],
        table_bytes: u64,
        held_frames: u64,
    ) -> Result<LaunchConfig> {
        let (backend, options, mut target) = (self.backend(), &self.options, self.executor.target(&program)?);
        if options.tiny_stacks || backend == Backend::Sim {
            target = target.with_tiny_stacks();
        }
        target.most_warps = options.block_threads.map_or(target.most_warps, |threads| threads / WARP);
        let layout = self.layouts.plan(program.graph_info, target, scratch_lens, table_bytes)?;
        let resident = self.executor.load(&program, &layout)?;
        let given = if backend == Backend::Cpu { options.threads } else { options.blocks };
        let blocks = given.unwrap_or(resident / self.sharers).clamp(1, 1 << 16);
        let (info, memory) = (self.executor.info(), self.scheduler_memory());
        let mut config = LaunchConfig::new(program, layout, info, options, blocks, memory, held_frames)?;
        let containers = self.buffers.containers();
        if !containers.is_empty() {
            config.leave_room(held_frames);
        }
        for (offset, entry) in containers {
            // One that had no room to grow in the last job may have now.
            self.buffers.describe_container(offset, entry.shape);
        }
        Ok(config)
    }

    /// Finds the scheduler's memory. See [`Workspace::provide`].
    pub fn provide(&mut self, config: &LaunchConfig, keeps_frames: bool) -> Result<()> {
        self.workspace.provide(&mut *self.executor, config, keeps_frames)?;
        if self.link.memory().bytes() < config.link.end {
            self.link = HostLink::new(self.executor.allocate_mapped(config.link.end)?);
        }
        Ok(())
    }

    /// A kernel's first argument, with all that does not depend on the job's state.
    pub fn describe_launch(&self, config: &LaunchConfig) -> Launch {
        let (workspace, graph_info) = (&self.workspace, config.program.graph_info);
        let (control, link) = (workspace.control.address(), self.link.memory().address());
        // Chunks are numbered from 1, and no memory is set aside for chunk 0.
        let chunk_0 = workspace.pool.address().wrapping_sub(config.layout.block.chunk_bytes.into());
        let mut launch = Launch {
            fingerprint: graph_info.fingerprint(),
            control: control + config.control.control,
            allocators: control,
            shards: control + config.control.shards,
            mailboxes: control + config.control.mailboxes,
            reports: control + config.control.reports,
            global_stacks: workspace.global_stacks.address(),
            link,
            inbox: link + config.link.inbox,
            output_stamps: link + config.link.stamps,
            output_values: link + config.link.values,
            page_tables: [&self.inputs, &self.buffers]
                .map(|arena| ptr::from_ref(arena.table()).expose_provenance() as u64),
            pool: Pool { address: chunk_0, ..config.pool() },
            frames: Pool { address: workspace.frames.address(), ..config.frames() },
            device: self.number.into(),
            workers: config.workers,
            output_slots: config.link.slots,
            stripes: config.stripes(),
            eviction_limit: config.eviction_limit(),
            block: config.layout.block,
            ..Launch::zeroed()
        };
        launch.phases[..graph_info.phases.len()].copy_from_slice(graph_info.phases);
        launch
    }

    pub fn executor(&mut self) -> &mut dyn Executor {
        &mut *self.executor
    }

    pub fn link(&mut self) -> &mut HostLink {
        &mut self.link
    }

    /// The trace buffer for the next launch of a profiled job.
    pub fn begin_trace(&mut self, config: &LaunchConfig) -> Result<TraceBuffer> {
        let limit = self.memory_limit();
        self.tracer.begin(&mut *self.executor, config, limit)
    }

    /// Adds what the launch has traced to the profile.
    pub fn collect_trace(&mut self, config: &LaunchConfig) -> Result<()> {
        self.profile
            .as_mut()
            .map_or(Ok(()), |profile| self.tracer.collect(&mut *self.executor, config, profile))
    }

    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_ref()
    }

    pub fn profile_mut(&mut self) -> Option<&mut Profile> {
        self.profile.as_mut()
    }
}
