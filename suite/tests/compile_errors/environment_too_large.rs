use swingletree::{Procedure, Task, graph};

struct Step;

impl Procedure for Step {
    type Graph = Steps;
    type Payload = u32;
    type Scratch = ();

    fn run(_: Self::Payload, _: &impl Task<Self>) {}
}

graph! { Steps { env: [u8; 2049], procedures: [Step] } }

fn main() {}
