//! The part of the solver that runs on the device. It is `no_std`.
//!
//! The model is a [`Program`](program::Program) of read-only plain data. A search node is an array of 32-bit
//! [`Cells`](cells::Cells), on which a group of [`Lanes`](lanes::Lanes) works together:
//!
//! | module | job |
//! |---|---|
//! | [`space`] | reads and narrows the node's domains |
//! | [`propagators`] | says what each constraint rules out |
//! | [`scan`], [`engine`] | runs propagators until none has anything to remove |
//! | [`branch`], [`split`], [`decision`] | picks a variable and its values, and applies that |
//! | [`objective`] | bounds what is minimised |
//! | [`violation`] | says by how much a full assignment breaks the constraints, for local search |
//! | [`heuristics`] | lists the heuristics that may run beside the complete search |
//! | [`search`] | does all that for a whole tree, as swingletree's procedures |
//!
//! # Why lanes may race
//!
//! While propagators run, a cell only ever moves one way: bounds tighten and bits are cleared. A stale
//! read therefore describes a wider domain, from which a propagator deduces less but nothing false.
//! Each change also raises an event, which schedules the propagator again. Two lanes can together empty a
//! domain without either noticing, and a bound may be left on a removed value; the engine checks for both
//! when it handles the events.
//!
//! # Inlining
//!
//! On a GPU, whatever has its address passed to a call lives in slow local memory, so there everything
//! is inlined. The host's compiler is left to choose for the larger functions, which saves it minutes.

pub mod array;
pub mod branch;
pub mod cells;
pub mod decision;
pub mod engine;
pub mod heuristics;
pub mod index_check;
mod interval;
pub mod lanes;
pub mod objective;
pub mod program;
mod propagators;
mod random;
pub mod scan;
pub mod search;
pub mod space;
mod split;
pub mod strategy;
pub mod violation;
