use std::cmp::Reverse;
use swingletree::{Procedure, Task};

pub struct Step<const BY: u32>;

impl Procedure for Step<3> {
    type Graph = crate::graph::Walk;
    type Payload = u32;
    type Scratch = ();

    fn run(left: u32, task: &impl Task<Self>) {
        task.accumulate(std::cmp::max(Reverse(left), Reverse(1)).0.into());
    }
}
