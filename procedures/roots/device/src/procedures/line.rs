//! The procedure for one variable.

use core::marker::PhantomData;

use swingletree_device::{Kind, Procedure, Task};

use super::env::{BoxPayload, BoxSide, Status, next_serial};
use super::search::Search;
use super::source::Source;
use crate::scratch::Register;
use crate::{Candidate, Interval, Step};

/// How many roots of each problem go to a buffer, before the rest are streamed. A sweep finds billions a
/// second, which is more than one atomic counter can number, or the output stream can carry.
pub const BUFFERED_ROOTS: u32 = 4;

/// The most Newton steps in one task. An easy problem needs few tasks, and neighbouring problems of a
/// sweep take the same branches, so their warp does not diverge.
const STEPS: u32 = 24;

impl BoxPayload for Candidate {
    fn new(sides: &[Interval]) -> Self {
        Self::new(sides[0])
    }

    fn sides(&self) -> &[Interval] {
        core::slice::from_ref(&self.range)
    }
}

/// Searches an interval depth first for a few steps, and spawns what is left. Its index is the problem.
pub struct Narrow<G>(PhantomData<G>);

impl<G: Search<Begin = Self>> Procedure for Narrow<G> {
    type Graph = G;
    type Payload = Candidate;
    type Scratch = [Register];
    const KIND: Kind = Kind::Range;
    const SELF_CONTAINED: bool = true;

    #[inline(always)]
    fn run(mut candidate: Candidate, task: &impl Task<Self>) {
        let (env, problem) = (task.env(), task.index() as u32);
        let mut function = G::Source::evaluator(task, task.scratch(), 1, env.parameter(problem));
        if candidate.is_hopeless(&mut function, env.tolerance) {
            return record(task, Status::Undecided, candidate.range);
        }
        let first = candidate;
        let spawn =
            |rest: Candidate| task.spawn_range::<Self>(rest.after(first), task.index()..task.index() + 1);
        // The second half of the latest split.
        let (mut held, mut is_held) = (candidate.range, false);
        for _ in 0..STEPS {
            match candidate.step(&mut function, env.tolerance) {
                Step::Continue(next) => {
                    candidate = next;
                    continue;
                }
                Step::Split(first, second) => {
                    if is_held {
                        spawn(Candidate::new(held));
                    }
                    (candidate, held, is_held) = (Candidate::new(first), second, true);
                    continue;
                }
                Step::Excluded => {}
                Step::Root(root) => record(task, Status::Proved, root),
                Step::Undecided(range) => record(task, Status::Undecided, range),
            }
            if !core::mem::take(&mut is_held) {
                return;
            }
            candidate = Candidate::new(held);
        }
        if is_held {
            spawn(Candidate::new(held));
        }
        spawn(candidate);
    }
}

#[inline(always)]
fn record<G: Search<Begin = Narrow<G>>>(task: &impl Task<Narrow<G>>, status: Status, side: Interval) {
    let (env, problem) = (task.env(), task.index() as usize);
    // The host reads only the first device's buffers.
    if status == Status::Proved && task.device() == 0 {
        let index = task.cells(env.counts).fetch_add(problem, 1);
        if index < BUFFERED_ROOTS {
            return task.cells(env.roots).set(index as usize * env.problems as usize + problem, side);
        }
    }
    let serial = next_serial(task, env, status);
    task.emit(BoxSide { side, serial, problem: problem as u32, variable: 0, status: status as u16 });
}
