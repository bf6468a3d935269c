//! One module for each subcommand.

pub mod doctor;
pub mod graph;
pub mod queens;
pub mod solve;
pub mod uts;
