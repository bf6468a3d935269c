//! A task-scheduling runtime for GPUs. One persistent kernel runs tasks, and tasks spawn more.
//!
//! A [`Procedure`] is one kind of task, and [`graph!`] lists the procedures that run together.
//! A [`Runtime`] runs a graph as a [`Job`], on a GPU, on the CPU, or in a simulator.
//!
//! ```
//! use swingletree::{Procedure, Runtime, Task, graph};
//!
//! struct Halve;
//!
//! impl Procedure for Halve {
//!     type Graph = Leaves;
//!     type Payload = u32;
//!     type Scratch = ();
//!
//!     fn run(size: u32, task: &impl Task<Self>) {
//!         if size == 1 {
//!             return task.accumulate(1);
//!         }
//!         task.spawn::<Halve>(size / 2);
//!         task.spawn::<Halve>(size - size / 2);
//!     }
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

mod any_graph;
mod arena;
mod arrays;
mod checkpoint;
mod describe;
mod error;
mod executor;
mod fleet;
mod host;
mod job;
mod layouts;
mod options;
pub mod profile;
mod runtime;
mod simulate;
mod site;
mod workspace;

pub use any_graph::AnyGraph;
pub use checkpoint::Checkpoint;
pub use describe::{Description, Gpu, ProcedureDescription, describe, gpus};
pub use error::{Error, Result};
pub use fleet::Cluster;
pub use job::{DeviceStats, End, Feeder, Job, Outcome, ProcedureSnapshot, Progress, Remote, Snapshot, Stats};
pub use options::{Backend, Device, Options};
pub use runtime::Runtime;
pub use simulate::simulate;
pub use swingletree_device::{
    Ballot, Buffer, Cells, Graph, Group, Input, Integer, Join, Kind, Lists, Luggage, Number, Order,
    Procedure, Reply, Scratch, Task, Threads, Totals, graph, print_line, rounding,
};
