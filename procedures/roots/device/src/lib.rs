//! The `no_std` half of `swingletree-roots`: intervals, the steps of a search, and its procedures.
//!
//! To solve equations written in Rust, implement [`System`] in a graph module and declare its kernel
//! with [`search_graph!`]. `swingletree_roots::Compiled` then runs it.
//!
//! An [`Evaluator`] gives the ranges and derivatives of equations: [`Interpreter`] for text compiled
//! to a [`Tape`], [`Native`] for a [`System`]. One variable is searched by [`Candidate::step`].
//! A system alternates [`contract`], which is cheap and takes one lane, with [`refine`],
//! which shares its linear algebra among many. A larger one is searched as a `network` of shared subexpressions.
//!
//! A *box* has an interval, its *side*, for each variable. A *lane* is one thread of a task.

#![no_std]

mod bound;
mod branching;
mod decoration;
mod dense;
mod elementary;
mod equations;
mod geometry;
mod hopeless;
mod hyperbolic;
mod instruction;
mod interpreter;
mod interval;
mod jet;
mod lanes;
mod lockstep;
mod newton;
mod number;
mod operation;
mod piecewise;
mod power;
mod projection;
mod scratch;
mod tape;
mod univariate;
mod workspace;

#[doc(hidden)]
pub mod network;
#[doc(hidden)]
pub mod procedures;

pub use bound::Bound;
pub use decoration::{Decorated, Decoration};
pub use dense::refine;
pub use equations::{Contraction, Evaluator, Form, MAX_VARIABLES, Native, System, contract};
pub use geometry::{Grid, Tolerance};
pub use instruction::Instruction;
pub use interpreter::Interpreter;
pub use interval::Interval;
pub use lanes::{Lanes, OneLane, Registers, Share, Shared, Team};
pub use newton::Verdict;
pub use number::{Arithmetic, Dual, Number};
pub use tape::Tape;
pub use univariate::{Candidate, Step};
pub use workspace::{Workspace, workspace_cells};
#[doc(hidden)]
pub use {instruction::CONSTANT, operation::Operation, swingletree_device::graph, tape::BANKS};
