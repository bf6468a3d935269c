use bytemuck::{Pod, Zeroable};
use swingletree::{Input, Procedure, Task, graph};

/// One item, or several together.
#[derive(Clone, Copy, Debug, Pod, Zeroable, PartialEq)]
#[repr(C)]
pub struct Load {
    pub weight: u32,
    pub value: u32,
}

impl Load {
    pub fn plus(self, other: Self) -> Self {
        Self { weight: self.weight + other.weight, value: self.value + other.value }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Problem {
    /// At most 64, with the most value for their weight first.
    pub items: Input<Load>,
    pub capacity: u32,
    /// The search ends as soon as it has a packing of this value.
    pub enough: u32,
}

/// The items before `next` are decided, and `taken` has a bit for each that is packed.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Packing {
    pub taken: u64,
    pub next: usize,
    pub load: Load,
}

pub struct Decide;

impl Procedure for Decide {
    type Graph = Knapsack;
    type Payload = Packing;
    type Scratch = ();

    fn run(packing: Packing, task: &impl Task<Self>) {
        let (problem, Packing { taken, next, load }) = (task.env(), packing);
        // All tasks share one minimum, so a value is offered as a loss.
        let loss = -i64::from(load.value);
        if loss < task.best() && task.improve(loss) {
            task.emit(packing);
            if load.value >= problem.enough {
                return task.cancel();
            }
        }

        // No later item is worth more for its weight, so none can fill the room better than this one.
        let Some(&item) = task.read(problem.items).get(next) else { return };
        let (room, to_gain) = (problem.capacity - load.weight, loss - task.best() + 1);
        if i64::from(room) * i64::from(item.value) < to_gain * i64::from(item.weight) {
            return;
        }
        if item.weight <= room {
            task.spawn::<Decide>(Packing { taken: taken | 1 << next, next: next + 1, load: load.plus(item) });
        }
        task.spawn::<Decide>(Packing { next: next + 1, ..packing });
    }
}

graph! { pub Knapsack { env: Problem, output: Packing, procedures: [Decide] } }
