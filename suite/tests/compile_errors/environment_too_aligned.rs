use swingletree::{Procedure, Task, graph};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
struct Aligned([u8; 32]);

struct Step;

impl Procedure for Step {
    type Graph = Steps;
    type Payload = u32;
    type Scratch = ();

    fn run(_: Self::Payload, _: &impl Task<Self>) {}
}

graph! { Steps { env: Aligned, procedures: [Step] } }

fn main() {}
