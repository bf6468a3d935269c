//! The three machines that run the scheduler, behind one interface.
#![allow(unsafe_code)]

#[cfg(any(feature = "cuda", test))]
mod arguments;
#[cfg(feature = "cuda")]
mod console;
mod cpu;
#[cfg(feature = "cuda")]
pub mod cuda;
mod fibers;
mod lane;
#[cfg(feature = "cuda")]
mod libcuda;
mod limits;
mod memory;
mod rendezvous;
mod sanitizer;
mod sim;
#[cfg(any(feature = "cuda", test))]
mod turns;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use swingletree_device::abi::{Kernel, Launch};
use swingletree_device::api::GraphInfo;
use swingletree_device::layout::{Layout, Target};

pub use self::cpu::cores;
pub use self::limits::usable_memory;
pub use self::memory::Allocation;
pub use self::sanitizer::Sanitizer;
use crate::profile::Residency;
use crate::{Backend, Graph, Options, Result};

/// A graph, without its types.
#[derive(Clone, Copy)]
pub struct Program {
    pub graph_info: &'static GraphInfo,
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    kernels: &'static [Kernel],
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    profiled: bool,
    on_cpu: lane::Body,
    on_sim: lane::Body,
}

impl Program {
    pub fn of<G: Graph>(profiled: bool) -> Self {
        if profiled { Self::instance::<G, true>() } else { Self::instance::<G, false>() }
    }

    fn instance<G: Graph, const PROFILE: bool>() -> Self {
        Self {
            graph_info: const { &G::INFO },
            kernels: G::KERNELS,
            profiled: PROFILE,
            on_cpu: lane::body::<G, cpu::Thread<PROFILE>>,
            on_sim: lane::body::<G, sim::Simulated>,
        }
    }
}

/// What does not change about a device.
pub struct Device {
    pub backend: Backend,
    pub name: String,
    pub target: Target,
    /// The default limit on its memory.
    pub memory: u64,
    pub watchdog: bool,
    pub shard_workers: u32,
}

/// Everything that a launch is given.
#[derive(Clone)]
pub struct Grid {
    pub program: Program,
    pub launch: Launch,
    pub layout: Layout,
    /// The environment's bytes, aligned and padded.
    pub env: Vec<u128>,
    pub blocks: u32,
}

/// The defaults are for a device whose memory is the host's. Copies check their bounds, and must
/// not be made while a launch runs, except by [`peek`](Self::peek).
pub trait Executor: Send {
    fn device(&self) -> &Device;

    /// Makes `program` ready to launch, and returns how many of its blocks run at once.
    fn load(&mut self, program: &Program, layout: &Layout) -> Result<u32>;

    /// How the device holds a launch of `blocks` blocks of a loaded program.
    fn residency(&mut self, _: &Program, layout: &Layout, blocks: u32) -> Result<Residency> {
        Ok(Residency::unlimited(blocks, layout.block.warps))
    }

    /// # Safety
    /// The memory that the launch describes is allocated, is as the `abi` module says, and is
    /// left alone until [`wait`](Self::wait) has returned true or an error.
    unsafe fn launch(&mut self, grid: Grid) -> Result<()>;

    /// Whether the launch has ended. It returns after about `patience` if not.
    fn wait(&mut self, patience: Duration) -> Result<bool>;

    /// The record that the device checks handles against, if it does.
    fn sanitizer(&mut self) -> Option<&mut Sanitizer> {
        None
    }

    /// Whether another runtime is waiting for the launch to end.
    fn is_wanted(&self) -> bool {
        false
    }

    /// Memory of unspecified contents, aligned to 128 bytes.
    fn allocate(&mut self, bytes: u64) -> Result<Allocation> {
        Allocation::on_host(bytes)
    }

    /// Zeroed host memory that the device reaches at the same address.
    fn allocate_mapped(&mut self, bytes: u64) -> Result<Allocation> {
        Allocation::on_host(bytes)
    }

    /// New memory that starts with the first `kept` bytes of `old`.
    fn reallocate(&mut self, old: &Allocation, bytes: u64, kept: u64) -> Result<Allocation> {
        let new = self.allocate(bytes)?;
        // SAFETY: both ranges are checked, and are in different allocations on the host.
        unsafe { new.host_range(0, kept).copy_from_nonoverlapping(old.host_range(0, kept), kept as usize) };
        Ok(new)
    }

    fn upload(&mut self, to: &Allocation, offset: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the range is checked, and no launch is running.
        unsafe {
            to.host_range(offset, bytes.len() as u64).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        Ok(())
    }

    fn download(&mut self, from: &Allocation, offset: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the range is checked, and no launch is running.
        unsafe {
            from.host_range(offset, bytes.len() as u64)
                .copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len())
        };
        Ok(())
    }

    fn zero(&mut self, memory: &Allocation, offset: u64, bytes: u64) -> Result<()> {
        // SAFETY: the range is checked, and no launch is running.
        unsafe { memory.host_range(offset, bytes).write_bytes(0, bytes as usize) };
        Ok(())
    }

    /// Reads whole 64-bit words that a running launch writes atomically. Each may be stale.
    fn peek(&mut self, from: &Allocation, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let start = from.host_range(offset, bytes.len() as u64);
        assert!(offset.is_multiple_of(8) && bytes.len().is_multiple_of(8));
        for (index, word) in bytes.chunks_exact_mut(8).enumerate() {
            // SAFETY: the range is checked and aligned, and workers write it in atomic words.
            let cell = unsafe { AtomicU64::from_ptr(start.cast::<u64>().add(index)) };
            word.copy_from_slice(&cell.load(Ordering::Relaxed).to_ne_bytes());
        }
        Ok(())
    }
}

pub fn start(device: crate::Device, number: u32, options: &Options) -> Result<Box<dyn Executor>> {
    match device {
        #[cfg(feature = "cuda")]
        crate::Device::Cuda(index) => Ok(Box::new(cuda::Cuda::new(index)?)),
        #[cfg(not(feature = "cuda"))]
        crate::Device::Cuda(_) => Err(crate::Error::CudaNotBuilt),
        crate::Device::Cpu => Ok(Box::new(cpu::Cpu::new(options.threads))),
        crate::Device::Sim => Ok(Box::new(sim::Sim::new(options.seed, number))),
    }
}
