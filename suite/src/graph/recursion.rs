//! A procedure that calls a recursive function, whose depth the GPU's assembler cannot see.

use swingletree::{Procedure, Task, graph};

use super::hash;

/// The result of each call is hashed, so that the recursion cannot become a loop.
#[inline(never)]
pub fn nested_hash(depth: u32) -> u32 {
    if depth == 0 { 1 } else { hash(nested_hash(depth - 1), depth) }
}

/// Its payload is the depth.
pub struct Recurse;

impl Procedure for Recurse {
    type Graph = Recursion;
    type Payload = u32;
    type Scratch = ();

    fn run(depth: u32, task: &impl Task<Self>) {
        task.accumulate(nested_hash(depth).into());
    }
}

graph! { pub Recursion { totals: u64, procedures: [Recurse] } }
