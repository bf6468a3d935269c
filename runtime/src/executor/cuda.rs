//! An NVIDIA GPU, through the driver.

use std::collections::HashMap;
use std::ffi::{CString, c_void};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, ptr, thread};

use bytesize::ByteSize;
use cust::CudaApiVersion;
use cust::device::DeviceAttribute;
use cust::error::CudaError;
use cust::sys::{self, CUfunction_attribute, CUlimit};
use swingletree_device::abi::{Kernel, PROFILED, SHARD_WORKERS};
use swingletree_device::layout::{Layout, Target};
use swingletree_device::limits::WARP;
use tracing::info_span;

use super::arguments::Arguments;
use super::console::Console;
use super::libcuda::{self, Context, Module, Status, Stream};
use super::turns::{Turn, Turns};
use super::{Allocation, Device, Executor, Grid, Program};
use crate::profile::Residency;
use crate::{Backend, Error, Gpu, Result};

const LEAST_CAPABILITY: u32 = 75;
/// A launch is waited for without sleeping this long, so that short jobs are seen to end at once.
const SPIN: Duration = Duration::from_millis(20);
/// The bytes of stack for formatting. A float alone takes a buffer of 1 KiB, and several big numbers.
const FORMATTING_STACK: usize = 5 << 10;

pub struct Cuda {
    device: Device,
    handle: cust::device::Device,
    gpu: Gpu,
    /// By kernel, and by whether it is profiled.
    modules: HashMap<(*const Kernel, bool), (Module, sys::CUfunction)>,
    /// Made for the first kernel that prints.
    console: Option<Console>,
    stream: Stream,
    /// For copies while a kernel runs.
    side_stream: Stream,
    launched: Instant,
    turns: Arc<Turns>,
    turn: Option<Turn>,
    // Last, because the modules and the streams need it.
    context: Arc<Context>,
}

// SAFETY: the driver's handles work from any thread on which their context is current, and every
// method makes it so. The keys are only compared.
unsafe impl Send for Cuda {}

fn undescribed(error: CudaError) -> Error {
    // Its `Display` asks the driver, and fails for a code that the driver cannot name.
    Error::NoGpu { reason: format!("the driver failed to describe it: {error:?}") }
}

fn attribute(device: cust::device::Device, attribute: DeviceAttribute) -> Result<u32> {
    Ok(device.get_attribute(attribute).map_err(undescribed)? as u32)
}

fn function_attribute(function: sys::CUfunction, attribute: CUfunction_attribute) -> Result<u32> {
    let mut value = 0;
    // SAFETY: the function's module is loaded.
    unsafe { libcuda::cuFuncGetAttribute(&mut value, attribute, function) }.check("describe the kernel")?;
    Ok(value as u32)
}

fn inflate(file: &[u8]) -> Vec<u8> {
    miniz_oxide::inflate::decompress_to_vec(file).expect("the builder compressed it")
}

fn count_gpus() -> Result<u32> {
    let mut count = 0;
    libcuda::cuInit(0).check_usable("start")?;
    libcuda::cuDeviceGetCount(&mut count).check_usable("count the GPUs")?;
    if count == 0 {
        return Err(Error::NoGpu { reason: "the NVIDIA driver finds none".to_owned() });
    }
    Ok(count as u32)
}

fn describe(index: u32) -> Result<(cust::device::Device, Gpu)> {
    let device = cust::device::Device::get_device(index).map_err(undescribed)?;
    let driver = CudaApiVersion::get().map_err(undescribed)?;
    let gpu = Gpu {
        name: device.name().map_err(undescribed)?,
        capability: 10 * attribute(device, DeviceAttribute::ComputeCapabilityMajor)?
            + attribute(device, DeviceAttribute::ComputeCapabilityMinor)?,
        multiprocessors: attribute(device, DeviceAttribute::MultiprocessorCount)?,
        memory: device.total_memory().map_err(undescribed)? as u64,
        watchdog: attribute(device, DeviceAttribute::KernelExecTimeout)? != 0,
        driver: (driver.major() as u32, driver.minor() as u32),
    };
    Ok((device, gpu))
}

pub fn gpus() -> Result<Vec<Gpu>> {
    (0..count_gpus()?).map(|index| Ok(describe(index)?.1)).collect()
}

impl Cuda {
    pub fn new(index: u32) -> Result<Self> {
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
        let context = Arc::new(Context::retain(handle.as_raw())?);
        context.make_current().check_usable("use its context")?;
        let mut free = 0;
        libcuda::cuMemGetInfo_v2(&mut free, &mut 0).check_usable("measure free memory")?;
        let mut block_bytes = 0;
        let optin = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
        libcuda::cuDeviceGetAttribute(&mut block_bytes, optin, handle.as_raw())
            .check_usable("describe it")?;
        let target = Target::gpu(
            block_bytes as u32,
            attribute(handle, DeviceAttribute::MaxThreadsPerMultiprocessor)? / WARP,
        );
        // The driver needs some for each kernel's code and local memory.
        let memory = free as u64 / 8 * 7;
        let device = Device {
            backend: Backend::Cuda,
            name: gpu.name.clone(),
            target,
            memory,
            watchdog: gpu.watchdog,
            shard_workers: SHARD_WORKERS,
        };
        Ok(Self {
            device,
            handle,
            gpu,
            modules: HashMap::new(),
            console: None,
            stream: Stream::new()?,
            side_stream: Stream::new()?,
            launched: Instant::now(),
            turns: Turns::of(index),
            turn: None,
            context,
        })
    }

    fn enter(&self) -> Result<()> {
        self.context.make_current().check("use its context")
    }

    fn function(&mut self, program: &Program) -> Result<sys::CUfunction> {
        self.enter()?;
        let kernel = program.kernels.first().ok_or(Error::NoKernel { graph: program.graph_info.name })?;
        let key = (ptr::from_ref(kernel), program.profiled);
        if !self.modules.contains_key(&key) {
            let loaded = Arc::clone(&self.turns).between_launches(|| self.load_kernel(program, kernel))?;
            self.modules.insert(key, loaded);
        }
        Ok(self.modules[&key].1)
    }

    fn load_kernel(&mut self, program: &Program, kernel: &Kernel) -> Result<(Module, sys::CUfunction)> {
        let module =
            if program.profiled { self.load_profiled(program, kernel) } else { self.load_plain(kernel) }?;
        let symbol = [kernel.symbol, if program.profiled { PROFILED } else { "" }].concat();
        let function = module.function(&CString::new(symbol).expect("a symbol is an identifier"))?;
        if kernel.formats {
            self.prepare_formatting(&module, function)?;
        }
        Ok((module, function))
    }

    /// Machine code saves compiling the PTX, but a driver may be too old for it.
    fn load_plain(&self, kernel: &Kernel) -> Result<Module> {
        let _span = info_span!("load", kernel = kernel.symbol).entered();
        let cubin = kernel.cubins.iter().find(|(capability, _)| *capability == self.gpu.capability);
        match cubin.map(|(_, cubin)| Module::load(inflate(cubin))) {
            Some(Ok(module)) => Ok(module),
            _ => Module::load(inflate(kernel.ptx)),
        }
    }

    /// A profiled kernel gets the registers that the plain one has, so that as many warps are resident.
    fn load_profiled(&mut self, program: &Program, kernel: &Kernel) -> Result<Module> {
        let registers = self.plain_registers(program)?.next_multiple_of(8).clamp(32, 255);
        let _span = info_span!("load", kernel = kernel.symbol, registers).entered();
        let (bound, ptx) = (format!(".maxnreg {registers}"), inflate(kernel.profiled_ptx));
        let ptx = String::from_utf8_lossy(&ptx);
        let lines: Vec<_> =
            ptx.lines().map(|line| if line.starts_with(".maxnreg") { &bound } else { line }).collect();
        Module::load(lines.join("\n").into_bytes())
    }

    /// Gives a kernel that formats a deeper stack, and the console if it prints.
    fn prepare_formatting(&mut self, module: &Module, function: sys::CUfunction) -> Result<()> {
        let frame = function_attribute(function, CUfunction_attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?;
        let (needed, mut stack) = (frame as usize + FORMATTING_STACK, 0);
        libcuda::cuCtxGetLimit(&mut stack, CUlimit::CU_LIMIT_STACK_SIZE)
            .check("measure the kernel's stack")?;
        if stack < needed {
            libcuda::cuCtxSetLimit(CUlimit::CU_LIMIT_STACK_SIZE, needed)
                .check_usable("give the kernel its stack")?;
        }
        let Some(global) = module.global(c"swingletree_console") else { return Ok(()) };
        let console = match self.console.take() {
            Some(console) => console,
            None => Console::new(self.allocate_mapped(Console::BYTES)?),
        };
        let address = self.console.insert(console).address().to_ne_bytes();
        // SAFETY: the global has as many bytes, and its module is loaded.
        unsafe { libcuda::cuMemcpyHtoD_v2(global, address.as_ptr().cast(), address.len()) }
            .check("connect the console")
    }

    fn plain_registers(&mut self, program: &Program) -> Result<u32> {
        let function = self.function(&Program { profiled: false, ..*program })?;
        function_attribute(function, CUfunction_attribute::CU_FUNC_ATTRIBUTE_NUM_REGS)
    }

    fn copy_out(&self, stream: &Stream, from: &Allocation, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.enter()?;
        let address = from.range(offset, bytes.len() as u64);
        // SAFETY: both ranges are valid, and the copy ends before `bytes` is returned to the caller.
        unsafe {
            libcuda::cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr().cast(), address, bytes.len(), stream.raw())
        }
        .check("copy from the GPU")?;
        stream.synchronize().check("copy from the GPU")
    }

    /// Wraps memory that `free` returns to the driver.
    fn own(
        &self,
        result: Status,
        address: u64,
        bytes: u64,
        on_host: bool,
        free: unsafe fn(u64),
    ) -> Result<Allocation> {
        if result == Status::OUT_OF_MEMORY {
            return Err(Error::Allocation { needed: ByteSize(bytes) });
        }
        result.check("allocate memory")?;
        let (context, turns) = (Arc::clone(&self.context), Arc::clone(&self.turns));
        let release = move || {
            if context.make_current() == Status::SUCCESS {
                // SAFETY: the driver allocated it, and waits for queued work before it frees it.
                turns.between_launches(|| unsafe { free(address) });
            }
        };
        // SAFETY: the driver has just allocated it.
        Ok(unsafe { Allocation::new(address, bytes, on_host, release) })
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        drop(self.enter());
        self.turns.between_launches(|| self.modules.clear());
    }
}

impl Executor for Cuda {
    fn device(&self) -> &Device {
        &self.device
    }

    fn load(&mut self, program: &Program, layout: &Layout) -> Result<u32> {
        let (function, block, mut resident) = (self.function(program)?, &layout.block, 0);
        let most_shared = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let (threads, shared) = ((block.warps * WARP) as i32, block.shared_bytes);
        // SAFETY: the function's module is loaded.
        unsafe {
            libcuda::cuFuncSetAttribute(function, most_shared, shared as i32)
                .check("give the kernel its shared memory")?;
            libcuda::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut resident,
                function,
                threads,
                shared as usize,
            )
            .check("size the launch")?;
        }
        Ok(resident.max(1) as u32 * self.gpu.multiprocessors)
    }

    fn residency(&mut self, program: &Program, layout: &Layout, blocks: u32) -> Result<Residency> {
        let (tracks, block) = (self.gpu.multiprocessors, &layout.block);
        let warps = self.load(program, layout)? / tracks * block.warps;
        let registers = self.plain_registers(program)?;
        let device = self.handle;
        // Registers come in eights, from a quarter of the file each. Newer GPUs add to a block's shared memory.
        let quarter = attribute(device, DeviceAttribute::MaxRegistersPerMultiprocessor)? / 4;
        let shared = attribute(device, DeviceAttribute::MaxSharedMemoryPerMultiprocessor)?;
        let reserved = shared - self.device.target.block_bytes;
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

    unsafe fn launch(&mut self, grid: Grid) -> Result<()> {
        let (function, block) = (self.function(&grid.program)?, grid.launch.block);
        let arguments = Arguments::new([
            bytemuck::bytes_of(&grid.launch),
            bytemuck::cast_slice(&grid.layout.stacks),
            bytemuck::cast_slice(&grid.env),
        ]);
        let mut pointers = arguments.pointers();
        let turn = self.turns.launch();
        self.launched = Instant::now();
        let (threads, stream) = (block.warps * WARP, self.stream.raw());
        // SAFETY: these are the arguments that `graph!` declares, and the caller vouches for the memory.
        unsafe {
            libcuda::cuLaunchKernel(
                function,
                grid.blocks,
                1,
                1,
                threads,
                1,
                1,
                block.shared_bytes,
                stream,
                pointers.as_mut_ptr(),
                ptr::null_mut(),
            )
        }
        .check("launch the kernel")?;
        self.turn = Some(turn);
        Ok(())
    }

    fn is_wanted(&self) -> bool {
        self.turns.is_wanted()
    }

    fn wait(&mut self, patience: Duration) -> Result<bool> {
        let turn = self.turn.take();
        self.enter()?;
        let asked = Instant::now();
        loop {
            let state = self.stream.query();
            if let Some(console) = &mut self.console {
                console.drain(state != Status::NOT_READY);
            }
            match state {
                Status::NOT_READY if asked.elapsed() >= patience => {
                    self.turn = turn;
                    return Ok(false);
                }
                Status::NOT_READY if self.launched.elapsed() < SPIN => std::hint::spin_loop(),
                Status::NOT_READY => thread::sleep(Duration::from_micros(50)),
                result => return result.check("run the kernel").map(|()| true),
            }
        }
    }

    fn allocate(&mut self, bytes: u64) -> Result<Allocation> {
        self.enter()?;
        let mut address = 0;
        let result = libcuda::cuMemAlloc_v2(&mut address, bytes.max(1) as usize);
        // SAFETY: `own` passes the address that was allocated.
        self.own(result, address, bytes, false, |address| _ = unsafe { libcuda::cuMemFree_v2(address) })
    }

    fn allocate_mapped(&mut self, bytes: u64) -> Result<Allocation> {
        self.enter()?;
        let mut start = ptr::null_mut();
        let result = self.turns.between_launches(|| {
            libcuda::cuMemHostAlloc(&mut start, bytes as usize, sys::CU_MEMHOSTALLOC_DEVICEMAP)
        });
        // SAFETY: `own` passes the address that was allocated.
        let free = |address| _ = unsafe { libcuda::cuMemFreeHost(address as *mut c_void) };
        let memory = self.own(result, start.expose_provenance() as u64, bytes, true, free)?;
        // SAFETY: the range is the new allocation.
        unsafe { memory.host_range(0, bytes).write_bytes(0, bytes as usize) };
        Ok(memory)
    }

    fn reallocate(&mut self, old: &Allocation, bytes: u64, kept: u64) -> Result<Allocation> {
        let new = self.allocate(bytes)?;
        if kept != 0 {
            // SAFETY: both ranges are checked, and the copy ends before `old` can be freed.
            unsafe {
                libcuda::cuMemcpyDtoDAsync_v2(
                    new.range(0, kept),
                    old.range(0, kept),
                    kept as usize,
                    self.stream.raw(),
                )
            }
            .check("move memory")?;
            self.stream.synchronize().check("move memory")?;
        }
        Ok(new)
    }

    fn upload(&mut self, to: &Allocation, offset: u64, bytes: &[u8]) -> Result<()> {
        self.enter()?;
        let address = to.range(offset, bytes.len() as u64);
        // SAFETY: both ranges are valid. The driver has staged pageable memory when it returns.
        unsafe {
            libcuda::cuMemcpyHtoDAsync_v2(address, bytes.as_ptr().cast(), bytes.len(), self.stream.raw())
        }
        .check("copy to the GPU")
    }

    fn download(&mut self, from: &Allocation, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.copy_out(&self.stream, from, offset, bytes)
    }

    fn zero(&mut self, memory: &Allocation, offset: u64, bytes: u64) -> Result<()> {
        self.enter()?;
        // SAFETY: the range is checked.
        unsafe { libcuda::cuMemsetD8Async(memory.range(offset, bytes), 0, bytes as usize, self.stream.raw()) }
            .check("clear memory")
    }

    fn peek(&mut self, from: &Allocation, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.copy_out(&self.side_stream, from, offset, bytes)
    }
}
