//! Trees of one procedure that runs in registers: the scheduler's fast path, and what happens when it overflows.

use swingletree::{Procedure, Task, graph};

use super::{Ids, Setup, hash, mark};

/// Has from one to `knob` children, so a knob of one makes a chain.
pub struct Node;

impl Procedure for Node {
    type Graph = Trees;
    type Payload = Ids;
    type Scratch = ();

    fn run(ids: Ids, task: &impl Task<Self>) {
        let Setup { knob, seed, .. } = *task.env();
        mark(task, ids.first);
        task.accumulate(u64::from(ids.first));
        let mut rest = ids.rest();
        for left in (1..2 + hash(seed, ids.first) % knob).rev() {
            if rest.is_empty() {
                break;
            }
            let share = if left == 1 {
                rest.len()
            } else {
                1 + hash(rest.first, seed) % (2 * rest.len()).div_ceil(left)
            };
            task.spawn::<Self>(Ids { end: rest.first + share, ..rest });
            rest.first += share;
        }
    }
}

graph! { pub Trees { env: Setup, totals: u64, procedures: [Node] } }
