use swingletree::{Procedure, Runtime, Task, graph};

struct Step;

impl Procedure for Step {
    type Graph = Steps;
    type Payload = ();
    type Scratch = ();

    fn run((): (), task: &impl Task<Self>) {
        task.index();
    }
}

graph! { Steps { procedures: [Step] } }

fn main() {
    Runtime::new().unwrap().job::<Steps>(()).run().unwrap();
}
