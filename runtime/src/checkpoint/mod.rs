//! Jobs that outlive their process. `docs/checkpoints.md` describes the file.

mod file;
mod lock;
mod reader;
mod saver;

pub use reader::Checkpoint;
pub use saver::{Saver, encode};
