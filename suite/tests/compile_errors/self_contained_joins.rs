use swingletree::{Kind, Procedure, Runtime, Task, graph};

struct Other;

impl Procedure for Other {
    type Graph = Steps;
    type Payload = ();
    type Scratch = ();
    const KIND: Kind = Kind::Continuation;
    const SELF_CONTAINED: bool = true;

    fn run((): (), _: &impl Task<Self>) {}
}

struct Step;

impl Procedure for Step {
    type Graph = Steps;
    type Payload = ();
    type Scratch = ();
    const SELF_CONTAINED: bool = true;

    fn run((): (), task: &impl Task<Self>) {
        task.join::<Other>((), 1);
    }
}

graph! { Steps { procedures: [Step, Other] } }

fn main() {
    Runtime::new().unwrap().job::<Steps>(()).run().unwrap();
}
