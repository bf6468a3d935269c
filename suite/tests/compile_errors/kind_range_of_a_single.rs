use swingletree::{Procedure, Runtime, Task, graph};

struct Other;

impl Procedure for Other {
    type Graph = Steps;
    type Payload = ();
    type Scratch = ();

    fn run((): (), _: &impl Task<Self>) {}
}

struct Step;

impl Procedure for Step {
    type Graph = Steps;
    type Payload = ();
    type Scratch = ();

    fn run((): (), task: &impl Task<Self>) {
        task.spawn_range::<Other>((), 0..8);
    }
}

graph! { Steps { procedures: [Step, Other] } }

fn main() {
    Runtime::new().unwrap().job::<Steps>(()).run().unwrap();
}
