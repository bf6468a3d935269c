use swingletree::{Procedure, Task, Threads, graph};

struct Step;

impl Procedure for Step {
    type Graph = Steps;
    type Payload = u32;
    type Scratch = ();
    const THREADS: Threads = Threads::exactly(48);

    fn run(_: Self::Payload, _: &impl Task<Self>) {}
}

graph! { Steps { procedures: [Step] } }

fn main() {}
