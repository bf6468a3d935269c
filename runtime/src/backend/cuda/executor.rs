//! Launches kernels on a GPU, and waits for them.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};
use std::{env, ptr, thread};

use cust::device::DeviceAttribute;
use swingletree_device::abi::SHARD_WORKERS;
use swingletree_device::layout::{Layout, Target};
use swingletree_device::limits::WARP;

use super::context::Context;
use super::gpus::{attribute, count_gpus, describe};
use super::kernels::Kernels;
use super::libcuda::{self, Status};
use super::memory::{DeviceMemory, allocate_mapped};
use super::peeker::Peeker;
use super::stream::{Event, Stream};
use crate::backend::arguments::Arguments;
use crate::backend::cache::Cache;
use crate::backend::executor::{DeviceInfo, Executor, Fence, Grid, Program, Release};
use crate::backend::gate::LaunchPermit;
use crate::backend::memory::Allocation;
use crate::error::{Error, Result};
use crate::options::{Backend, Device, Options};
use crate::profile::{Code, Residency};
use crate::stream as foreign;

const LEAST_CAPABILITY: u32 = 75;
/// A launch is waited for without sleeping this long, so that short jobs are seen to end at once.
const SPIN: Duration = Duration::from_millis(20);
/// The driver copies to page-locked memory sooner, which counts for the summary of a short job.
const STAGING_BYTES: u64 = 64 << 10;

const SECOND_LAUNCH: &str = "it waits for one launch, and the job needs another; give it room from the start \
    (`Options::pool`, `Job::heap`, a container's expected size), or use `Runtime::start`";

/// Whether the caller's stream waits for a launch.
///
/// It cannot wait for more than is queued already. While it waited, `cudaFree`, a kernel's first launch or merely a
/// shared hardware queue could keep our next launch from starting, for ever.
enum Fencing {
    Off,
    NextLaunch(Sender<Fence>),
    Launched,
}

pub struct Cuda {
    info: DeviceInfo,
    handle: cust::device::Device,
    multiprocessors: u32,
    /// The fraction of the GPU's blocks that a launch has.
    share: f64,
    context: &'static Context,
    kernels: Kernels,
    cache: Cache,
    stream: Arc<Stream>,
    peeker: Peeker,
    /// Small downloads go through this, from the first launch on.
    staging: Allocation,
    /// It marks the work of the caller's stream, and then the start of the launch that waits for that.
    event: Event,
    is_after_caller: bool,
    fencing: Fencing,
    launched: Instant,
    permit: Option<LaunchPermit>,
}

impl Cuda {
    pub fn new(index: u32, options: &Options, sharers: u32) -> Result<Self> {
        if env::var_os("CUDA_LAUNCH_BLOCKING").is_some_and(|value| value == "1") {
            let reason = "with CUDA_LAUNCH_BLOCKING=1 the host cannot reach a running kernel; unset it";
            return Err(Error::NoGpu { reason: reason.to_owned() });
        }
        let count = count_gpus()?;
        if index >= count {
            return Err(Error::NoSuchDevice { index, count });
        }
        let (handle, gpu) = describe(index)?;
        if gpu.capability < LEAST_CAPABILITY {
            let (name, major, minor) = (&gpu.name, gpu.capability / 10, gpu.capability % 10);
            return Err(Error::NoGpu {
                reason: format!("the {name} has compute capability {major}.{minor}, and 7.5 is needed"),
            });
        }
        let context = Context::of(handle.as_raw())?;
        let _entered = context.enter();
        let (mut free, mut block_bytes) = (0, 0);
        libcuda::cuMemGetInfo_v2(&mut free, &mut 0).check_usable("measure free memory")?;
        let optin = cust::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
        libcuda::cuDeviceGetAttribute(&mut block_bytes, optin, handle.as_raw())
            .check_usable("describe it")?;
        let warps = attribute(handle, DeviceAttribute::MaxThreadsPerMultiprocessor)? / WARP;
        let info = DeviceInfo {
            device: Device::Cuda(index),
            backend: Backend::Cuda,
            name: gpu.name,
            target: Target::gpu(block_bytes as u32, warps),
            // The driver needs some for each kernel's code and local memory.
            memory: options.memory_limit(free as u64 / 8 * 7, sharers),
            needs_short_launches: gpu.watchdog || options.share.is_some_and(|share| share < 1.0),
            shard_workers: SHARD_WORKERS,
        };
        let (share, all) = (options.share.unwrap_or(1.0), f64::from(gpu.multiprocessors));
        let confined =
            (share < 1.0).then(|| Stream::confined(context, (all * share).max(1.0) as u32)).flatten();
        let stream = Arc::new(confined.map_or_else(|| Stream::new(context), Ok)?);
        Ok(Self {
            cache: Cache::new(DeviceMemory::new(context, Arc::clone(&stream))?, info.memory),
            info,
            handle,
            multiprocessors: gpu.multiprocessors,
            share: stream.multiprocessors().map_or(share, |confined| f64::from(confined) / all),
            context,
            kernels: Kernels::new(context, gpu.capability),
            stream,
            peeker: Peeker::new(context)?,
            staging: Allocation::default(),
            event: Event::new(context)?,
            is_after_caller: false,
            fencing: Fencing::Off,
            launched: Instant::now(),
            permit: None,
        })
    }

    /// How many blocks a multiprocessor holds.
    fn resident_blocks(&mut self, program: &Program, layout: &Layout) -> Result<u32> {
        let kernel = self.kernels.get(program)?;
        Ok(kernel.configure(layout.block.warps * WARP, layout.block.shared_bytes)?.max(1))
    }
}

impl Executor for Cuda {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn target(&mut self, program: &Program) -> Result<Target> {
        let _entered = self.context.enter();
        Ok(self.info.target.with_registers(self.kernels.plain_registers(program)?))
    }

    fn load(&mut self, program: &Program, layout: &Layout) -> Result<u32> {
        let _entered = self.context.enter();
        let whole = self.resident_blocks(program, layout)? * self.multiprocessors;
        Ok((f64::from(whole) * self.share).round() as u32)
    }

    fn residency(&mut self, program: &Program, layout: &Layout, blocks: u32) -> Result<Residency> {
        let (tracks, block, device) = (self.multiprocessors, &layout.block, self.handle);
        let _entered = self.context.enter();
        let warps = self.resident_blocks(program, layout)? * block.warps;
        let registers = self.kernels.plain_registers(program)?;
        // Registers come in eights, from a quarter of the file each. Newer GPUs add to a block's shared memory.
        let quarter = attribute(device, DeviceAttribute::MaxRegistersPerMultiprocessor)? / 4;
        let shared = attribute(device, DeviceAttribute::MaxSharedMemoryPerMultiprocessor)?;
        let reserved = shared - self.info.target.block_bytes;
        Ok(Residency {
            tracks,
            most_warps: attribute(device, DeviceAttribute::MaxThreadsPerMultiprocessor)? / WARP,
            warps,
            launched: blocks * block.warps,
            registers,
            by_registers: quarter / (registers.max(1).next_multiple_of(8) * WARP) * 4,
            by_shared_memory: shared / (block.shared_bytes + reserved).next_multiple_of(128) * block.warps,
        })
    }

    fn code(&mut self, program: &Program) -> Result<Option<Code>> {
        let _entered = self.context.enter();
        self.kernels.plain_code(program).map(Some)
    }

    #[allow(unsafe_code)]
    unsafe fn launch(&mut self, grid: Grid) -> Result<()> {
        if self.is_fenced() {
            return Err(Error::Stream { reason: SECOND_LAUNCH });
        }
        if self.staging.bytes() == 0 {
            self.staging = allocate_mapped(self.context, STAGING_BYTES)?;
        }
        let _entered = self.context.enter();
        let end =
            matches!(self.fencing, Fencing::NextLaunch(_)).then(|| Event::new(self.context)).transpose()?;
        // SAFETY: the caller vouches for the tables, which are in the host's memory.
        let tables =
            grid.launch.page_tables.map(|table| unsafe { &*ptr::with_exposed_provenance(table as usize) });
        self.kernels.update_page_tables(&grid.program, tables, &self.stream)?;
        let (kernel, block) = (self.kernels.get(&grid.program)?, grid.launch.block);
        let arguments = Arguments::new([
            bytemuck::bytes_of(&grid.launch),
            bytemuck::cast_slice(&grid.layout.stacks),
            bytemuck::cast_slice(&grid.env),
            // The scheduler's `Origins`.
            &[0; 8],
            &[0; 8],
        ]);
        if std::mem::take(&mut self.is_after_caller) {
            self.event.record(self.stream.as_foreign())?;
        }
        let permit = self.context.gate().launch();
        self.launched = Instant::now();
        // SAFETY: these are the arguments that `graph!` declares, and the caller vouches for the memory.
        unsafe {
            kernel.launch(
                &self.stream,
                grid.blocks,
                block.warps * WARP,
                block.shared_bytes,
                &mut arguments.pointers(),
            )?
        };
        self.permit = Some(permit);
        // The kernel is running, so this must not fail. Without a fence the caller blocks instead.
        if let (Some(mut end), Fencing::NextLaunch(sender)) = (end, &self.fencing)
            && end.record(self.stream.as_foreign()).is_ok()
        {
            drop(sender.send(Box::new(move |stream| end.hold_back(stream))));
            self.fencing = Fencing::Launched;
        }
        Ok(())
    }

    fn fence_next_launch(&mut self, sender: Option<Sender<Fence>>) {
        self.fencing = sender.map_or(Fencing::Off, Fencing::NextLaunch);
    }

    fn is_fenced(&self) -> bool {
        matches!(self.fencing, Fencing::Launched)
    }

    fn is_wanted(&self) -> bool {
        self.context.gate().is_wanted()
    }

    fn wait(&mut self, timeout: Duration) -> Result<bool> {
        let permit = self.permit.take();
        let _entered = self.context.enter();
        let asked = Instant::now();
        loop {
            let state = self.stream.query();
            self.kernels.print_lines(state != Status::NOT_READY);
            match state {
                Status::NOT_READY if asked.elapsed() >= timeout => {
                    self.permit = permit;
                    return Ok(false);
                }
                Status::NOT_READY if self.launched.elapsed() < SPIN => std::hint::spin_loop(),
                Status::NOT_READY => thread::sleep(Duration::from_micros(50)),
                result => {
                    self.peeker.finish();
                    return result.check("run the kernel").map(|()| true);
                }
            }
        }
    }

    fn allocate(&mut self, bytes: u64) -> Result<Allocation> {
        self.cache.allocate(bytes)
    }

    fn allocate_mapped(&mut self, bytes: u64) -> Result<Allocation> {
        allocate_mapped(self.context, bytes)
    }

    fn allocate_zeroed(&mut self, bytes: u64) -> Result<Allocation> {
        let memory = self.allocate(bytes)?;
        self.zero(&memory, 0, bytes).map(|()| memory)
    }

    fn copy(&mut self, to: (&Allocation, u64), from: (&Allocation, u64), bytes: u64) -> Result<()> {
        if bytes == 0 { Ok(()) } else { self.stream.copy(to, from, bytes) }
    }

    fn upload(&mut self, to: &Allocation, offset: u64, bytes: &[u8]) -> Result<()> {
        self.stream.upload(to, offset, bytes)
    }

    fn download(&mut self, from: &Allocation, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let len = bytes.len() as u64;
        if len > self.staging.bytes() {
            return self.stream.download(from, offset, bytes);
        }
        self.stream.download_locked(&self.staging, (from, offset), len)?;
        self.staging.read(0, bytes);
        Ok(())
    }

    fn zero(&mut self, memory: &Allocation, offset: u64, bytes: u64) -> Result<()> {
        self.stream.zero(memory, offset, bytes)
    }

    #[allow(unsafe_code)]
    fn peek(&mut self, from: &Allocation, offset: u64, bytes: &mut [u8]) -> Result<()> {
        bytes.fill(0);
        // The memory of a launch that is still behind the caller's work has not been cleared yet.
        if self.event.is_pending() {
            return Ok(());
        }
        // SAFETY: a launch's memory is left alone until `wait` has seen it end, and finished with the peeker.
        let read = unsafe { self.peeker.read(from, offset, bytes.len()) };
        read.map_or(Ok(()), |read| read.map(|read| bytes.copy_from_slice(&read)))
    }

    fn after(&mut self, stream: foreign::Stream<'_>) -> Result<bool> {
        self.event.record(stream)?;
        self.is_after_caller = true;
        self.event.hold_back(self.stream.as_foreign()).map(|()| true)
    }

    fn finish_copies(&mut self) -> Result<()> {
        self.stream.finish_copies()
    }

    fn adopt(&mut self, memory: Allocation) -> Allocation {
        let (stream, bytes) = (Arc::clone(&self.stream), memory.bytes());
        memory.truncated(bytes, move |_memory| drop(stream.finish_copies()))
    }

    fn disown(&mut self, memory: Allocation) {
        self.cache.disown(memory);
    }

    fn releaser(&self) -> Release {
        let (context, hold) = (self.context, self.cache.holder());
        Box::new(move |memory, stream| {
            // Any thread may drop a tensor, and the legacy stream comes after the default streams of them all.
            let stream = if stream == foreign::Stream::PER_THREAD { foreign::Stream::LEGACY } else { stream };
            if let Ok(event) = Event::new(context).and_then(|mut event| event.record(stream).map(|()| event))
            {
                hold(memory, Box::new(move || !event.is_pending()));
            }
        })
    }
}
