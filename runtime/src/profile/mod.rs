//! What a runtime records with [`Options::profile`](crate::Options::profile).
//!
//! The `swingletree-profile` crate turns it into tables, findings, a trace and a page.
//!
//! Time is in nanoseconds, on an axis that lays all launches end to end. It is cut into
//! [columns](Profile::column) that widen as it goes on. A series has a value for each column: the
//! integral over that column of a number of warps or of tasks. It may end early, where the rest is zero.

mod code;
mod contribution;
mod data;
mod launch;
mod nvtx;
mod trace;

pub use code::{Code, ProcedureCode};
pub(crate) use contribution::Contribution;
pub(crate) use data::SCALE;
pub use data::{GraphProfile, Load, ProcedureProfile, Profile, Residency, SpanProfile};
pub use launch::{Period, Stages};
pub(crate) use nvtx::NvtxRange;
pub(crate) use trace::Trace;
