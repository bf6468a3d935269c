//! One module for each subcommand.

pub mod compare;
pub mod doctor;
pub mod graph;
pub mod queens;
pub mod uts;
