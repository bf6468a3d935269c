//! Each test here is written once, and runs on the CPU, in the simulator and on a GPU.
//!
//! | variable | meaning |
//! |---|---|
//! | `SUITE_SEEDS` | the simulator's seeds, as `7..8` to replay one or `0..100` to search; `0..4` by default |
//! | `SUITE_BLOCKS` | the blocks of a launch on `sim` or a GPU. A GPU then has smaller jobs and one kernel at a time, for `compute-sanitizer` |
//! | `SUITE_PATIENCE` | the seconds after which one run of a test counts as hung; 300 by default |

#[macro_use]
mod machine;

mod bounded;
mod buckets;
mod checkpoints;
mod containers;
mod derived;
mod devices;
mod each;
mod faults;
mod groups;
mod heap;
mod joins;
mod little_memory;
mod long;
mod marks;
mod math;
mod memory;
mod messages;
mod misuse;
mod orders;
mod pairs;
mod pausing;
mod phases;
mod ranges;
mod small;
mod tables;
mod talk;
mod trees;
