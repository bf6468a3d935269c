//! The graphs of a search, and their contract with the host.
//!
//! ```text
//! one variable   Narrow -> Narrow
//! a system       Begin -> Contract -> Contract, Newton;  Newton -> Contract
//! ```
//!
//! A job solves a run of problems, which differ in the value of a parameter.

mod boxes;
mod line;
mod scratch;
mod source;

use bytemuck::{Pod, Zeroable};
use swingletree_device::{Buffer, Graph, Lists, Procedure, Task};

pub use self::boxes::{Begin, Contract, Newton, NewtonScratch};
pub use self::line::{Narrow, PLACES};
pub use self::scratch::Register;
pub use self::source::{Code, Rust, Source, Text};
use crate::{Grid, Interval, Tolerance};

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
    /// How many lanes of a [`Newton`] task have registers.
    pub evaluators: u64,
    /// How many boxes have been streamed, and at how many the job pauses, by [`Status`].
    pub streamed: Buffer<u64>,
    pub limits: [u64; 2],
    /// With one variable: how many roots each problem has.
    pub counts: Buffer<u32>,
    /// With one variable: the first root of each problem, then the second of each, up to [`PLACES`].
    pub places: Buffer<Interval>,
}

impl Env {
    #[inline(always)]
    fn parameter(&self, problem: u32) -> Interval {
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
pub struct Piece {
    pub side: Interval,
    /// Tells the box from the others of its status that are on their way.
    pub serial: u64,
    pub problem: u32,
    pub variable: u16,
    pub status: u16,
}

/// Numbers a box that is about to be streamed, and pauses the job at the limit.
#[inline(always)]
fn next_serial<P: Procedure<Graph: Search>>(task: &impl Task<P>, status: Status) -> u64 {
    let Env { streamed, limits: [roots, undecided], .. } = *task.env();
    let serial = task.cells(streamed).fetch_add(status as usize, 1);
    if serial + 1 >= if status == Status::Proved { roots } else { undecided } {
        task.pause();
    }
    serial ^ u64::from(task.device()) << 40
}

/// A payload that stands for a box.
pub trait Boxed: Pod {
    /// A box still to be searched.
    fn new(sides: &[Interval]) -> Self;
    /// Any sides beyond the number of variables mean nothing.
    fn sides(&self) -> &[Interval];

    /// The problem that it belongs to, unless the task's index says that.
    fn problem(&self) -> u32 {
        0
    }
}

/// A graph that [`search_graph!`](crate::search_graph!) has declared. With one variable, all three
/// procedures are [`Narrow`]. With more, its total is the number of boxes that wait.
pub trait Search:
    Graph<Env = Env, Output = Piece, Totals = i64>
    + Lists<<Self as Search>::Begin>
    + Lists<<Self as Search>::Contract>
    + Lists<<Self as Search>::Newton>
{
    type Source: Source;
    /// It has a task for each problem.
    type Begin: Procedure<Graph = Self, Payload: Boxed>;
    type Contract: Procedure<Graph = Self, Payload: Boxed, Scratch = [Register]>;
    type Newton: Procedure<Graph = Self, Payload: Boxed, Scratch = [Register]>;
}

/// Declares the graph that searches a [`System`](crate::System), which is also `bytemuck::Pod`.
///
/// `variables` is a literal from 1 to 32. An optional `registers: N` after it is the most registers
/// that a GPU thread may use: by default 96 for one variable, and 168 for more.
///
/// ```
/// use swingletree_roots_device::{Interval, Number, System, search_graph};
///
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// pub struct Kepler {
///     pub eccentricity: f64,
/// }
///
/// impl System for Kepler {
///     fn equation<N: Number>(&self, _: usize, x: impl Fn(usize) -> N, mean_anomaly: Interval) -> N {
///         x(0) - x(0).sin() * self.eccentricity - mean_anomaly
///     }
/// }
///
/// search_graph! { pub Anomalies { system: Kepler, variables: 1 } }
/// ```
#[macro_export]
macro_rules! search_graph {
    (
        $(#[$attribute:meta])*
        $visibility:vis $name:ident { system: $system:ty, variables: 1 $(, registers: $registers:expr)? $(,)? }
    ) => {
        $crate::__search_graph! {
            $(#[$attribute])* $visibility $name, $crate::procedures::Rust<$system, 1>, [$($registers,)? 96][0],
            [$crate::procedures::Narrow<$name>]
        }
    };
    (
        $(#[$attribute:meta])*
        $visibility:vis $name:ident { system: $system:ty, variables: $n:literal $(, registers: $registers:expr)? $(,)? }
    ) => {
        $crate::__search_graph! {
            $(#[$attribute])* $visibility $name, $crate::procedures::Rust<$system, $n>, [$($registers,)? 168][0],
            [$crate::procedures::Begin<$name, { $n + 1 }>, $crate::procedures::Contract<$name, { $n + 1 }>, $crate::procedures::Newton<$name, { $n + 1 }>]
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __search_graph {
    ($(#[$attribute:meta])* $visibility:vis $name:ident, $source:ty, $registers:expr, [$($procedure:ty),+]) => {
        $crate::graph! {
            $(#[$attribute])*
            $visibility $name {
                version: 1,
                env: $crate::procedures::Env,
                totals: i64,
                output: $crate::procedures::Piece,
                procedures: [$($procedure),+],
                registers: $registers,
            }
        }

        impl $crate::procedures::Search for $name {
            type Source = $source;
            $crate::__search_graph!(@roles $($procedure),+);
        }
    };
    (@roles $narrow:ty) => {
        $crate::__search_graph!(@roles $narrow, $narrow, $narrow);
    };
    (@roles $begin:ty, $contract:ty, $newton:ty) => {
        type Begin = $begin;
        type Contract = $contract;
        type Newton = $newton;
    };
}
