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
//! procedures in [`graph`] search it and yield [`Findings`]; those are settled into [`Roots`], which
//! [`output`] prints and draws.

pub mod decimal;
mod elimination;
mod expression;
mod findings;
mod fraction;
pub mod graph;
mod input;
pub mod output;
mod problem;
mod program;
mod search;

pub use findings::{Class, Findings, Limits, Region, Roots};
pub use input::{Cause, InputError, MAX_INPUT_BYTES, Origin};
pub use problem::{Problem, Sweep, SweepOptions, Variable};
pub use search::{Batch, Compiled, Ending, Listener, Settings, Solve, Start, describe, graphs};
