//! Two systems written in Rust, and a graph that applies every interval operation.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Input, Kind, Procedure, Task, graph};
use swingletree_roots_device::{Bound, Interval, Number, Operation, System, search_graph};

/// Kepler's equation, whose parameter is the mean anomaly.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Kepler {
    /// That of the orbit.
    pub eccentricity: f64,
}

impl System for Kepler {
    fn equation<N: Number>(&self, _: usize, x: impl Fn(usize) -> N, mean_anomaly: Interval) -> N {
        x(0) - x(0).sin() * self.eccentricity - mean_anomaly
    }
}

search_graph! {
    /// Solves [`Kepler`].
    pub Anomalies { system: Kepler, variables: 1, registers: 168 }
}

/// The gradient of Himmelblau's function.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Himmelblau;

impl System for Himmelblau {
    fn equation<N: Number>(&self, index: usize, x: impl Fn(usize) -> N, _: Interval) -> N {
        let terms = [x(0).powi(2) + x(1) - 11.0, x(0) + x(1).powi(2) - 7.0];
        x(index) * terms[index] * 2.0 + terms[1 - index]
    }
}

search_graph! {
    /// Solves [`Himmelblau`].
    pub StationaryPoints { system: Himmelblau, variables: 2 }
}

/// Two operands in each precision.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Operands {
    /// In `f64`.
    pub double: [Interval; 2],
    /// In `f32`.
    pub single: [Interval<f32>; 2],
}

/// The results of every operation. One that has none gives [`Interval::ZERO`].
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Results {
    /// Sum, difference, product, quotient, cube, square root and absolute value.
    pub double: [Interval; 7],
    /// The same in `f32`.
    pub single: [Interval<f32>; 7],
    /// `exp`, `ln`, `sin`, `cos`, `tan`, `atan`, `asin` and the real power.
    pub elementary: [Interval; 8],
    /// `asinh`, `atan2`, `max`, `sign` and `floor`.
    pub others: [Interval; 5],
}

fn arithmetic<T: Bound>([x, y]: [Interval<T>; 2]) -> [Interval<T>; 7] {
    let or_zero = |result: Option<_>| result.unwrap_or(Interval::ZERO);
    [x + y, x - y, x * y, or_zero(x.checked_div(y)), x.powi(3), or_zero(x.sqrt()), x.abs()]
}

impl Operands {
    /// Applies every operation.
    pub fn results(self) -> Results {
        let ([x, y], or_zero) = (self.double, |result: Option<_>| result.unwrap_or(Interval::ZERO));
        let elementary = [
            x.exp(),
            or_zero(x.ln()),
            x.sin(),
            x.cos(),
            x.tan(),
            x.atan(),
            or_zero(x.asin()),
            or_zero(x.pow(y)),
        ];
        let others = [
            Operation::Asinh.apply(x, y).range,
            Operation::Atan2.apply(x, y).range,
            Operation::Max.apply(x, y).range,
            Operation::Sign.apply(x, y).range,
            Operation::Floor.apply(x, y).range,
        ];
        Results { double: arithmetic(self.double), single: arithmetic(self.single), elementary, others }
    }

    /// The product of the lower ends plus the first upper end, fused, in each precision.
    pub fn fused(self) -> [Interval; 2] {
        fn fused<T: Bound + Into<f64>>([x, y]: [Interval<T>; 2]) -> Interval {
            Interval::new(
                x.low().fma_down(y.low(), x.high()).into(),
                x.low().fma_up(y.low(), x.high()).into(),
            )
        }
        [fused(self.double), fused(self.single)]
    }
}

/// The operands, and room for their results.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Table {
    /// One for each task.
    pub operands: Input<Operands>,
    /// [`Operands::results`].
    pub results: Buffer<Results>,
    /// [`Operands::fused`].
    pub fused: Buffer<[Interval; 2]>,
}

/// Fills one row of the [`Table`].
pub struct Apply;

impl Procedure for Apply {
    type Graph = Operations;
    type Payload = ();
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    fn run((): (), task: &impl Task<Self>) {
        let (table, row) = (task.env(), task.index() as usize);
        let operands = task.read(table.operands)[row];
        task.cells(table.results).set(row, operands.results());
        task.cells(table.fused).set(row, operands.fused());
    }
}

graph! {
    /// Applies every operation to a table of operands.
    pub Operations { env: Table, procedures: [Apply], registers: 128 }
}
