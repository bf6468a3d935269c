//! The graphs that measure the scheduler itself.

pub mod fib;
pub mod tree;
