//! The procedures for one variable.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use swingletree_device::{Procedure, Task};

use super::{Boxed, Piece, Register, Search, Source, Status, next_serial};
use crate::{Candidate, Interval, Step};

/// The roots of each problem that have a place in a buffer. A sweep finds billions a second, which is
/// more than one counter can number, or a stream can carry.
pub const PLACES: u32 = 4;

impl Boxed for Candidate {
    #[inline(always)]
    fn new(problem: u32, sides: &[Interval]) -> Self {
        Self::new(sides[0], problem)
    }

    fn problem(&self) -> u32 {
        self.problem
    }

    fn sides(&self) -> &[Interval] {
        core::slice::from_ref(&self.range)
    }
}

/// An interval at which the search ended.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Finding {
    range: Interval,
    problem: u32,
    is_proved: u32,
}

impl Boxed for Finding {
    fn new(problem: u32, sides: &[Interval]) -> Self {
        Self { range: sides[0], problem, is_proved: 0 }
    }

    fn problem(&self) -> u32 {
        self.problem
    }

    fn sides(&self) -> &[Interval] {
        core::slice::from_ref(&self.range)
    }

    #[inline(always)]
    fn status(&self) -> Status {
        if self.is_proved == 0 { Status::Undecided } else { Status::Proved }
    }
}

/// Takes one Newton step on an interval.
pub struct Narrow<G>(PhantomData<G>);

impl<G: Search<First = Self, Second = Report<G>>> Procedure for Narrow<G> {
    type Graph = G;
    type Payload = Candidate;
    type Scratch = [Register];

    #[inline(always)]
    fn run(candidate: Candidate, task: &impl Task<Self>) {
        let (env, problem) = (task.env(), candidate.problem);
        let mut function = G::Source::evaluator(task, task.scratch(), 1, env.parameter(problem));
        let (range, is_proved) = match candidate.step(&mut function, env.tolerance) {
            Step::Excluded => return,
            Step::Continue(first, second) => {
                task.spawn::<Self>(first);
                if let Some(second) = second {
                    task.spawn::<Self>(second);
                }
                return;
            }
            Step::Root(root) => {
                let place = task.cells(env.counts).fetch_add(problem as usize, 1);
                if place < PLACES {
                    return task
                        .cells(env.places)
                        .set(place as usize * env.problems as usize + problem as usize, root);
                }
                (root, 1)
            }
            Step::Undecided(range) => (range, 0),
        };
        task.spawn::<Report<G>>(Finding { range, problem, is_proved });
    }
}

/// Streams a finding that has no place. Apart from [`Narrow`], it does not slow that procedure's loop.
pub struct Report<G>(PhantomData<G>);

impl<G: Search> Procedure for Report<G> {
    type Graph = G;
    type Payload = Finding;
    type Scratch = [Register];

    #[inline(always)]
    fn run(finding: Finding, task: &impl Task<Self>) {
        let (status, Finding { range: side, problem, .. }) = (finding.status(), finding);
        task.emit(Piece {
            side,
            serial: next_serial(task, status),
            problem,
            variable: 0,
            status: status as u16,
        });
    }
}
