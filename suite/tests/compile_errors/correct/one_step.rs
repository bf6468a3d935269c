use swingletree::{Procedure, Runtime, Task, graph};

struct Step;

impl Procedure for Step {
    type Graph = Steps;
    type Payload = ();
    type Scratch = ();

    fn run((): (), _: &impl Task<Self>) {}
}

graph! { Steps { procedures: [Step] } }

fn main() {
    Runtime::new().unwrap().job::<Steps>(()).spawn::<Step>([()]).run().unwrap();
}
