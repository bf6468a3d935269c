//! How a worker writes the [trace buffer](crate::abi::trace). Unless the machine
//! [traces](crate::hardware::Hardware::traces), none of this is compiled.
//!
//! A worker *marks* the end of each thing that it does, and the time since its last mark goes to that. Within
//! a time slice it makes no mark, and only counts in registers.

mod counters;
mod divergence;
pub mod events;
mod stopwatch;
mod writer;

pub use counters::{Counters, Counts};
