//! The `no_std` half of swingletree: what a graph is written with, and the scheduler that runs it.
//!
//! Programs depend on the `swingletree` crate, which re-exports the items at this crate's root.
//! The hidden modules are the contract with that crate, and change with it.

#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(asm_experimental_arch, core_intrinsics, link_llvm_intrinsics),
    allow(internal_features)
)]

mod cells;
mod graph;
mod group;
mod join;
mod procedure;
mod racy;
pub mod rounding;
mod task;
mod totals;

#[doc(hidden)]
pub mod abi;
#[doc(hidden)]
pub mod handle;
#[doc(hidden)]
pub mod hardware;
#[doc(hidden)]
pub mod hooks;
#[doc(hidden)]
pub mod layout;
#[doc(hidden)]
pub mod list;
#[doc(hidden)]
pub mod print;
#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
pub mod ptx;
#[doc(hidden)]
pub mod scheduler;
#[doc(hidden)]
pub mod tape;
#[doc(hidden)]
pub mod text;

pub use cells::{Cells, Integer, Number};
pub use graph::{Graph, Lists};
pub use group::{Ballot, Group};
pub use handle::{Buffer, Input};
pub use join::{Join, Reply};
pub use procedure::{Kind, Luggage, Order, Procedure, Scratch, Threads};
pub use task::Task;
pub use totals::Totals;

#[doc(hidden)]
pub use {procedure::Porter, static_assertions};

mod sealed {
    pub trait Sealed {}
}
