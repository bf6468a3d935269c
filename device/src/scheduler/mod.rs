//! The persistent scheduler. The GPU, the simulator and the CPU all run this code.
//!
//! A worker is a warp, or on the CPU a thread. It keeps a `stack` for each procedure, and runs them
//! in bursts. Between bursts it looks round, and gives work to idle workers through the
//! [`exchange`], which also detects the end.

mod answer;
mod burst;
mod child;
mod choice;
mod context;
pub mod exchange;
mod frames;
mod free_list;
mod gift;
mod group;
mod heap;
mod host;
mod idle;
mod look;
mod memory;
mod moves;
mod overflow;
mod pace;
mod pool;
mod priority;
mod record;
mod spawn;
mod stack;
pub(crate) mod state;
mod team;
mod vigil;
mod warp;
mod window;
mod words;
mod worker;

pub use memory::{Warp, prepare_block};
pub use worker::work;
