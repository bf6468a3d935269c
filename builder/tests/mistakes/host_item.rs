use crate::settings::LIMIT;
use swingletree::{Procedure, Task};

pub struct Step<const BY: u32>;

impl Procedure for Step<3> {
    type Graph = crate::graph::Walk;
    type Payload = u32;
    type Scratch = ();

    fn run(left: u32, task: &impl Task<Self>) {
        task.accumulate(left.min(LIMIT).into());
    }
}
