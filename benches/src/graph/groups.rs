//! A long loop of little but group operations.

use swingletree::{Kind, Procedure, Task, Threads, graph};

pub struct Stir;

impl Procedure for Stir {
    type Graph = Groups;
    /// The rounds.
    type Payload = u32;
    type Scratch = ();
    const THREADS: Threads = Threads::exactly(32);
    const KIND: Kind = Kind::Range;

    fn run(rounds: u32, task: &impl Task<Self>) {
        let mut value = (task.index() as u32 * 32 + task.lane()).wrapping_mul(0x9e37_79b9);
        for _ in 0..rounds {
            value = value.wrapping_mul(5).wrapping_add(task.shuffle(value, value >> 27));
            value ^= task.ballot(value >> 31 != 0).bits();
            value = value.wrapping_add(task.broadcast(value));
            if task.all(value == 0) {
                break;
            }
        }
        task.accumulate(value.into());
    }
}

graph! { pub Groups { totals: u64, procedures: [Stir] } }
