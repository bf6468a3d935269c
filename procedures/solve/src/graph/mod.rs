//! The part of the solver that runs on the device. It is `no_std`.
//!
//! A group of [`Lanes`] works on one search node, whose state is an array of [`Cells`]:
//! [`Space::propagate`] narrows the domains to a fixpoint, [`Space::branch`] picks a [`Decision`], and
//! [`Space::decide`] applies it or its opposite. The model is a [`Program`] of read-only plain data.
//! The procedures in [`search`] do that for a whole tree.
//!
//! # Why lanes may race
//!
//! While propagators run, a cell only ever moves one way: bounds tighten and bits are cleared. A stale
//! read therefore describes a wider domain, from which a propagator deduces less but nothing false.
//! Each change also raises an event, which wakes the propagator again. Two lanes can together empty a
//! domain without either noticing, and a bound may be left on a hole; the engine sees to both when it
//! handles the events.
//!
//! # Inlining
//!
//! On a GPU, whatever has its address passed to a call lives in slow local memory, so there everything
//! is inlined. The host's compiler is left to choose for the larger functions, which saves it minutes.

mod array;
mod branch;
mod engine;
mod holes;
mod lanes;
mod program;
mod propagators;
pub mod search;
mod space;

pub use array::Array;
pub use branch::{Branch, Decision, Phase, ValueChoice, VariableChoice};
pub use engine::Outcome;
pub use lanes::{Cells, Lanes, Solo};
pub use program::{Holes, Kind, Layout, Link, Program, Propagator, Term, View, Watch};
pub use space::Space;

const ON_GPU: bool = cfg!(target_arch = "nvptx64");
