//! Graphs for the tests of `swingletree-roots`. A kernel needs a build script, and so a crate.

pub mod graph;
