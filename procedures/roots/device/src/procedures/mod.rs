//! The graphs of a search, and their contract with the host.
//!
//! ```text
//! one variable   Begin -> Narrow -> Narrow, Report
//! a system       Begin -> Contract -> Contract, Newton;  Newton -> Contract
//! ```
//!
//! A job solves a run of problems, which differ in the value of a parameter.

mod boxes;
mod line;
mod source;

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use swingletree_device::{Buffer, Graph, Input, Kind, Lists, Procedure, Task};

pub use self::boxes::{Contract, Newton, NewtonScratch};
pub use self::line::{Narrow, PLACES, Report};
pub use self::source::{Code, Register, Rust, Source, Text};
use crate::{Grid, Interval, Tolerance};

/// What every task of a search reads.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Env {
    pub code: Code,
    pub region: Input<Interval>,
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
    /// The box's number among those of its status. Numbers have no gaps.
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
    serial
}

/// A payload that stands for a box.
pub trait Boxed: Pod {
    /// A box still to be searched.
    fn new(problem: u32, sides: &[Interval]) -> Self;
    fn problem(&self) -> u32;
    /// Any sides beyond the number of variables mean nothing.
    fn sides(&self) -> &[Interval];

    fn status(&self) -> Status {
        Status::Pending
    }
}

/// A graph that [`search_graph!`](crate::search_graph!) has declared.
pub trait Search:
    Graph<Env = Env, Output = Piece>
    + Lists<Begin<Self>>
    + Lists<<Self as Search>::First>
    + Lists<<Self as Search>::Second>
{
    type Source: Source;
    /// [`Narrow`] or [`Contract`].
    type First: Procedure<Graph = Self, Payload: Boxed, Scratch = [Register]>;
    /// [`Report`] or [`Newton`].
    type Second: Procedure<Graph = Self, Payload: Boxed, Scratch = [Register]>;
}

/// Starts the search of one problem.
pub struct Begin<G>(PhantomData<G>);

impl<G: Search> Procedure for Begin<G> {
    type Graph = G;
    type Payload = ();
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    #[inline(always)]
    fn run((): (), task: &impl Task<Self>) {
        task.spawn::<G::First>(Boxed::new(task.index() as u32, task.read(task.env().region)));
    }
}

/// Declares the graph that searches a [`System`](crate::System), which is also `bytemuck::Pod`.
///
/// `variables` is a literal from 1 to 32. An optional `registers: N` after it is the most registers
/// that a GPU thread may use: by default 80 for one variable, and 168 for more.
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
            $(#[$attribute])* $visibility $name, $crate::procedures::Rust<$system, 1>, [$($registers,)? 80][0],
            $crate::procedures::Begin<$name>, $crate::procedures::Narrow<$name>, $crate::procedures::Report<$name>
        }
    };
    (
        $(#[$attribute:meta])*
        $visibility:vis $name:ident { system: $system:ty, variables: $n:literal $(, registers: $registers:expr)? $(,)? }
    ) => {
        $crate::__search_graph! {
            $(#[$attribute])* $visibility $name, $crate::procedures::Rust<$system, $n>, [$($registers,)? 168][0],
            $crate::procedures::Begin<$name>, $crate::procedures::Contract<$name, { $n + 1 }>, $crate::procedures::Newton<$name, { $n + 1 }>
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __search_graph {
    ($(#[$attribute:meta])* $visibility:vis $name:ident, $source:ty, $registers:expr, $begin:ty, $first:ty, $second:ty) => {
        $crate::graph! {
            $(#[$attribute])*
            $visibility $name {
                env: $crate::procedures::Env,
                output: $crate::procedures::Piece,
                procedures: [$begin, $first, $second],
                registers: $registers,
            }
        }

        impl $crate::procedures::Search for $name {
            type Source = $source;
            type First = $first;
            type Second = $second;
        }
    };
}
