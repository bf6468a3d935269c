//! Memory as an author sees it.

mod atomic;
mod cells;
mod container_handle;
mod handle;
mod hooks;
mod racy;
mod shared;

pub use atomic::fence;
pub use cells::{Cells, Exchangeable, Integer, Number};
pub use container_handle::{Map, Set, Vector};
pub use handle::{Address, Buffer, Extent, Input};
pub use hooks::{Hooks, Simulator};
pub use shared::{COUNT_CELL, COUNTER_LEN, Shared, SharedView};
