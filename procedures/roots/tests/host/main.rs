//! The tests that need only the CPU. They are one program, which links faster than many.

mod bad_spots;
mod checkpoints;
#[path = "../common/mod.rs"]
mod common;
mod contractors;
mod enclosure;
#[path = "../oracle/mod.rs"]
mod oracle;
mod search;
mod steps;
mod text;
