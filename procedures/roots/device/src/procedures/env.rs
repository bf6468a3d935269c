//! The data that the host and the tasks of a search exchange. Checkpoints depend on its layout.

use bytemuck::{Pod, Zeroable};
use swingletree_device::{Buffer, Graph, Input, Procedure, Task};

use super::lanes::TaskLanes;
use crate::geometry::{Grid, Tolerance};
use crate::instruction::Instruction;
use crate::interval::Interval;
use crate::lanes::Lanes;

/// The equations on the device: the parts of a [`Tape`](crate::Tape), or the bytes of a [`System`](crate::System).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Code {
    pub instructions: Input<Instruction>,
    pub starts: Input<u32>,
    pub constants: Input<Interval>,
    pub system: Input<u64>,
    pub variables: u32,
    pub registers: u32,
}

/// What every task of a search reads.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Env {
    pub code: Code,
    pub grid: Grid,
    pub tolerance: Tolerance,
    /// The step of the grid that is problem 0.
    pub first_step: u32,
    pub problems: u32,
    /// How many lanes of a `Newton` task have registers for the interpreter.
    pub evaluators: u64,
    /// How many boxes have been streamed, and at how many the job pauses, by [`Status`].
    pub streamed: Buffer<u64>,
    pub limits: [u64; 2],
    /// With one variable: how many roots each problem has.
    pub counts: Buffer<u32>,
    /// With one variable: the first root of each problem, then the second of each, up to `BUFFERED_ROOTS`.
    pub roots: Buffer<Interval>,
}

impl Env {
    #[inline(always)]
    pub(super) fn parameter(&self, problem: u32) -> Interval {
        self.grid.value(self.first_step + problem)
    }
}

/// What is known of a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Proved,
    Undecided,
    Pending,
}

/// One side of a box at which the search ended, on its way to the host.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BoxSide {
    pub side: Interval,
    /// Tells the box from the others of its status that are on their way.
    pub serial: u64,
    pub problem: u32,
    pub variable: u16,
    pub status: u16,
}

/// Numbers a box that is about to be streamed, and pauses the job at the limit.
#[inline(always)]
pub(super) fn next_serial<P: Procedure>(task: &impl Task<P>, env: &Env, status: Status) -> u64 {
    let Env { streamed, limits: [roots, undecided], .. } = *env;
    let serial = task.cells(streamed).fetch_add(status as usize, 1);
    if serial + 1 >= if status == Status::Proved { roots } else { undecided } {
        task.pause();
    }
    // Each device counts for itself.
    serial ^ u64::from(task.device()) << 40
}

/// Streams a box. All lanes of the task call this.
#[inline(always)]
pub(super) fn emit_box<P: Procedure<Graph: Graph<Output = BoxSide>>>(
    task: &impl Task<P>,
    env: &Env,
    status: Status,
    problem: u32,
    variables: usize,
    side: impl Fn(usize) -> Interval,
) {
    let serial = task.broadcast(if task.lane() == 0 { next_serial(task, env, status) } else { 0 });
    for variable in TaskLanes::new(task, 0).share(variables) {
        let side = side(variable);
        task.emit(BoxSide { side, serial, problem, variable: variable as u16, status: status as u16 });
    }
}

/// A payload that stands for a box.
pub trait BoxPayload: Pod {
    /// A box still to be searched.
    fn new(sides: &[Interval]) -> Self;
    /// Any sides beyond the number of variables mean nothing.
    fn sides(&self) -> &[Interval];

    /// The problem that it belongs to, unless the task's index says that.
    fn problem(&self) -> u32 {
        0
    }
}
