//! One device, with its memory, that runs job after job.

use std::time::{Duration, Instant};

use bytemuck::Pod;
use bytesize::ByteSize;
use tracing::{info, info_span};

use crate::arena::Arena;
use crate::executor::{self, Executor};
use crate::job::Alarm;
use crate::layouts::Layouts;
use crate::profile::{Profile, Recorder};
use crate::workspace::Workspace;
use crate::{Backend, Buffer, Error, Graph, Input, Job, Options, Progress, Remote, Result, Snapshot, Stats};

/// A device and its memory. Kernels and pools are kept from one job to the next.
pub struct Runtime {
    pub(crate) options: Options,
    pub(crate) workspace: Workspace,
    pub(crate) layouts: Layouts,
    pub(crate) inputs: Arena,
    pub(crate) buffers: Arena,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) executor: Box<dyn Executor>,
    pub(crate) remote: Remote,
    pub(crate) on_progress: Option<ProgressHandler>,
    pub(crate) alarm: Alarm,
    pub(crate) stats: Stats,
    fallback: Option<Error>,
}

type ProgressHandler = Box<dyn FnMut(&Progress) + Send>;

#[derive(Clone, Copy)]
enum Access {
    Read,
    Write,
}

impl Runtime {
    /// Takes the GPU if there is one, and otherwise the CPU: [`fallback`](Self::fallback) says why.
    ///
    /// # Errors
    /// If the GPU fails while it starts.
    pub fn new() -> Result<Self> {
        Self::with(Options::default())
    }

    /// Starts a runtime. It may be started on another thread while the input is prepared.
    ///
    /// # Errors
    /// If the back end or the device that `options` names is not there.
    pub fn with(options: Options) -> Result<Self> {
        let _span = info_span!("start").entered();
        let started = Instant::now();
        let (executor, fallback) = match executor::start(options.backend.unwrap_or(Backend::Cuda), &options) {
            Err(reason @ (Error::CudaNotBuilt | Error::NoGpu { .. }))
                if options.backend.is_none() && options.device == 0 =>
            {
                info!("using the CPU: {reason}");
                (executor::start(Backend::Cpu, &options)?, Some(reason))
            }
            executor => (executor?, None),
        };
        info!(backend = %executor.device().backend, device = executor.device().name);
        Ok(Self {
            recorder: options.profile.then(Recorder::default),
            options,
            workspace: Workspace::default(),
            layouts: Layouts::default(),
            inputs: Arena::new(),
            buffers: Arena::new(),
            executor,
            remote: Remote::default(),
            on_progress: None,
            alarm: Alarm::default(),
            stats: Stats { start: started.elapsed(), ..Stats::default() },
            fallback,
        })
    }

    /// What runs the tasks.
    pub fn backend(&self) -> Backend {
        self.executor.device().backend
    }

    /// The device's name, such as `NVIDIA H100`.
    pub fn device_name(&self) -> &str {
        &self.executor.device().name
    }

    /// Why the CPU was taken, if no back end was named and there was no GPU to take.
    pub fn fallback(&self) -> Option<&Error> {
        self.fallback.as_ref()
    }

    /// The most bytes that this runtime uses on its device.
    pub fn memory_limit(&self) -> u64 {
        self.options.memory.unwrap_or(self.executor.device().memory)
    }

    /// The sum over all jobs so far, with the time that the runtime took to start.
    pub fn stats(&self) -> &Stats {
        &self.stats
    }

    /// Where the time of all jobs so far went, if [`Options::profile`] is set. It leaves out
    /// launches that failed.
    pub fn profile(&self) -> Option<&Profile> {
        self.recorder.as_ref().map(|recorder| &recorder.profile)
    }

    /// A handle with which any thread can stop this runtime's jobs.
    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// Whether the deadline has passed or a pause is wanted. Long work on the host asks this
    /// between jobs.
    pub fn should_stop(&self) -> bool {
        self.remote.pause_pending()
            || self.options.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Calls `handler` a few times a second while a job runs.
    pub fn on_progress(&mut self, handler: impl FnMut(&Progress) + Send + 'static) {
        self.on_progress = Some(Box::new(handler));
    }

    /// Calls `handler` when no task of a running job has finished for as long as `after`. By
    /// default, a warning is logged through `tracing` after five seconds.
    pub fn on_stall(&mut self, after: Duration, handler: impl FnMut(&Snapshot) + Send + 'static) {
        self.alarm = Alarm { after, handler: Box::new(handler) };
    }

    /// Begins a job of the graph `G`, whose tasks all read `env`.
    pub fn job<G: Graph>(&mut self, env: G::Env) -> Job<'_, G> {
        Job::new(self, env)
    }

    /// Copies `values` to the device, for tasks to read, until [`free_input`](Self::free_input).
    ///
    /// # Errors
    /// If the memory is not there.
    pub fn input<T: Pod>(&mut self, values: &[T]) -> Result<Input<T>> {
        let offset = self.allocate(Access::Read, size_of_val(values) as u64)?;
        let _span = info_span!("upload", bytes = size_of_val(values)).entered();
        self.executor.upload(&self.inputs.memory, offset, bytemuck::cast_slice(values))?;
        self.stats.bytes_copied += size_of_val(values) as u64;
        Ok(Input::at(offset, values.len()))
    }

    /// Makes a buffer of `len` zeroed elements. It stays on the device from job to job, until
    /// [`free_buffer`](Self::free_buffer).
    ///
    /// # Errors
    /// If the memory is not there.
    pub fn buffer<T: Pod>(&mut self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.unfilled_buffer(len)?;
        self.executor.zero(&self.buffers.memory, buffer.offset(), (len * size_of::<T>()) as u64)?;
        Ok(buffer)
    }

    /// Like [`buffer`](Self::buffer), but of unspecified contents. On the CPU, the pages that no
    /// task touches then cost nothing.
    ///
    /// # Errors
    /// If the memory is not there.
    pub fn unfilled_buffer<T: Pod>(&mut self, len: usize) -> Result<Buffer<T>> {
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        Ok(Buffer::at(self.allocate(Access::Write, bytes)?, len))
    }

    /// Makes a buffer that holds `values`.
    ///
    /// # Errors
    /// If the memory is not there.
    pub fn buffer_from<T: Pod>(&mut self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = Buffer::at(self.allocate(Access::Write, size_of_val(values) as u64)?, values.len());
        self.write(buffer, values)?;
        Ok(buffer)
    }

    /// Replaces the elements of a buffer, or of a [`slice`](Buffer::slice) of one.
    ///
    /// # Errors
    /// If the device fails.
    ///
    /// # Panics
    /// If the lengths differ, or the buffer is not this runtime's.
    pub fn write<T: Pod>(&mut self, buffer: Buffer<T>, values: &[T]) -> Result<()> {
        assert_eq!(buffer.len(), values.len(), "the buffer and the values differ in length");
        let _span = info_span!("upload", bytes = size_of_val(values)).entered();
        self.stats.bytes_copied += size_of_val(values) as u64;
        self.executor.upload(&self.buffers.memory, buffer.offset(), bytemuck::cast_slice(values))
    }

    /// The elements of a buffer, or of a [`slice`](Buffer::slice) of one.
    ///
    /// # Errors
    /// If the device fails.
    ///
    /// # Panics
    /// If the buffer is not this runtime's.
    pub fn read<T: Pod>(&mut self, buffer: Buffer<T>) -> Result<Vec<T>> {
        assert!(buffer.fits(self.buffers.memory.bytes()), "this `Buffer` does not belong to the runtime");
        let mut values = vec![T::zeroed(); buffer.len()];
        let bytes = bytemuck::cast_slice_mut(&mut values);
        let _span = info_span!("download", bytes = bytes.len()).entered();
        self.stats.bytes_copied += bytes.len() as u64;
        self.executor.download(&self.buffers.memory, buffer.offset(), bytes)?;
        Ok(values)
    }

    /// Frees an input, so that later ones can use its memory.
    ///
    /// # Panics
    /// If this runtime did not make it, or has freed it.
    pub fn free_input<T>(&mut self, input: Input<T>) {
        assert!(self.inputs.release(input.offset()), "this `Input` is not allocated");
    }

    /// Frees a buffer, so that later ones can use its memory.
    ///
    /// # Panics
    /// If this runtime did not make it, or has freed it.
    pub fn free_buffer<T>(&mut self, buffer: Buffer<T>) {
        assert!(self.buffers.release(buffer.offset()), "this `Buffer` is not allocated");
    }

    pub(crate) fn allocate_heap(&mut self, bytes: u64) -> Result<u64> {
        self.allocate(Access::Write, bytes)
    }

    /// What the memory limit leaves for the scheduler.
    pub(crate) fn scheduler_memory(&self) -> u64 {
        let tape = if self.options.profile { Recorder::budget(self.memory_limit()) } else { 0 };
        self.memory_limit().saturating_sub(self.inputs.memory.bytes() + self.buffers.memory.bytes() + tape)
    }

    pub(crate) fn slice(&self) -> Option<Duration> {
        let slice =
            self.options.slice.or(self.executor.device().watchdog.then_some(Duration::from_millis(250)));
        // A tape is a little longer than this.
        slice.into_iter().chain(self.options.profile.then_some(Duration::from_secs(3600))).min()
    }

    fn allocate(&mut self, access: Access, bytes: u64) -> Result<u64> {
        let (limit, left) = (self.memory_limit(), self.scheduler_memory());
        let arena = match access {
            Access::Read => &mut self.inputs,
            Access::Write => &mut self.buffers,
        };
        if let Some(offset) = arena.take(bytes) {
            return Ok(offset);
        }
        let (room, (least, ample)) = (left + arena.memory.bytes(), arena.sizes_for(bytes));
        let full =
            || Error::OutOfMemory { purpose: "an array", needed: ByteSize(bytes), limit: ByteSize(limit) };
        if least > room {
            return Err(full());
        }
        let size = if ample <= room / 2 { ample } else { least };
        if size.saturating_add(self.workspace.bytes()) > left {
            self.workspace = Workspace::default();
        }
        arena.grow(&mut *self.executor, size)?;
        arena.take(bytes).ok_or_else(full)
    }
}
