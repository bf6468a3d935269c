//! How a worker writes the [trace buffer](crate::abi::trace). Unless the machine
//! [traces](crate::hardware::Hardware::traces), none of this is compiled.
//!
//! A worker *marks* the end of each thing that it does, and the time since its last mark goes to that.

mod counters;
pub mod events;
mod writer;

pub use counters::{Counters, Counts};
