//! The graphs that measure the scheduler itself.

pub mod bfs;
pub mod fib;
pub mod generate;
pub mod mixed;
pub mod queens;
pub mod sweep;
pub mod tree;
