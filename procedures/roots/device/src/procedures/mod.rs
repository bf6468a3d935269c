//! The graphs of a search, and their contract with the host.
//!
//! ```text
//! one variable   Narrow -> Narrow
//! a system       Begin -> Contract -> Contract, Newton;  Newton -> Contract
//! ```
//!
//! A job solves consecutive steps of a sweep, its *problems*, which differ in the value of the parameter.

mod boxes;
mod env;
mod lanes;
mod line;
mod search;
mod source;
pub mod teams;

pub use self::boxes::{Begin, Contract, Newton, NewtonScratch, Region};
pub use self::env::{BoxPayload, BoxSide, Code, Env, Status};
pub use self::line::{BUFFERED_ROOTS, Narrow};
pub use self::search::Search;
pub use self::source::{Rust, Source, Text};
pub use crate::scratch::Register;
