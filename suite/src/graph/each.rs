//! Trees whose children are given as iterators. The wider procedures are rare, and cold.

use swingletree::{Each, Payload, Task, TaskOf, graph, procedure};

use super::groups::check_scratch;
use super::{Ids, hash, mark};

/// Cuts some numbers into subtrees of random sizes.
#[derive(Clone, Copy, Payload)]
pub struct Subtrees(Ids);

impl Iterator for Subtrees {
    type Item = Ids;

    fn next(&mut self) -> Option<Ids> {
        let Ids { first, end } = self.0;
        (first < end).then(|| {
            self.0.first += 1 + hash(first, end) % (end - first).div_ceil(2);
            Ids { first, end: self.0.first }
        })
    }
}

/// The first slot of a job. What its tasks share is their depth.
pub fn forest(tasks: u32) -> Option<Each<u8, Subtrees>> {
    Each::new(0, Subtrees(Ids::below(tasks)))
}

/// Spawns its children in three lists, any of which may be empty. A few lists go to a wider procedure.
fn branch(depth: u8, ids: Ids, task: &impl TaskOf<Iterated>) {
    mark(task, ids.first);
    if task.lane() != 0 {
        return;
    }
    let [first, rest] = ids.rest().cut(task.env().seed);
    let [second, third] = rest.cut(depth.into()).map(Subtrees);
    task.spawn_each::<Lone>(depth + 1, Subtrees(first));
    task.spawn_each::<Lone>(depth + 1, second);
    match hash(ids.first, 0) % 16 {
        0 => task.spawn_each::<Tiled>(depth + 1, third),
        1 => task.spawn_each::<Teamed>(depth + 1, third),
        _ => task.spawn_each::<Lone>(depth + 1, third),
    }
}

#[procedure(Iterated, each = Subtrees)]
pub fn lone(depth: u8, ids: Ids, task: &impl Task) {
    branch(depth, ids, task);
}

#[procedure(Iterated, each = Subtrees, threads = exactly(8), order = OldestFirst, cold, scratch = [u32; 20])]
pub fn tiled(depth: u8, ids: Ids, task: &impl Task) {
    check_scratch(task, task.scratch(), ids.first);
    branch(depth, ids, task);
}

#[procedure(Iterated, each = Subtrees, threads = exactly(64), cold, scratch = [u32; 1000])]
pub fn teamed(depth: u8, ids: Ids, task: &impl Task) {
    check_scratch(task, task.scratch(), ids.first);
    branch(depth, ids, task);
}

graph! { pub Iterated { env: super::Setup, procedures: [Lone, Tiled, Teamed] } }
