//! A complete propagate-and-search solver for FlatZinc.
//!
//! Data flows one way: [`read`] gives a [`Model`], [`compile`] turns that into a [`Plan`] of flat arrays,
//! the code in [`graph`] searches it, and a [`Reporter`] checks and prints what the search finds.
//!
//! ```
//! let model = swingletree_solve::read(b"var 1..3: x; constraint int_lt(2, x); solve satisfy;")?;
//! assert!(model.check(&[3]).is_ok());
//! assert!(model.check(&[2]).is_err());
//! # Ok::<(), swingletree_solve::InputError>(())
//! ```

mod check;
mod compile;
mod domain;
mod error;
mod flatzinc;
pub mod graph;
pub mod limits;
mod model;
mod register;
mod report;

pub use check::Violation;
pub use compile::{CompileOptions, Plan, compile};
pub use error::{Cause, InputError, Warning};
pub use flatzinc::read;
pub use model::Model;
pub use register::{RegisterError, register, user_solver_folder};
pub use report::{ERROR_MARKER, Ending, ReportError, ReportOptions, Reporter, Statistics, Status};
