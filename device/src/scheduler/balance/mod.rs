//! Moves tasks from busy workers and the host to idle workers, and detects when none is left.

pub mod donation;
pub mod host;
pub mod idle;
pub mod intervals;
pub mod lowest_bucket;
mod mailboxes;
pub mod poll;
mod termination;
mod yield_check;

pub use mailboxes::{Mailboxes, Wake};
pub use termination::TerminationDetector;
pub use yield_check::YieldCheck;
