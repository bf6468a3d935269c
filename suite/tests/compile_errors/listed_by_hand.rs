use swingletree::{Lists, Procedure, Task, graph};

struct Step<const N: u32>;

impl<const N: u32> Procedure for Step<N> {
    type Graph = Steps;
    type Payload = u32;
    type Scratch = ();

    fn run(_: u32, _: &impl Task<Self>) {}
}

graph! { Steps { procedures: [Step<0>] } }

impl Lists<Step<1>> for Steps {
    const ID: u32 = 0;
}

fn main() {}
