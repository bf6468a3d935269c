use bytemuck::{Pod, Zeroable};
use swingletree::{Kind, Procedure, Reply, Task, graph};

/// A client's question about `number`, and on its way back the `sum` of that number's divisors.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Request {
    pub client: usize,
    pub number: u64,
    pub sum: u64,
}

pub struct Accept;

impl Procedure for Accept {
    type Graph = Service;
    type Payload = Request;
    type Scratch = ();

    fn run(request: Request, task: &impl Task<Self>) {
        let sum = task.join::<Answer>(request, 1).field(|request| &request.sum);
        let trial = Trial { number: request.number, sum, padding: 0 };
        task.spawn_range_then::<Divide>(trial, 1..request.number.isqrt() + 1, sum.done());
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Trial {
    number: u64,
    sum: Reply<u64>,
    padding: u32,
}

/// Tries one divisor, up to the square root, and adds it and its partner to the answer.
pub struct Divide;

impl Procedure for Divide {
    type Graph = Service;
    type Payload = Trial;
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    fn run(Trial { number, sum, .. }: Trial, task: &impl Task<Self>) {
        let (divisor, partner) = (task.index(), number / task.index());
        if divisor * partner == number {
            task.contribute(sum, if divisor == partner { divisor } else { divisor + partner });
        }
    }
}

pub struct Answer;

impl Procedure for Answer {
    type Graph = Service;
    type Payload = Request;
    type Scratch = ();
    const KIND: Kind = Kind::Continuation;

    fn run(request: Request, task: &impl Task<Self>) {
        task.emit(request);
    }
}

graph! { pub Service { output: Request, procedures: [Accept, Divide, Answer] } }
