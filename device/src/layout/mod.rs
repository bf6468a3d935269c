//! From a graph's list of procedures to the bytes of a block, all in `const fn`.
//!
//! An [`Outline`] holds what is the same on every machine. [`Layout::plan`] fits it to a [`Target`].

mod check;
mod outline;
mod plan;
mod target;

pub use check::{Needs, Spawns};
pub use outline::{Outline, Shape, Span};
pub use plan::{BlockLayout, DoesNotFit, Layout, StackLayout};
pub use target::Target;

pub const MAX_PROCEDURES: usize = 32;
pub const MAX_PHASES: usize = 32;
pub const MAX_PAYLOAD_BYTES: u32 = 1024;
pub const MAX_ENV_BYTES: u32 = 2048;
pub const MAX_BLOCK_THREADS: u32 = 1024;
/// The threads of a warp.
pub const WARP: u32 = 32;
/// The words that each warp of a team has for group operations: two rows, used in turn.
pub const TEAM_WORDS: u32 = 2 * WARP;

/// `for index in 0..count`, which `const fn` lacks.
macro_rules! each {
    ($index:ident < $count:expr, $body:block) => {
        let mut next = 0;
        while next < $count {
            let $index = next;
            next += 1;
            $body
        }
    };
}
use each;

const fn min(a: u32, b: u32) -> u32 {
    if a < b { a } else { b }
}

const fn max(a: u32, b: u32) -> u32 {
    if a > b { a } else { b }
}
