use swingletree::{Procedure, Task, graph};

struct Step;

impl Procedure for Step {
    type Graph = Steps;
    type Payload = bool;
    type Scratch = ();

    fn run(_: Self::Payload, _: &impl Task<Self>) {}
}

graph! { Steps { procedures: [Step] } }

fn main() {}
