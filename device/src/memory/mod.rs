//! Memory as an author sees it.

mod cells;
mod handle;
mod hooks;
mod racy;

pub use cells::{Cells, Integer, Number};
pub use handle::{Address, Buffer, Extent, Input};
pub use hooks::{Hooks, Simulator};
