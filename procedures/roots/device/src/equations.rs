//! Equations as the search sees them, and the form that they take when written in Rust.

use crate::decoration::Decorated;
use crate::geometry::Tolerance;
use crate::interval::Interval;
use crate::number::{Dual, Number};

/// The most variables that a system may have.
pub const MAX_VARIABLES: usize = 32;

/// Contraction is worth repeating while it leaves a side with less than this share of its width.
const WORTHWHILE_SHARE: f64 = 0.7;

/// A square system, written once for every number type.
///
/// ```
/// use swingletree_roots_device::{Interval, Number, System};
///
/// /// (x − 1)² = t x
/// struct Quadratic;
///
/// impl System for Quadratic {
///     fn equation<N: Number>(&self, _index: usize, x: impl Fn(usize) -> N, t: Interval) -> N {
///         (x(0) - 1.0).powi(2) - x(0) * t
///     }
/// }
/// ```
pub trait System {
    /// The function that equation `index` sets to zero. `x(i)` is variable `i`, and `parameter` the
    /// value of a sweep.
    fn equation<N: Number>(&self, index: usize, x: impl Fn(usize) -> N, parameter: Interval) -> N;
}

/// What the gradient of a linearisation must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The slopes between any two points of the box. Only these can show that a root is the only one.
    Derivatives,
    /// The slopes between the midpoint and any other point. For a quadratic their range is half as wide.
    CentredSlopes,
}

/// Evaluates a system over a box, which it stores. Each lane has its own.
pub trait Evaluator {
    /// The number of variables and of equations.
    fn variables(&self) -> usize;
    /// A side of the box.
    fn side(&self, variable: usize) -> Interval;
    /// Replaces a side of the box.
    fn set_side(&mut self, variable: usize, side: Interval);
    /// The range of an equation's function.
    fn range(&mut self, equation: usize) -> Decorated;
    /// As [`Self::range`]; if the function is smooth, also reports its derivative by each variable.
    fn gradient(&mut self, equation: usize, report: impl FnMut(usize, Interval)) -> Decorated;

    /// The range and the derivative of a system of one variable.
    #[inline(always)]
    fn derivative(&mut self) -> Dual {
        let mut slope = Interval::entire();
        Dual { value: self.gradient(0, |_, derivative| slope = derivative), slope }
    }

    /// As [`Self::derivative`], with the value at `centre`, which means nothing unless the function is smooth and may
    /// vanish. It may overwrite the stored box.
    #[inline(always)]
    fn derivative_and_residual(&mut self, centre: Interval) -> (Dual, Interval) {
        let dual = self.derivative();
        self.set_side(0, centre);
        let is_wanted = dual.value.may_vanish() && dual.value.is_smooth();
        (dual, if is_wanted { self.range(0).range } else { Interval::ZERO })
    }

    /// Linearises an equation about the box's midpoint `c`, and may overwrite the stored box. Returns
    /// the range and, if the function is smooth, `f(c)`; it then also reports a gradient `g` such that
    /// `f(x)` lies in `f(c) + g · (x − c)` throughout the box.
    #[inline]
    fn linearise(
        &mut self,
        equation: usize,
        _form: Form,
        report: impl FnMut(usize, Interval),
    ) -> (Decorated, Interval) {
        let value = self.gradient(equation, report);
        for variable in 0..self.variables() {
            self.set_side(variable, Interval::point(self.side(variable).midpoint()));
        }
        (value, self.range(equation).range)
    }

    /// The number of equations, with any redundant ones that follow the system's own.
    #[inline]
    fn constraints(&self) -> usize {
        self.variables()
    }

    /// Trims the box by one equation, keeping all its roots. Returns false if there are none.
    #[inline]
    fn revise(&mut self, equation: usize) -> bool {
        self.range(equation).may_vanish()
    }
}

/// What a pass of [`contract`] did to a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contraction {
    /// The box holds no root.
    Excluded,
    /// It shrank enough for another pass to be worthwhile.
    Shrunk,
    /// It is ready for a Newton step.
    Stable,
}

/// Trims `region` by each equation in turn. One lane does this alone.
#[inline]
pub fn contract(system: &mut impl Evaluator, region: &mut [Interval], tolerance: Tolerance) -> Contraction {
    let n = system.variables();
    let region = &mut region[..n];
    for (variable, side) in region.iter().enumerate() {
        system.set_side(variable, *side);
    }
    if !(0..system.constraints()).all(|equation| system.revise(equation)) {
        return Contraction::Excluded;
    }
    let mut shrunk = false;
    for (variable, side) in region.iter_mut().enumerate() {
        let trimmed = system.side(variable);
        shrunk |= !tolerance.admits(trimmed) && trimmed.radius() < WORTHWHILE_SHARE * side.radius();
        *side = trimmed;
    }
    if shrunk { Contraction::Shrunk } else { Contraction::Stable }
}

/// Evaluates a [`System`] of `N` variables as compiled code.
///
/// Compiled code cannot be run backwards, so contraction only tests each equation's range.
#[derive(Debug)]
pub struct Native<'a, S, const N: usize> {
    system: &'a S,
    parameter: Interval,
    region: [Interval; N],
}

impl<'a, S: System, const N: usize> Native<'a, S, N> {
    /// An evaluator for one value of the parameter.
    #[inline]
    pub fn new(system: &'a S, parameter: Interval) -> Self {
        const { assert!(0 < N && N <= MAX_VARIABLES, "a system has 1 to 32 variables") };
        Self { system, parameter, region: [Interval::ZERO; N] }
    }
}

impl<S: System, const N: usize> Evaluator for Native<'_, S, N> {
    #[inline(always)]
    fn variables(&self) -> usize {
        N
    }

    #[inline(always)]
    fn side(&self, variable: usize) -> Interval {
        self.region[variable]
    }

    #[inline(always)]
    fn set_side(&mut self, variable: usize, side: Interval) {
        self.region[variable] = side;
    }

    #[inline(always)]
    fn range(&mut self, equation: usize) -> Decorated {
        self.system.equation(equation, |i| Decorated::smooth(self.region[i]), self.parameter)
    }

    #[inline(always)]
    fn gradient(&mut self, equation: usize, mut report: impl FnMut(usize, Interval)) -> Decorated {
        let mut value = Decorated::smooth(Interval::ZERO);
        for variable in 0..N {
            let x = |i| {
                if i == variable { Dual::variable(self.region[i]) } else { Dual::constant(self.region[i]) }
            };
            let result = self.system.equation(equation, x, self.parameter);
            report(variable, result.slope);
            value = result.value;
        }
        value
    }
}
