//! Running a search on a runtime.

mod batch;
mod by_lane;
mod by_team;
mod coarse;
mod compiled;
mod found;
mod job;
mod migration;
mod settings;
mod solve;
mod text;

pub use self::batch::Batch;
pub use self::compiled::Compiled;
pub use self::settings::{Ending, Limits, Settings, Start};
pub use self::solve::{Listener, Solve};
pub use self::text::{describe, graphs};
