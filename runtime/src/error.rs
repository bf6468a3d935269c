//! What can go wrong.

use std::path::PathBuf;
use std::{fmt, io};

use bytesize::ByteSize;
use swingletree_device::Order;
use swingletree_device::layout::DoesNotFit;

use crate::options::Device;

/// The result of anything that a [`Runtime`](crate::Runtime) does.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a runtime could not start, or a job could not finish. The runtime can run another job
/// after any of these but [`Cuda`](Self::Cuda).
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("this build has no GPU back end; build it with `--features cuda`, or choose the `cpu` back end")]
    CudaNotBuilt,

    #[error("no usable GPU: {reason}")]
    NoGpu { reason: String },

    #[error("there is no GPU {index}; this machine has {count}, numbered from 0")]
    NoSuchDevice { index: u32, count: u32 },

    #[error(
        "the graph `{graph}` has no GPU kernel; name its module in `build.rs` with `swingletree_builder::Kernels`"
    )]
    NoKernel { graph: &'static str },

    #[error(
        "the kernel of `{graph}` was built from other sizes than the host's; no type in a graph may depend on `cfg`"
    )]
    KernelMismatch { graph: &'static str },

    #[error("the job of `{graph}` {why} before all its tasks had run")]
    Incomplete { graph: &'static str, why: &'static str },

    #[error("`Options::share` is {share}, but must be above 0 and at most 1")]
    BadShare { share: f64 },

    #[error(transparent)]
    Borrow(#[from] BorrowError),

    #[error("cannot use the stream: {reason}")]
    Stream { reason: &'static str },

    #[error("the CUDA driver failed to {action}: {reason}")]
    Cuda { action: &'static str, reason: String },

    #[error("`{procedure}` panicked at {file}:{line}{}{message}", if message.is_empty() { "" } else { ": " })]
    Panic { procedure: &'static str, file: String, line: u32, message: String },

    #[error("the threads of `{procedure}` disagree about a group operation: {detail}")]
    Diverged { procedure: &'static str, detail: String },

    #[error("the simulation with seed {seed} can make no progress: {detail}")]
    Hang { seed: u64, detail: String },

    #[error(
        "`{procedure}` needs {scratch} of scratch, which does not fit in the {available} of shared memory that a block has on this device"
    )]
    ScratchTooLarge { procedure: &'static str, scratch: ByteSize, available: ByteSize },

    #[error(
        "the tables of `{graph}` take {tables}, which with its stacks and scratch is more than the {available} of shared memory that a block has on this device; take the largest out of `tables`, and use `task.read` for it"
    )]
    TablesTooLarge { graph: &'static str, tables: ByteSize, available: ByteSize },

    #[error(
        "{needed} for {purpose} would pass the memory limit of {limit}; raise `--memory` (`Options::memory`)"
    )]
    OutOfMemory { purpose: &'static str, needed: ByteSize, limit: ByteSize },

    #[error(
        "the device has no room for {needed} more; free some of its memory, or lower `--memory` (`Options::memory`)"
    )]
    Allocation { needed: ByteSize },

    #[error("the runtime has no room for another borrowed or large array; free some of them")]
    TooManyArrays,

    #[error("a runtime holds at most 56 sets, maps and vectors; free some of them")]
    TooManyContainers,

    #[error(
        "the system refuses the simulator a stack for each of {lanes} lanes; lower `--blocks` (`Options::blocks`)"
    )]
    TooManyLanes { lanes: u32 },

    #[error(
        "the {pool} of the task pool ran out in `{procedure}` before the job could pause; raise `--memory` (`Options::memory`, `Options::pool`)"
    )]
    PoolFull { procedure: &'static str, pool: ByteSize },

    #[error(
        "{waiting} tasks of `{procedure}` overflow the host's limit of {limit}; raise `--host-memory` (`Options::host_memory`), or {}",
        if *order == Order::NewestFirst { "spawn fewer of them at once, as `spawn_range` and a `Feeder` do" } else { "run that procedure newest-first" }
    )]
    Backlog { procedure: &'static str, order: Order, waiting: u64, limit: ByteSize },

    #[error(
        "`{procedure}` found no room in the {frames} for waiting joins; raise `--memory` (`Options::memory`)"
    )]
    TooManyJoins { procedure: &'static str, frames: ByteSize },

    #[error(
        "`{procedure}` found no room in the heap of {heap}; if that is its limit, raise `--memory` (`Options::memory`, `Options::heap_limit`); if one batch of tasks has filled it before it could grow, start it larger with `Job::heap`, or use `try_alloc`"
    )]
    HeapFull { procedure: &'static str, heap: ByteSize },

    #[error(
        "the job ran out of tasks while {count} joins still waited; every `Reply` must be answered, and each thread that calls `join` makes one"
    )]
    UnansweredJoins { count: u64 },

    #[error("this job has failed or was cancelled, so it cannot go on")]
    JobOver,

    #[error("`{procedure}` packs a `Buffer` that is not a block of the heap")]
    Luggage { procedure: &'static str },

    #[error("the waiting tasks of `{procedures}` cannot leave their device, because {reason}")]
    Unpackable { procedures: String, reason: String },

    #[error(
        "a task wrote to a `Buffer` on device {device}, where the host would never see it; return results as totals or outputs, declare the buffer with `Job::local` or `Job::per_device`, or use one device"
    )]
    LostWrite { device: u32 },

    #[error("cannot use the checkpoint {}: {reason}", path.display())]
    BadCheckpoint { path: PathBuf, reason: String },

    #[error("cannot write the checkpoint {}: {reason}", path.display())]
    WriteCheckpoint { path: PathBuf, reason: io::Error },

    #[error("this process is one of {ranks} MPI ranks, but was built without `--features mpi`")]
    MpiNotBuilt { ranks: u32 },

    #[error(
        "the launcher started {ranks} ranks, but MPI sees each of them alone; use the `mpirun` of the MPI library that this program was built with, or `srun --mpi=pmix`"
    )]
    MpiMismatch { ranks: u32 },

    #[error("this MPI library does not allow threads (MPI_THREAD_FUNNELED); use one that is built with them")]
    MpiWithoutThreads,

    #[error("the graph `{graph}` is not among those given to `Cluster::serve`")]
    NotServed { graph: String },

    #[error("on rank {rank}: {reason}")]
    Rank { rank: u32, reason: String },
}

/// Why another library's memory cannot be used. It is left as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum BorrowError {
    #[error("the memory is on {}, but is needed on {}; copy it there, or use a runtime on its device", place(*found), place(*wanted))]
    Device { found: Device, wanted: Device },

    #[error("the memory is not of its GPU's primary context; allocate it there, as the CUDA runtime does")]
    Context,

    #[error(
        "the memory at {address:#x} is not aligned to the {alignment} bytes that its elements need; copy it first"
    )]
    Misaligned { address: u64, alignment: usize },

    #[error(
        "the tensor of shape {shape:?} has the strides {strides:?}, so it is not contiguous; make a contiguous copy first"
    )]
    Strided { shape: Vec<i64>, strides: Vec<i64> },

    #[error("the tensor holds {found}, but {wanted} is needed; convert it first")]
    Dtype { found: String, wanted: String },

    #[error(
        "each element is {width} numbers, but the last axes of the shape {shape:?} do not hold that many; reshape it"
    )]
    Shape { shape: Vec<i64>, width: usize },

    #[error("the tensor is read-only; borrow it as an input, or copy it first")]
    ReadOnly,

    #[error(
        "{bytes} bytes at {address:#x} are borrowed already, and one of the two borrows is writable; free the other, or copy one"
    )]
    Overlap { address: u64, bytes: u64 },

    #[error("cannot use the array: {reason}")]
    Malformed { reason: String },
}

fn place(device: Device) -> String {
    if let Device::Cuda(index) = device { format!("GPU {index}") } else { "the host".to_owned() }
}

/// It is the message, since this is what `unwrap` and a failing `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl From<DoesNotFit> for Error {
    fn from(error: DoesNotFit) -> Self {
        let (scratch, available) = (ByteSize(error.scratch_bytes), ByteSize(error.block_bytes.into()));
        Self::ScratchTooLarge { procedure: error.procedure, scratch, available }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backlog_suggests_newest_first_only_to_other_orders() {
        for order in [Order::NewestFirst, Order::OldestFirst, Order::Priority] {
            let text =
                Error::Backlog { procedure: "Wave", order, waiting: 9, limit: ByteSize(1) }.to_string();
            let is_newest_first = order == Order::NewestFirst;
            assert_eq!(
                [text.contains("spawn_range"), !text.contains("newest-first")],
                [is_newest_first; 2],
                "{text}"
            );
        }
    }
}
