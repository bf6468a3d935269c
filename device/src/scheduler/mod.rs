//! The persistent scheduler. The GPU, the simulator and the CPU all run this code.
//!
//! A *worker* is a warp, or on the CPU a thread. It keeps a stack of tasks for each procedure. It runs a
//! *batch* of one procedure's tasks at once, and batch after batch for a *time slice*. Between time slices
//! it *polls*: it checks for a stop, and donates tasks to idle workers.
//!
//! Each module may use only those above it:
//!
//! | module | holds |
//! |---|---|
//! | `mem` | typed views of shared and global memory |
//! | `sync` | votes, shuffles, barriers, and how a launch stops or fails |
//! | `alloc` | free lists, the chunk pool, the heap, join frames |
//! | `queue` | a worker's stacks, priority order, buckets, overflow, and which procedure runs next |
//! | `trace` | the profiler's counters and events |
//! | `balance` | mailboxes, donations, termination detection, the lowest bucket, the link to the host |
//! | `exec` | running batches: the task's context, spawn, reply, teams |
//! | `main_loop` | choose, run, poll, idle |
//!
//! A function's comment says which lanes call it: *all lanes* together, the *first lane* between two
//! syncs, or *any lane* from divergent code.

mod alloc;
mod balance;
mod exec;
mod main_loop;
mod mem;
mod queue;
mod sync;
mod trace;

pub use main_loop::work;
pub use mem::{Memory, Origins, prepare_block};
pub use sync::Warp;

/// The protocols between threads. They need only atomics, so the tests run them under `loom`.
pub mod protocols {
    pub use super::alloc::heap::{OwnerCount, Rounds};
    pub use super::alloc::{FreeList, JoinCounter};
    pub use super::balance::{Mailboxes, TerminationDetector, Wake};
    pub use super::sync::{StopSignal, TeamClaims, TeamRequest};
}
