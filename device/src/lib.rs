//! The `no_std` half of swingletree: what a graph is written with, and the scheduler that runs it.
//!
//! Programs depend on the `swingletree` crate, which re-exports the items at this crate's root.
//! The hidden modules are the contract with that crate, and change with it. Each may use only those above it:
//!
//! | module | holds |
//! |---|---|
//! | `limits`, `const_fn`, `sealed`, `rounding`, `math`, `constant` | constants and small tools |
//! | `memory` | handles, and the checked cells that they give |
//! | `abi` | the memory that the host and the workers share |
//! | `containers` | hash tables and vectors, without their types |
//! | `api` | procedures, tasks and graphs, and what is known of them at compile time |
//! | `layout` | fits a graph to a block's shared memory |
//! | `hardware` | what the scheduler needs from a machine |
//! | `scheduler` | the persistent scheduler |
//! | `ptx` | the hardware of an NVIDIA GPU, and the kernel's entry |
//! | `print` | `print_line!` |

#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(asm_experimental_arch, core_float_math, core_intrinsics, link_llvm_intrinsics, rustc_attrs),
    allow(internal_features)
)]

mod const_fn;
pub mod math;
pub mod rounding;

#[doc(hidden)]
pub mod abi;
#[doc(hidden)]
pub mod api;
#[doc(hidden)]
pub mod constant;
#[doc(hidden)]
pub mod containers;
#[doc(hidden)]
pub mod hardware;
#[doc(hidden)]
pub mod layout;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod memory;
#[doc(hidden)]
pub mod print;
#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
pub mod ptx;
#[doc(hidden)]
pub mod scheduler;

#[doc(hidden)]
pub use api::encoding;
#[doc(inline)]
pub use api::{
    Ballot, CounterId, Each, Extremes, Graph, Group, Join, Kind, Lists, Luggage, MapView, Order, Payload,
    Permit, Procedure, Reply, Scratch, SetView, SpanId, Task, TaskOf, Threads, Totals, VectorView,
};
#[doc(inline)]
pub use constant::Constant;
#[doc(inline)]
pub use memory::{
    Buffer, Cells, Exchangeable, Input, Integer, Map, Number, Set, Shared, SharedView, Vector, fence,
};
#[doc(inline)]
pub use swingletree_macros::{Payload, Totals, procedure};

mod sealed {
    pub trait Sealed {}
}
