//! A complete propagate-and-search solver for FlatZinc.
//!
//! Data flows one way: [`read`] gives a [`Model`], [`compile()`] turns that into a [`Plan`] of flat arrays,
//! [`search()`] runs that on a runtime, and a [`Reporter`] checks and prints what it finds.
//!
//! ```
//! use swingletree::{Backend, Options, Runtime};
//! use swingletree_solve::{Reporter, Start, compile, read};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let model = read(b"var 1..9: x :: output_var; constraint int_mod(x, 4, 3); solve maximize x;")?;
//! let plan = compile(&model, Default::default())?;
//! let (mut runtime, mut out) = (Runtime::with(Options::on(Backend::Cpu))?, Vec::new());
//! let mut reporter = Reporter::new(&model, &plan, Default::default(), &mut out);
//! let (ending, _) = reporter.search(&mut runtime, Start::Plan(&plan), Default::default())?;
//! reporter.finish(ending, None)?;
//! assert_eq!(out, b"x = 7;\n----------\n==========\n");
//! # Ok(())
//! # }
//! ```

mod compile;
mod domain;
mod error;
mod flatzinc;
mod globals;
mod graph;
pub mod limits;
mod model;
mod operand;
mod register;
mod report;
mod search;
mod shape;
mod solutions;

pub use compile::{CompileOptions, Plan, compile};
pub use error::{Cause, InputError, Warning};
pub use flatzinc::read;
pub use model::{Model, Violation};
pub use register::{RegisterError, register, user_solver_folder};
pub use report::{ERROR_MARKER, ReportError, ReportOptions, Reporter, Status, UNKNOWN_MARKER};
pub use search::{Ending, Placement, SearchOptions, Start, Statistics, describe, graphs, search};
