//! One device, and its memory.

mod arena;
pub mod arrays;
mod config;
pub mod containers;
mod context;
pub mod heap_memory;
mod layouts;
mod link;
mod sampler;
mod segments;
mod tracer;
mod workspace;

pub use arena::Arena;
pub use config::{ControlMap, LaunchConfig};
pub use context::{Area, DeviceContext};
