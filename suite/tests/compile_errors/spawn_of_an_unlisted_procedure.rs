use swingletree::{Procedure, Task, graph};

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
    type Payload = u32;
    type Scratch = ();

    fn run(_: Self::Payload, task: &impl Task<Self>) {
        task.spawn::<Other>(());
    }
}

graph! { Steps { procedures: [Step] } }

fn main() {}
