//! One or more devices, with their memory, that run job after job.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use bytemuck::Pod;
#[cfg(feature = "cuda")]
use cust::memory::{DeviceBuffer, DeviceCopy, DevicePointer};
use serde::Serialize;
use swingletree_device::containers::{SlotLayout, vector_shape};
use swingletree_device::memory::Extent;
use swingletree_device::{Buffer, Graph, Input, Map, Payload, Set, Vector};
use tracing::info_span;

use super::access::{Access, Container, array_of};
use super::job::Job;
use super::running::Running;
use crate::any_graph::AnyGraph;
use crate::backend::{Allocation, await_stream};
use crate::checkpoint::{Checkpoint, Saver, encode};
use crate::cluster::{DeviceGroup, start_device};
use crate::coordinator::{Coordinator, DeviceList, Host};
use crate::device::{Area, Arena, DeviceContext, arrays, containers};
use crate::error::{Error, Result};
use crate::interop::{Element, Loan, Memory, Stream, Tensor};
use crate::launch::{Driver, Watchdog};
use crate::options::{Backend, Device, Options};
use crate::outcome::{DeviceStats, Progress, Stats};
use crate::profile::Profile;
use crate::remote::Remote;
use crate::snapshot::Snapshot;
use crate::state::{Settings, to_bytes};

/// Devices and their memory. Kernels stay loaded from one job to the next. Memory that is no longer used is kept
/// for a second, and then freed.
pub struct Runtime {
    /// The first device. The others have threads or processes of their own.
    context: DeviceContext,
    watchdog: Watchdog,
    group: DeviceGroup,
    host: Host,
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
    /// If a back end or a device that `options` names is not there, or its checkpoint cannot be written.
    pub fn with(options: Options) -> Result<Self> {
        let (named, started) = (options.named_devices(), Instant::now());
        let (saver, group) = (Saver::open(&options)?, DeviceGroup::within_process(&named, &options));
        let mut devices = DeviceList::default();
        let context =
            if named.is_empty() { devices.start_any(options) } else { start_device(&named, &options, 0) }?;
        Self::leading(context, group, devices, saver, started)
    }

    /// Waits for the other devices of `group`, which began to start when the first did.
    pub(super) fn leading(
        context: DeviceContext,
        group: DeviceGroup,
        mut devices: DeviceList,
        saver: Option<Saver>,
        started: Instant,
    ) -> Result<Self> {
        devices.extend([context.new_stats()].into_iter().chain(group.await_followers()?));
        let (remote, stats) = (Remote::default(), Stats { start: started.elapsed(), ..Stats::default() });
        let watchdog = Watchdog::new(remote.clone());
        Ok(Self { context, watchdog, group, host: Host { devices, saver, on_progress: None, remote, stats } })
    }

    /// What runs the tasks on the first device.
    pub fn backend(&self) -> Backend {
        self.context.backend()
    }

    /// The first device, which is where arrays are.
    pub fn device(&self) -> Device {
        self.context.device()
    }

    /// The devices, each with its share of the work so far.
    pub fn devices(&self) -> &[DeviceStats] {
        self.host.devices.stats()
    }

    /// Why the CPU was taken, if no back end was named and there was no GPU to take.
    pub fn fallback(&self) -> Option<&Error> {
        self.host.devices.fallback()
    }

    /// Whether the CPU still has its [head start](Options::head_start). Dropping the runtime then waits
    /// for the GPU's driver.
    pub fn is_gpu_starting(&self) -> bool {
        self.host.devices.is_gpu_starting()
    }

    /// Ends a [head start](Options::head_start), for a program whose plans depend on the device.
    ///
    /// # Errors
    /// If the GPU fails while it starts.
    pub fn wait_for_gpu(&mut self) -> Result<()> {
        self.host.stats.start += self.host.devices.end_head_start(|mut other| {
            let (inputs, buffers) = arrays::save(&mut self.context, &[])?;
            arrays::replace(&mut other, &inputs, &buffers)?;
            self.context = other;
            Ok(())
        })?;
        Ok(())
    }

    /// The most bytes that this runtime uses on a device: the least, if they differ.
    pub fn memory_limit(&self) -> u64 {
        let others = &self.devices()[1..self.group.endpoint().devices() as usize];
        others.iter().map(|device| device.memory).fold(self.context.memory_limit(), u64::min)
    }

    /// The sum over all jobs so far, with the time that the runtime took to start.
    pub fn stats(&self) -> &Stats {
        &self.host.stats
    }

    /// Where the time of all jobs so far went, if [`Options::profile`] is set. It leaves out
    /// launches that failed.
    pub fn profile(&self) -> Option<&Profile> {
        self.context.profile()
    }

    /// A handle with which any thread can stop this runtime's jobs.
    pub fn remote(&self) -> Remote {
        self.host.remote.clone()
    }

    /// Whether the deadline has passed or a pause is wanted. Long work on the host asks this
    /// between jobs.
    pub fn should_stop(&self) -> bool {
        self.host.remote.pause_pending()
            || self.context.options().deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Calls `handler` a few times a second while a job runs.
    pub fn on_progress(&mut self, handler: impl FnMut(&Progress) + Send + 'static) {
        self.host.on_progress = Some(Box::new(handler));
    }

    /// Calls `handler` when no task on the first device has finished for as long as `after`. By
    /// default, a warning is logged through `tracing` after five seconds.
    pub fn on_stall(&mut self, after: Duration, handler: impl FnMut(&Snapshot) + Send + 'static) {
        self.watchdog.on_stall(after, handler);
    }

    /// Begins a job of the graph `G`, whose tasks all read `env`.
    pub fn job<G: Graph>(&mut self, env: G::Env) -> Job<'_, G> {
        Job::new(self.coordinator(AnyGraph::of::<G>(), to_bytes(env)))
    }

    /// Does `work`, such as running a job, on a thread of its own, and returns at once.
    pub fn start<T: Send + 'static>(
        self,
        work: impl FnOnce(&mut Self) -> Result<T> + Send + 'static,
    ) -> Running<T> {
        Running::new(self, work)
    }

    fn coordinator(&mut self, graph: AnyGraph, env: Vec<u8>) -> Coordinator<'_> {
        let driver = Driver::new(
            &mut self.context,
            &mut self.watchdog,
            graph,
            Settings { env, ..Settings::default() },
        );
        Coordinator::new(driver, self.group.endpoint(), &mut self.host)
    }

    /// The job that `checkpoint` holds, ready to go on and [resumable](Job::resumable) again. Its inputs
    /// and buffers are back under their old handles.
    ///
    /// # Errors
    /// If the checkpoint holds no job of the graph `G`, or the memory is not there.
    ///
    /// # Panics
    /// If the runtime has inputs or buffers already.
    pub fn resume<G: Graph>(&mut self, checkpoint: &Checkpoint) -> Result<Job<'_, G>> {
        let mut coordinator = self.coordinator(AnyGraph::of::<G>(), Vec::new());
        coordinator.resume(checkpoint)?;
        Ok(Job::new(coordinator))
    }

    /// Whether [`Options::checkpoint`] is set.
    pub fn keeps_checkpoints(&self) -> bool {
        self.host.saver.is_some()
    }

    /// Puts `value` in every later checkpoint, for [`Checkpoint::note`].
    ///
    /// # Panics
    /// If `value` cannot be serialised: the length of a sequence must be known before its items.
    pub fn note(&mut self, name: &str, value: &impl Serialize) {
        if let Some(saver) = &mut self.host.saver {
            saver.note(name, encode(value));
        }
    }

    /// Writes a checkpoint of the [notes](Self::note) alone, for a program that stops between jobs.
    /// Without [`Options::checkpoint`] it does nothing.
    ///
    /// # Errors
    /// If the file cannot be written. The checkpoint before it is still there.
    pub fn save_notes(&mut self) -> Result<()> {
        self.host.saver.as_mut().map_or(Ok(()), |saver| saver.write(None))
    }

    /// Whether [`Options::checkpoint_every`] has passed, or a [`Remote`] has asked for a checkpoint. Long work on
    /// the host asks this between jobs. It stays true until [`save_notes_in_background`](Self::save_notes_in_background).
    pub fn is_checkpoint_due(&mut self) -> bool {
        self.host.saver.as_mut().is_some_and(|saver| saver.is_due(&self.host.remote))
    }

    /// Like [`save_notes`](Self::save_notes), for a program that goes on. It begins the next interval, does not
    /// wait for the file, and only logs a failure.
    pub fn save_notes_in_background(&mut self) {
        self.host.saver.iter_mut().for_each(|saver| saver.write_in_background(None));
    }

    /// Copies `values` to the device, for tasks to read, until [`free_input`](Self::free_input).
    ///
    /// # Errors
    /// If the memory is not there.
    pub fn input<T: Pod>(&mut self, values: &[T]) -> Result<Input<T>> {
        let start = arrays::allocate(&mut self.context, Area::Inputs, size_of_val(values) as u64)?;
        let _span = info_span!("upload", bytes = size_of_val(values)).entered();
        self.context.upload(Area::Inputs, start.offset(), bytemuck::cast_slice(values))?;
        self.host.stats.bytes_copied += size_of_val(values) as u64;
        Ok(Input::at(start, values.len()))
    }

    /// Makes a buffer of `len` zeroed elements. It stays on the device from job to job, until
    /// [`free_buffer`](Self::free_buffer).
    ///
    /// # Errors
    /// If the memory is not there.
    pub fn buffer<T: Pod>(&mut self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.unfilled_buffer(len)?;
        self.context.zero(Area::Buffers, buffer.offset(), (len * size_of::<T>()) as u64)?;
        Ok(buffer)
    }

    /// Like [`buffer`](Self::buffer), but of unspecified contents. On the CPU, the pages that no
    /// task touches then cost nothing.
    ///
    /// # Errors
    /// If the memory is not there.
    pub fn unfilled_buffer<T: Pod>(&mut self, len: usize) -> Result<Buffer<T>> {
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        Ok(Buffer::at(arrays::allocate(&mut self.context, Area::Buffers, bytes)?, len))
    }

    /// Makes a buffer that holds `values`.
    ///
    /// # Errors
    /// If the memory is not there.
    pub fn buffer_from<T: Pod>(&mut self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = Buffer::at(
            arrays::allocate(&mut self.context, Area::Buffers, size_of_val(values) as u64)?,
            values.len(),
        );
        self.write(buffer, values)?;
        Ok(buffer)
    }

    /// Replaces the elements of a buffer, or of a [`slice`](Buffer::slice) of one.
    ///
    /// # Errors
    /// If the device fails.
    ///
    /// # Panics
    /// If the lengths differ, or the buffer is freed or not this runtime's.
    #[track_caller]
    pub fn write<T: Pod>(&mut self, buffer: Buffer<T>, values: &[T]) -> Result<()> {
        self.access().write(buffer, values)
    }

    /// The elements of a buffer, or of a [`slice`](Buffer::slice) of one.
    ///
    /// # Errors
    /// If the device fails.
    ///
    /// # Panics
    /// If the buffer is freed or not this runtime's.
    #[track_caller]
    pub fn read<T: Pod>(&mut self, buffer: Buffer<T>) -> Result<Vec<T>> {
        self.access().read(buffer)
    }

    fn access(&mut self) -> Access<'_> {
        Access::new(&mut self.context, &mut self.host.stats)
    }

    /// Makes an empty hash set, which lasts until [`free_container`](Self::free_container). It grows by itself, so
    /// `expected` may be 0; the true number of keys saves the pauses for that.
    ///
    /// # Errors
    /// If the memory is not there, or the runtime has 56 containers.
    pub fn set<K: Payload>(&mut self, expected: usize) -> Result<Set<K>> {
        containers::create(&mut self.context, SlotLayout::<K::Bits, ()>::SHAPE, expected as u64).map(Set::at)
    }

    /// Makes an empty hash map.
    ///
    /// # Errors
    /// As for [`set`](Self::set).
    pub fn map<K: Payload, V: Payload>(&mut self, expected: usize) -> Result<Map<K, V>> {
        containers::create(&mut self.context, SlotLayout::<K::Bits, V::Bits>::SHAPE, expected as u64)
            .map(Map::at)
    }

    /// Makes an empty vector.
    ///
    /// # Errors
    /// As for [`set`](Self::set).
    pub fn vector<T: Payload>(&mut self, expected: usize) -> Result<Vector<T>> {
        containers::create(&mut self.context, vector_shape::<T::Bits>(), expected as u64).map(Vector::at)
    }

    /// The items of a vector, in their order, or the entries of a set or a map, in none.
    ///
    /// # Errors
    /// If the device fails.
    ///
    /// # Panics
    /// If the container is freed or not this runtime's. So do the other methods that take one.
    #[track_caller]
    pub fn contents<C: Container>(&mut self, container: C) -> Result<Vec<C::Entry>> {
        self.access().contents(container)
    }

    /// The value of one key, without a copy of the map.
    ///
    /// # Errors
    /// If the device fails.
    #[track_caller]
    pub fn lookup<K: Payload, V: Payload>(&mut self, map: Map<K, V>, key: K) -> Result<Option<V>> {
        self.access().lookup(map, key)
    }

    /// The number of items in a vector.
    ///
    /// # Errors
    /// If the device fails.
    #[track_caller]
    pub fn len<T: Payload>(&mut self, vector: Vector<T>) -> Result<usize> {
        Ok(self.access().header(vector)?.used_slots() as usize)
    }

    /// Stops a container from growing, so that its entries stay where they are, and returns the number of its slots. A
    /// range over those visits each entry of a set or a map once, through [`MapView::slot`](crate::MapView::slot).
    ///
    /// # Errors
    /// If the device fails.
    #[track_caller]
    pub fn pin(&mut self, container: impl Container) -> Result<u64> {
        let offset = self.access().locate(container);
        let header = containers::pin(&mut self.context, offset)?;
        Ok(header.used_slots() + u64::from(!header.shape.is_vector()))
    }

    /// Frees a set, a map or a vector.
    #[track_caller]
    pub fn free_container(&mut self, container: impl Container) {
        let offset = self.access().locate(container);
        self.context.arena(Area::Buffers).release(offset);
    }

    /// Turns a buffer into an input, so that a later job reads it through the read-only cache. The buffer's handles
    /// end here. Its memory is not copied, unless it is under 1 MiB or the runtime has over 128 larger arrays.
    ///
    /// # Errors
    /// If the memory for a copy is not there.
    ///
    /// # Panics
    /// If this runtime did not make it or has freed it, or it is only a slice.
    #[track_caller]
    pub fn into_input<T>(&mut self, buffer: Buffer<T>) -> Result<Input<T>> {
        let extent = buffer.extent();
        if extent == Extent::EMPTY {
            return Ok(Input::EMPTY);
        }
        let is_whole = array_of(self.context.arena(Area::Buffers), extent, "Buffer") == extent;
        assert!(is_whole, "only a whole `Buffer` can become an `Input`, not a slice");
        Ok(Input::at(arrays::freeze(&mut self.context, buffer.offset(), extent.bytes)?, buffer.len()))
    }

    /// Runs `work`, and then frees every input, buffer and container that it has made and kept.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (inputs, buffers) =
            (self.context.arena(Area::Inputs).arrays(), self.context.arena(Area::Buffers).arrays());
        let result = work(self);
        self.context.arena(Area::Inputs).release_all_but(&inputs);
        self.context.arena(Area::Buffers).release_all_but(&buffers);
        result
    }

    /// Frees an input, so that later ones can use its memory. [`Input::EMPTY`] needs no freeing, and is ignored.
    ///
    /// # Panics
    /// If this runtime did not make it or has freed it, or it is only a slice.
    #[track_caller]
    pub fn free_input<T>(&mut self, input: Input<T>) {
        free(self.context.arena(Area::Inputs), input.extent(), "Input");
    }

    /// Frees a buffer, so that later ones can use its memory. [`Buffer::EMPTY`] needs no freeing, and is ignored.
    ///
    /// # Panics
    /// If this runtime did not make it or has freed it, or it is only a slice.
    #[track_caller]
    pub fn free_buffer<T>(&mut self, buffer: Buffer<T>) {
        free(self.context.arena(Area::Buffers), buffer.extent(), "Buffer");
    }
}

/// Other libraries' memory and streams. Each of these ends a [head start](Options::head_start), and from then on the
/// CPU does not take the place of a GPU that fails.
impl Runtime {
    fn keep_device(&mut self) -> Result<Device> {
        self.wait_for_gpu()?;
        self.host.devices.keep_first();
        Ok(self.device())
    }

    /// Makes an input of someone else's memory, with no copy, until [`free_input`](Self::free_input). It does not
    /// count against the memory limit. Checkpoints and other devices get a copy, as of any input.
    ///
    /// # Errors
    /// A [`BorrowError`](crate::interop::BorrowError), if the memory is not on the [device](Self::device), is
    /// misaligned or strided, has other elements, or overlaps a borrowed buffer.
    pub fn borrow_input<T: Pod>(&mut self, loan: &Loan<impl Memory<T>>) -> Result<Input<T>> {
        match loan.borrow(self.keep_device()?, false)? {
            (_, 0) => Ok(Input::EMPTY),
            (memory, len) => Ok(Input::at(arrays::adopt(&mut self.context, Area::Inputs, memory)?, len)),
        }
    }

    /// Like [`borrow_input`](Self::borrow_input), for a buffer, until [`free_buffer`](Self::free_buffer).
    ///
    /// # Errors
    /// Also if the memory is read-only, or overlaps any that a runtime has borrowed.
    pub fn borrow_buffer<T: Pod>(&mut self, loan: &Loan<impl Memory<T>>) -> Result<Buffer<T>> {
        match loan.borrow(self.keep_device()?, true)? {
            (_, 0) => Ok(Buffer::EMPTY),
            (memory, len) => Ok(Buffer::at(arrays::adopt(&mut self.context, Area::Buffers, memory)?, len)),
        }
    }

    /// Where an input, or a slice of one, is on the [device](Self::device). It stays there until it is freed.
    ///
    /// # Errors
    /// If the device fails.
    ///
    /// # Panics
    /// If the input is freed or not this runtime's.
    #[track_caller]
    pub fn input_pointer<T>(&mut self, input: Input<T>) -> Result<*const [T]> {
        Ok(self.pointer(Area::Inputs, input.extent(), input.len(), "Input")?.cast_const())
    }

    /// Like [`input_pointer`](Self::input_pointer), for a buffer. Others may use it while no job runs: the
    /// runtime's writes are complete, and it can be put [after](Self::after) theirs.
    ///
    /// # Errors
    /// If the device fails.
    ///
    /// # Panics
    /// If the buffer is freed or not this runtime's.
    #[track_caller]
    pub fn buffer_pointer<T>(&mut self, buffer: Buffer<T>) -> Result<*mut [T]> {
        self.pointer(Area::Buffers, buffer.extent(), buffer.len(), "Buffer")
    }

    #[track_caller]
    fn pointer<T>(&mut self, area: Area, handle: Extent, len: usize, kind: &str) -> Result<*mut [T]> {
        self.keep_device()?;
        if len == 0 {
            return Ok(ptr::slice_from_raw_parts_mut(ptr::dangling_mut(), 0));
        }
        array_of(self.context.arena(area), handle, kind);
        self.context.executor().finish_copies()?;
        let address = self.context.address_of(area, handle.start.offset());
        Ok(ptr::slice_from_raw_parts_mut(ptr::with_exposed_provenance_mut(address as usize), len))
    }

    /// Turns a buffer into a tensor, which may outlive the runtime. The buffer's handles end here. Its memory is not
    /// copied, unless it is borrowed, is under 1 MiB, or the runtime has over 128 larger arrays.
    ///
    /// `stream` is where the tensor will be used. Once it is dropped, its memory is kept until the work that is then
    /// on that stream has ended.
    ///
    /// # Errors
    /// If the memory for a copy is not there.
    ///
    /// # Panics
    /// If this runtime did not make it or has freed it, or it is only a slice.
    #[track_caller]
    pub fn into_tensor<T: Element>(&mut self, buffer: Buffer<T>, stream: Stream<'static>) -> Result<Tensor> {
        let (device, memory) = (self.keep_device()?, self.detach(buffer.extent())?);
        Ok(Tensor::lent::<T>(device, memory, buffer.len(), self.context.executor().releaser(), stream))
    }

    /// Like [`into_tensor`](Self::into_tensor), for `cust`.
    ///
    /// # Errors
    /// If the runtime is not on a GPU, or the memory for a copy is not there.
    ///
    /// # Panics
    /// If this runtime did not make it or has freed it, or it is only a slice.
    #[cfg(feature = "cuda")]
    #[track_caller]
    #[allow(unsafe_code)]
    pub fn into_device_buffer<T: Pod + DeviceCopy>(&mut self, buffer: Buffer<T>) -> Result<DeviceBuffer<T>> {
        if !matches!(self.keep_device()?, Device::Cuda(_)) {
            return Err(
                crate::error::BorrowError::Device { found: Device::Cpu, wanted: Device::Cuda(0) }.into()
            );
        }
        let memory = self.detach(buffer.extent())?;
        let start = DevicePointer::from_raw(memory.address());
        // `cust` does not free an empty buffer.
        if memory.bytes() != 0 {
            self.context.executor().disown(memory);
        }
        // SAFETY: it is a whole allocation from `cuMemAlloc`, which nothing else owns.
        Ok(unsafe { DeviceBuffer::from_raw_parts(start, buffer.len()) })
    }

    #[track_caller]
    fn detach(&mut self, buffer: Extent) -> Result<Allocation> {
        if buffer == Extent::EMPTY {
            return Ok(Allocation::default());
        }
        let is_whole = array_of(self.context.arena(Area::Buffers), buffer, "Buffer") == buffer;
        assert!(is_whole, "only a whole `Buffer` can be given away, not a slice");
        arrays::detach(&mut self.context, buffer.start.offset(), buffer.bytes)
    }

    /// Puts all that the runtime does from now on after the work that is now on `stream`. On a GPU it does not block.
    ///
    /// The other way round needs no call: when [`Job::run`] returns, any stream sees the job's results.
    ///
    /// # Errors
    /// If the stream is another GPU's, or is being captured into a CUDA graph.
    pub fn after(&mut self, stream: Stream<'_>) -> Result<()> {
        self.keep_device()?;
        if self.context.executor().after(stream)? { Ok(()) } else { await_stream(stream) }
    }

    /// [Starts](Self::start) `work`, which runs one job, [after](Self::after) the work that is on `stream`. It returns
    /// once the job's kernel is queued, and the stream's later work waits for that kernel's end.
    ///
    /// So the job has one launch. It fails with [`Error::Stream`] if it outgrows the memory
    /// that it starts with. The stream goes on after a failure too, which only [`Running::wait`] tells of.
    ///
    /// On the CPU, or with several devices, it blocks until `work` has returned.
    pub fn start_on<T: Send + 'static>(
        mut self,
        stream: Stream<'_>,
        work: impl FnOnce(&mut Self) -> Result<T> + Send + 'static,
    ) -> Running<T> {
        let (ordered, (sender, fences)) = (self.after(stream), mpsc::channel());
        let running = self.start(move |runtime| {
            ordered?;
            let is_alone = runtime.group.endpoint().devices() == 1;
            runtime.context.executor().fence_next_launch(is_alone.then(|| sender.clone()));
            let result = catch_unwind(AssertUnwindSafe(|| work(runtime)));
            runtime.context.executor().fence_next_launch(None);
            let copied = runtime.context.executor().finish_copies();
            result.unwrap_or_else(|panic| resume_unwind(panic)).and_then(|value| copied.map(|()| value))
        });
        // Without a fence that works, this ends when the work drops the sender.
        fences.iter().any(|fence| fence(stream).is_ok());
        running
    }
}

#[track_caller]
fn free(arena: &mut Arena, handle: Extent, kind: &str) {
    if handle != Extent::EMPTY {
        assert!(array_of(arena, handle, kind) == handle, "only a whole `{kind}` can be freed, not a slice");
        arena.release(handle.start.offset());
    }
}
