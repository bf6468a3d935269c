//! A task-scheduling runtime for GPUs. One persistent kernel runs tasks, and tasks spawn more.
//!
//! A [`procedure`] is one kind of task, and [`graph!`] lists the procedures that run together.
//! A [`Runtime`] runs a graph as a [`Job`], on a GPU, on the CPU, or in a simulator.
//!
//! ```
//! use swingletree::{Runtime, Task, graph, procedure};
//!
//! #[procedure(Leaves)]
//! fn halve(size: u32, task: &impl Task) {
//!     if size == 1 {
//!         return task.accumulate(1);
//!     }
//!     task.spawn::<Halve>(size / 2);
//!     task.spawn::<Halve>(size - size / 2);
//! }
//!
//! graph! { Leaves { totals: u64, procedures: [Halve] } }
//!
//! # fn main() -> Result<(), swingletree::Error> {
//! # let mut runtime = Runtime::with(swingletree::Options::on(swingletree::Backend::Cpu))?;
//! let outcome = runtime.job::<Leaves>(()).spawn::<Halve>([1000]).run()?;
//! assert_eq!(outcome.totals, 1000);
//! # Ok(())
//! # }
//! ```
//!
//! # The crate's layers
//!
//! For those who change it. Each module may use only those above it:
//!
//! | module | holds |
//! |---|---|
//! | `error`, `options`, `snapshot`, `stream` | plain types |
//! | `describe`, `outcome`, `remote` | more of them, and the handle that stops a job |
//! | `profile` | where the time went |
//! | `state` | a stopped job as data: tasks, frames, heap, arrays |
//! | `backend` | the GPU, the CPU and the simulator behind one trait |
//! | `interop` | other libraries' memory, and ours as a tensor |
//! | `any_graph`, `device` | a graph without its types; one device and its memory |
//! | `launch` | one job on one device: start, poll, stop and drain its kernel |
//! | `checkpoint`, `cluster` | save a job's state, or share it among devices |
//! | `coordinator` | the loop that decides what happens next |
//! | `api` | `Runtime`, `Job`, `Feeder`, `Cluster` |

mod any_graph;
mod api;
mod backend;
mod checkpoint;
mod cluster;
mod coordinator;
mod describe;
mod device;
mod error;
pub mod interop;
mod launch;
mod options;
mod outcome;
pub mod profile;
mod remote;
mod snapshot;
mod state;
mod stream;

pub use any_graph::AnyGraph;
pub use api::{Cluster, Container, Feeder, Job, Running, Runtime, simulate};
pub use backend::gpus;
pub use checkpoint::Checkpoint;
pub use describe::{Description, Gpu, ProcedureDescription, describe};
pub use error::{Error, Result};
pub use options::{Backend, Device, Options};
pub use outcome::{DeviceStats, End, Outcome, Progress, Stats};
pub use remote::Remote;
pub use snapshot::{ProcedureSnapshot, Snapshot};
#[doc(hidden)]
pub use swingletree_device::encoding;
pub use swingletree_device::{
    Ballot, Buffer, Cells, Constant, CounterId, Each, Exchangeable, Extremes, Graph, Group, Input, Integer,
    Join, Kind, Lists, Luggage, Map, MapView, Number, Order, Payload, Permit, Procedure, Reply, Scratch, Set,
    SetView, Shared, SharedView, SpanId, Task, TaskOf, Threads, Totals, Vector, VectorView, constant, fence,
    graph, math, print_line, procedure, rounding,
};
