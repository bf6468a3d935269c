//! Every root of a system of equations in a box, with proof, by interval methods.
//!
//! Data flows one way. A [`Problem`] is read from text and compiled; the steps in [`graph`] search it
//! and yield [`Findings`]; those are settled into [`Roots`], which [`output`] prints and draws.

pub mod decimal;
mod elimination;
mod expression;
mod findings;
pub mod graph;
mod input;
pub mod output;
mod problem;
mod program;

pub use findings::{Class, Findings, Limits, Region, Roots};
pub use input::{Cause, InputError, MAX_INPUT_BYTES, Origin};
pub use problem::{Problem, Sweep, SweepOptions, Variable};
