//! The graphs, on every back end.

#[path = "../common/mod.rs"]
mod common;
mod functions;
mod operations;
#[path = "../oracle/mod.rs"]
mod oracle;
mod planted;
mod searches;
