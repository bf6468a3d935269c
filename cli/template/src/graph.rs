//! What runs on the GPU. This module has `core`, `swingletree` and `bytemuck`, but no `std`.

use bytemuck::{Pod, Zeroable};
use swingletree::{Procedure, Task, graph};

/// The ways to write `total` as a sum of numbers from 1 to `largest`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sums {
    pub total: u32,
    pub largest: u32,
}

pub struct Choose;

impl Procedure for Choose {
    type Graph = Partitions;
    type Payload = Sums;
    type Scratch = ();

    // A fast task does one step, and leaves a first child and the rest.
    fn run(Sums { total, largest }: Sums, task: &impl Task<Self>) {
        let largest = largest.min(total);
        if largest <= 1 {
            return task.accumulate(1);
        }
        task.spawn::<Choose>(Sums { total: total - largest, largest });
        task.spawn::<Choose>(Sums { total, largest: largest - 1 });
    }
}

graph! { pub Partitions { totals: u64, procedures: [Choose] } }
