//! Fibonacci numbers with a task for every call and a join for every sum.

use bytemuck::{Pod, Zeroable};
use swingletree::{Kind, Procedure, Reply, Task, graph};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Call {
    pub n: u32,
    pub reply: Reply<u32>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sum {
    left: u32,
    right: u32,
    reply: Reply<u32>,
}

#[inline(always)]
fn give_back<P: Procedure<Graph = Fibonacci>>(task: &impl Task<P>, reply: Reply<u32>, value: u32) {
    if reply.is_none() { task.accumulate(value.into()) } else { task.reply(reply, value) }
}

pub struct Fib;

impl Procedure for Fib {
    type Graph = Fibonacci;
    type Payload = Call;
    type Scratch = ();

    #[inline(always)]
    fn run(Call { n, reply }: Call, task: &impl Task<Self>) {
        if n < 2 {
            return give_back(task, reply, n);
        }
        let join = task.join::<Add>(Sum { left: 0, right: 0, reply }, 2);
        task.spawn::<Fib>(Call { n: n - 2, reply: join.field(|sum| &sum.left) });
        task.spawn::<Fib>(Call { n: n - 1, reply: join.field(|sum| &sum.right) });
    }
}

pub struct Add;

impl Procedure for Add {
    type Graph = Fibonacci;
    type Payload = Sum;
    type Scratch = ();
    const KIND: Kind = Kind::Continuation;

    #[inline(always)]
    fn run(sum: Sum, task: &impl Task<Self>) {
        give_back(task, sum.reply, sum.left + sum.right);
    }
}

graph! { pub Fibonacci { totals: u64, procedures: [Fib, Add], registers: 80 } }
