use swingletree::{Procedure, Task, graph};

struct Step;

impl Procedure for Step {
    type Graph = Steps;
    type Payload = ();
    type Scratch = ();

    fn run((): (), _: &impl Task<Self>) {}
}

graph! { Steps { env: (u32, u32), procedures: [Step] } }

fn main() {}
