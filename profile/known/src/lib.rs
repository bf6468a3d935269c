//! Graphs of known occupancy, against which the profiler is tested.

mod graph;

pub use graph::*;
