//! The part of the solver that runs on the device. It uses `core` alone.
//!
//! A group of [`Lanes`] works on one search node, whose state is an array of [`Cells`]:
//! [`Space::propagate`] narrows the domains to a fixpoint, [`Space::branch`] picks a [`Decision`], and
//! [`Space::decide`] applies it or its opposite. The model is a [`Program`] of read-only plain data.
//!
//! # Why lanes may race
//!
//! While propagators run, a cell only ever moves one way: bounds tighten and bits are cleared. A stale
//! read therefore describes a wider domain, from which a propagator deduces less but nothing false.
//! Each change also raises an event, which wakes the propagator again. Two lanes can together empty a
//! domain without either noticing; the engine finds that when it handles the events.

mod branch;
mod engine;
mod holes;
mod lanes;
mod program;
mod propagators;
mod space;

pub use branch::{Branch, Decision, Phase, ValueChoice, VariableChoice};
pub use engine::Outcome;
pub use lanes::{Cells, Lanes, Solo};
pub use program::{Holes, Kind, Layout, Link, Program, Propagator, Term, View, Watch};
pub use space::Space;
