//! The trait that the host runs a search through, and the macros that declare a graph with it.

use swingletree_device::{Graph, Lists, Procedure};

use super::env::{BoxPayload, BoxSide, Env};
use super::source::Source;
use crate::scratch::Register;

/// A graph that [`search_graph!`](crate::search_graph!) has declared. With one variable, all three
/// procedures are `Narrow`. With more, its total is the number of boxes that wait.
pub trait Search:
    Graph<Env = Env, Output = BoxSide, Totals = i64>
    + Lists<<Self as Search>::Begin>
    + Lists<<Self as Search>::Contract>
    + Lists<<Self as Search>::Newton>
{
    type Source: Source;
    /// It has a task for each problem.
    type Begin: Procedure<Graph = Self, Payload: BoxPayload>;
    type Contract: Procedure<Graph = Self, Payload: BoxPayload, Scratch = [Register]>;
    type Newton: Procedure<Graph = Self, Payload: BoxPayload, Scratch = [Register]>;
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
                output: $crate::procedures::BoxSide,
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
