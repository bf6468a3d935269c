//! The CPU: each thread is a worker of one lane.

mod executor;
mod hardware;

pub use executor::{Cpu, cores};
pub use hardware::Thread;
