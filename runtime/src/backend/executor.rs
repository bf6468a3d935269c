//! What the runtime needs from a back end.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::time::Duration;

use swingletree_device::abi::{Kernel, Launch};
use swingletree_device::api::GraphInfo;
use swingletree_device::layout::{Layout, Target};

use super::memory::Allocation;
use super::sanitizer::Sanitizer;
use crate::error::Result;
use crate::options::{Backend, Device};
use crate::profile::{Code, Residency};
use crate::stream::Stream;

/// Runs one lane of the warp at `place` in the block `block`, whose shared memory is given.
type LaneBody = unsafe fn(&Grid, shared: *mut u8, block: u32, place: u32);

/// Frees memory once the work that is now on a stream has ended. It may outlive its executor.
pub type Release = Box<dyn FnOnce(Allocation, Stream<'_>) + Send>;

/// Makes a stream wait for the end of a launch.
pub type Fence = Box<dyn FnOnce(Stream<'_>) -> Result<()> + Send>;

/// A graph's code, without its types.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cuda"), expect(dead_code))]
pub struct Program {
    pub graph_info: &'static GraphInfo,
    pub(super) kernels: &'static [Kernel],
    pub(super) is_profiled: bool,
    pub(super) on_cpu: LaneBody,
    pub(super) on_sim: LaneBody,
}

impl Program {
    /// Only of a GPU's kernel is it known whether it has the heap's allocator.
    pub fn may_allocate(&self, backend: Backend) -> bool {
        backend != Backend::Cuda || self.kernels.iter().any(|kernel| kernel.allocates)
    }
}

/// Everything that a launch is given.
#[derive(Clone)]
pub struct Grid {
    pub program: Program,
    pub launch: Launch,
    pub layout: Layout,
    /// The environment's bits, aligned and padded.
    pub env: Vec<u128>,
    pub blocks: u32,
}

/// What does not change about a device.
pub struct DeviceInfo {
    pub device: Device,
    pub backend: Backend,
    pub name: String,
    pub target: Target,
    /// The limit on its memory.
    pub memory: u64,
    /// Whether its driver ends long kernels, or the program has other work on it: `cudaFree` and a kernel's first
    /// launch wait for ours.
    pub needs_short_launches: bool,
    pub shard_workers: u32,
}

/// The defaults are for a device whose memory is the host's. Copies check their bounds, and must
/// not be made while a launch runs, except by [`peek`](Self::peek).
pub trait Executor: Send {
    fn info(&self) -> &DeviceInfo;

    /// What the device offers a block of `program`.
    fn target(&mut self, _: &Program) -> Result<Target> {
        Ok(self.info().target)
    }

    /// Makes `program` ready to launch, and returns how many of its blocks run at once.
    fn load(&mut self, program: &Program, layout: &Layout) -> Result<u32>;

    /// How the device holds a launch of `blocks` blocks of a loaded program.
    fn residency(&mut self, _: &Program, layout: &Layout, blocks: u32) -> Result<Residency> {
        Ok(Residency::unlimited(blocks, layout.block.warps))
    }

    /// What the compiler made of a loaded program, if that is a kernel.
    fn code(&mut self, _: &Program) -> Result<Option<Code>> {
        Ok(None)
    }

    /// # Safety
    /// The memory that the launch describes is allocated, is as the `abi` module says, and is
    /// left alone until [`wait`](Self::wait) has returned true or an error.
    #[allow(unsafe_code)]
    unsafe fn launch(&mut self, grid: Grid) -> Result<()>;

    /// Whether the launch has ended. It returns after about `timeout` if not.
    fn wait(&mut self, timeout: Duration) -> Result<bool>;

    /// The record that the device checks handles against, if it does.
    fn sanitizer(&mut self) -> Option<&mut Sanitizer> {
        None
    }

    /// Whether another runtime is waiting for the launch to end.
    fn is_wanted(&self) -> bool {
        false
    }

    /// Puts all later work after what is now on `stream`. False if it has no streams.
    fn after(&mut self, _: Stream<'_>) -> Result<bool> {
        Ok(false)
    }

    /// Asks for a [`Fence`] of the next launch, if the device has streams. Any further launch fails, until this is
    /// called again.
    fn fence_next_launch(&mut self, _: Option<Sender<Fence>>) {}

    /// Whether a stream waits for the last launch, so that the job cannot go on after a pause.
    fn is_fenced(&self) -> bool {
        false
    }

    /// Waits for the uploads and the zeroing that were asked for.
    fn finish_copies(&mut self) -> Result<()> {
        Ok(())
    }

    /// Makes borrowed memory outlast this device's work on it.
    fn adopt(&mut self, memory: Allocation) -> Allocation {
        memory
    }

    /// Leaves it to the caller to free a GPU's memory, with `cuMemFree`.
    #[cfg(feature = "cuda")]
    fn disown(&mut self, _: Allocation) {}

    /// For memory that goes to another library.
    fn releaser(&self) -> Release {
        Box::new(|memory, _| drop(memory))
    }

    /// Memory of unspecified contents, aligned to 128 bytes. What is freed is kept for a while, so it is quick to
    /// allocate the same again.
    fn allocate(&mut self, bytes: u64) -> Result<Allocation>;

    /// On the host, its pages cost nothing until they are touched.
    fn allocate_zeroed(&mut self, bytes: u64) -> Result<Allocation> {
        Allocation::on_host(bytes)
    }

    /// Zeroed host memory that the device reaches at the same address.
    fn allocate_mapped(&mut self, bytes: u64) -> Result<Allocation> {
        Allocation::on_host(bytes)
    }

    /// New memory that starts with the first `kept` bytes of `old`.
    fn reallocate(&mut self, old: &Allocation, bytes: u64, kept: u64) -> Result<Allocation> {
        let new = self.allocate(bytes)?;
        self.copy((&new, 0), (old, 0), kept).map(|()| new)
    }

    /// Each side is an allocation and an offset in it.
    fn copy(&mut self, to: (&Allocation, u64), from: (&Allocation, u64), bytes: u64) -> Result<()> {
        to.0.copy_from(to.1, from, bytes);
        Ok(())
    }

    fn upload(&mut self, to: &Allocation, offset: u64, bytes: &[u8]) -> Result<()> {
        to.write(offset, bytes);
        Ok(())
    }

    fn download(&mut self, from: &Allocation, offset: u64, bytes: &mut [u8]) -> Result<()> {
        from.read(offset, bytes);
        Ok(())
    }

    fn zero(&mut self, memory: &Allocation, offset: u64, bytes: u64) -> Result<()> {
        memory.zero(offset, bytes);
        Ok(())
    }

    /// Reads whole 64-bit words that a running launch writes atomically. Each may be stale, as far back as the
    /// zero that it began as.
    fn peek(&mut self, from: &Allocation, offset: u64, bytes: &mut [u8]) -> Result<()> {
        for (offset, word) in (offset..).step_by(8).zip(bytes.chunks_mut(8)) {
            word.copy_from_slice(&from.atomic(offset).load(Relaxed).to_ne_bytes());
        }
        Ok(())
    }
}
