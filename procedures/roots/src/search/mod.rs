//! Running a search on a runtime.

mod batch;
mod compiled;
mod found;
mod job;
mod settings;
mod solve;
mod text;

pub use self::batch::Batch;
pub use self::compiled::Compiled;
pub use self::settings::{Ending, Limits, Settings, Start};
pub use self::solve::{Listener, Solve};
pub use self::text::{describe, graphs};
