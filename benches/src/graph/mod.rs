//! The graphs that measure the scheduler itself.

pub mod deep_search;
pub mod fib;
pub mod generate;
pub mod groups;
pub mod hash_insert;
pub mod heavy;
pub mod mixed;
pub mod queens;
pub mod shortest_paths;
pub mod sweep;
pub mod tree;
pub mod wide_search;
