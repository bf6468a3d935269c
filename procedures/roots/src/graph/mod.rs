//! Everything that runs on the device. It uses `core` alone and allocates nothing.
//!
//! An [`Evaluator`] gives the ranges and derivatives of equations: [`Interpreter`] for text compiled
//! to a [`Tape`], [`Native`] for a [`System`] written in Rust. One variable is searched by
//! [`Candidate::step`]. A system alternates [`contract`], which is cheap and takes one lane, with
//! [`Workspace::refine`], which shares its linear algebra among many.

mod branching;
mod division;
mod elementary;
mod equations;
mod geometry;
mod interval;
mod lanes;
mod newton;
mod number;
mod operation;
mod projection;
mod rounding;
mod tape;
mod univariate;
mod workspace;

pub use equations::{Contraction, Evaluator, Form, MAX_VARIABLES, Native, System, contract};
pub use geometry::{Grid, Tolerance};
pub use interval::{Bound, Interval};
pub use lanes::{Lanes, OneLane, Registers, Shared};
pub use newton::Verdict;
pub use number::{Arithmetic, Dual, Number};
pub(crate) use operation::Operation;
pub use operation::{Decorated, Decoration};
pub use rounding::DirectedRounding;
pub(crate) use tape::{BANKS, CONSTANT};
pub use tape::{Instruction, Interpreter, Tape};
pub use univariate::{Candidate, Step};
pub use workspace::{Workspace, workspace_cells};
