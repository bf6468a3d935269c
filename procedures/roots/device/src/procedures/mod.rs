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
mod line;
mod scratch;
mod search;
mod source;

pub use self::boxes::{Begin, Contract, Newton, NewtonScratch};
pub use self::env::{BoxPayload, BoxSide, Code, Env, Status};
pub use self::line::{BUFFERED_ROOTS, Narrow};
pub use self::scratch::Register;
pub use self::search::Search;
pub use self::source::{Rust, Source, Text};
