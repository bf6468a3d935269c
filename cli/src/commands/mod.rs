//! One module for each subcommand.

pub mod compare;
pub mod completions;
pub mod count;
pub mod doctor;
pub mod graph;
pub mod new;
pub mod queens;
pub mod resume;
pub mod roots;
pub mod solve;
pub mod uts;
