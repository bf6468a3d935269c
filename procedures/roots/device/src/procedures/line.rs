//! The procedure for one variable.

use core::marker::PhantomData;

use swingletree_device::{Kind, Procedure, Task};

use super::{Boxed, Piece, Register, Search, Source, Status, next_serial};
use crate::{Candidate, Interval, Step};

/// The roots of each problem that have a place in a buffer. A sweep finds billions a second, which is
/// more than one counter can number, or a stream can carry.
pub const PLACES: u32 = 4;

/// The most Newton steps in one task. An easy problem needs few tasks, and neighbours in a sweep,
/// which take the same turns, keep their lanes together.
const STEPS: u32 = 24;

impl Boxed for Candidate {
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
        let spawn = |candidate| task.spawn_range::<Self>(candidate, task.index()..task.index() + 1);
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
        let place = task.cells(env.counts).fetch_add(problem, 1);
        if place < PLACES {
            return task.cells(env.places).set(place as usize * env.problems as usize + problem, side);
        }
    }
    let serial = next_serial(task, status);
    task.emit(Piece { side, serial, problem: problem as u32, variable: 0, status: status as u16 });
}
