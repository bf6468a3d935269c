//! Every root of a system of equations in a box, with proof, by interval methods.
//!
//! ```
//! use swingletree::{Backend, Options, Runtime};
//! use swingletree_roots::{Class, Problem, Settings, Solve};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut runtime = Runtime::with(Options::on(Backend::Cpu))?;
//! let problem = Problem::from_equations("x^2 + y^2 = 1; y = x", "x=-1..1 y=-1..1", None)?;
//! let roots = problem.solve(&mut runtime, &Settings::default())?;
//! assert_eq!(roots.of(Class::Unique).len(), 2);
//! # Ok(())
//! # }
//! ```
//!
//! Data flows one way. A [`Problem`] is read from text, or a [`Compiled`] system is written in Rust. The
//! procedures in [`graph`] search it, and leave a [`Paving`]: boxes that together hold every root. The host
//! makes that into [`Roots`], which [`output`] prints and draws.

mod constraint;
pub mod decimal;
mod domain;
mod elimination;
mod error;
mod expression;
mod factoring;
mod fraction;
pub mod graph;
mod input;
mod model;
mod network;
pub mod output;
mod paving;
mod problem;
mod program;
mod search;
mod tails;

pub use domain::{Sweep, SweepOptions, Variable};
pub use error::{Cause, InputError, Origin};
pub use input::MAX_INPUT_BYTES;
#[doc(hidden)]
pub use network::Tables;
pub use paving::{Class, Diagnosis, Paving, Region, Roots};
pub use problem::Problem;
pub use search::{Batch, Compiled, Ending, Limits, Listener, Settings, Solve, Start, describe, graphs};
